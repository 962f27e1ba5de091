"""The text form of agents and games: `name` or `name:key=value,key=value`."""

import inspect
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from arena_agents.core.errors import InputError, unknown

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


def build(name: str, maker: Callable[..., Built], arguments: Mapping[str, Any]) -> Built:
    """Call the maker, answering a misspelt or missing argument with the right one."""
    if not arguments and not isinstance(maker, type):
        return maker()
    parameters = inspect.signature(maker.__init__ if isinstance(maker, type) else maker).parameters  # type: ignore[misc]
    known = {k: p for k, p in parameters.items() if k != "self" and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    takes_any = any(p.kind is p.VAR_KEYWORD and key != "kwargs" for key, p in parameters.items())
    for key in arguments:
        if key not in known and not takes_any:
            raise unknown(f"{name} parameter", key, known)
    for key, parameter in known.items():
        if parameter.default is parameter.empty and key not in arguments:
            raise InputError(f"{name} needs a value for {key}, as in {name}:{key}=...")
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
