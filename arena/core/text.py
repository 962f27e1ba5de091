"""The text form of agents and games: `name` or `name:key=value,key=value`."""

import functools
import inspect
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from arena.core.errors import ArgumentError, InputError, unknown

Built = TypeVar("Built")
WORDS = {"true": True, "false": False, "none": None}


def parse(text: str) -> tuple[str, dict[str, Any]]:
    name, _, rest = text.partition(":")
    arguments = {}
    for item in filter(str.strip, re.split(r",(?![^\[\]]*\])", rest)):
        key, equals, value = item.partition("=")
        key = key.strip().lower().replace("-", "_")
        if not equals:
            raise InputError(f"in {text!r}, {item.strip()!r} is not key=value; write a list as key=[1,2,3]")
        if key in arguments:
            raise InputError(f"in {text!r}, {key} is given twice")
        arguments[key] = _value(value)
    return canonical(name), arguments


def canonical(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _value(text: str) -> Any:
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return [_value(item) for item in text[1:-1].split(",") if item.strip()]
    if re.fullmatch(r"[+-]?\d{1,30}", text):
        return int(text)
    try:
        top, slash, bottom = text.partition("/")
        value = float(top) / float(bottom) if slash else float(top)
    except (ValueError, ZeroDivisionError):
        return WORDS.get(text.lower(), text)
    return value if math.isfinite(value) else text


def spell(name: str, arguments: Mapping[str, Any]) -> str:
    """The inverse of `parse`. An argument with no text form shows as its name or its type."""
    items = ",".join(f"{key}={_spelling(value)}" for key, value in arguments.items())
    return f"{name}:{items}" if items else name


def _spelling(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spelling, value))}]"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else getattr(value, "__name__", type(value).__name__)


@functools.lru_cache(maxsize=256)
def parameters_of(maker: Callable[..., Any]) -> list[inspect.Parameter]:
    if not isinstance(maker, type):
        return list(inspect.signature(maker).parameters.values())
    constructor = maker.__init__  # type: ignore[misc]
    return [] if constructor is object.__init__ else list(inspect.signature(constructor).parameters.values())[1:]


def require_arguments(
    name: str,
    maker: Callable[..., Any],
    named: Collection[str],
    positional: Sequence[Any] = (),
    further: Sequence[str] = (),
) -> None:
    """Answer a misspelt or missing argument with the right one."""
    parameters = parameters_of(maker)
    kinds = [parameter.kind for parameter in parameters]
    known = {each.name: each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
    for key in () if inspect.Parameter.VAR_KEYWORD in kinds else named:
        if key not in known and key not in further:
            offered = [other for other in (*known, *further) if other != "compiled"]
            raise ArgumentError(unknown(f"{name} parameter", key, offered))
    room = kinds.count(inspect.Parameter.POSITIONAL_OR_KEYWORD) + kinds.count(inspect.Parameter.POSITIONAL_ONLY)
    if len(positional) > room and inspect.Parameter.VAR_POSITIONAL not in kinds:
        raise ArgumentError(f"{name} has no parameter to take {positional[room]!r:.60}")
    for key, parameter in list(known.items())[len(positional) :]:
        if parameter.default is parameter.empty and key not in named:
            raise ArgumentError(f"{name} needs a value for {key}, as in {name}:{key}=...")


def build(name: str, maker: Callable[..., Built], arguments: Mapping[str, Any], further: Sequence[str] = ()) -> Built:
    """`further` are keys that the maker takes, though its signature does not show them."""
    if arguments or isinstance(maker, type):
        require_arguments(name, maker, arguments, further=further)
    return maker(**arguments)


def distinct(names: list[str]) -> list[str]:
    """Number the repeats: a, a #2, a #3."""
    if len(taken := set(names)) == len(names):
        return names
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} #{seen[name]}" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return result


def strict(value: Any) -> Any:
    """The value in plain JSON types, with null for NaN and infinity."""
    if isinstance(value, float):
        return float(value) + 0.0 if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key): strict(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return strict(value.tolist())
    return [strict(item) for item in value] if isinstance(value, list | tuple) else str(value)
