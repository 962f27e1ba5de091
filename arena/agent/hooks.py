"""Refusing a method that would never be called, or whose work would be lost."""

import difflib
import dis
import inspect
import itertools
from collections.abc import Collection, Iterator, Mapping
from types import FunctionType
from typing import Any

from arena.core.compiled.faults import is_own
from arena.core.compiled.fields import changed_parameters
from arena.core.compiled.reach import Reach, is_library, names_in
from arena.core.errors import InputError


def _methods(cls: type) -> Iterator[tuple[type, str, FunctionType]]:
    for base in cls.__mro__:
        for name, value in vars(base).items():
            function = getattr(value, "fget", getattr(value, "__func__", value))
            if isinstance(function, FunctionType) and not is_library(base):
                yield base, name, function


def names_used(cls: type) -> set[str]:
    """The attributes that the user's own methods mention."""
    return {used for base, _, method in _methods(cls) if not is_own(base.__module__) for used in names_in(method)}


def uncalled_methods(cls: type, hooks: Collection[str]) -> list[str]:
    """The user's public methods that are not hooks, and that no other method of theirs mentions."""
    users = [(name, method) for base, name, method in _methods(cls) if not is_own(base.__module__)]
    used = {used for name, method in users for used in names_in(method) if used != name}
    return [name for name, _ in users if name not in hooks and name not in used and not name.startswith("_")]


def never_called(cls: type, name: str, hooks: Collection[str], instead: Mapping[str, str]) -> InputError:
    nearest = instead.get(name) or next(iter(difflib.get_close_matches(name, hooks, n=1)), None)
    fix = f"did you mean {nearest}?" if nearest else "remove it, or begin its name with an underscore."
    return InputError(f"{cls.__name__}.{name} would never be called; {fix}")


def require_read(instance: Any, exempt: Collection[str]) -> None:
    """Refuse a value that was given for a parameter which none of a user's class's code reads."""
    cls = type(instance)
    if is_own(cls.__module__) or not (given := changed_parameters(instance).keys() - exempt):
        return
    methods = [method for _, name, method in _methods(cls) if not name.startswith("__")]
    given -= {name for method in methods for name in names_in(method)}
    for function in Reach(methods).functions if given else ():
        given -= set(names_in(function))
    if given:
        raise InputError(f"{cls.__name__} is given {min(given)}, which none of its code reads")


def require_passed_on(cls: type, parameter: str, hooks: Collection[str]) -> None:
    """Refuse a built-in rule's parameter if a user's subclass replaces a method through which it takes effect."""
    if is_own(cls.__module__):
        return
    for base, name, method in _methods(cls):
        if name in hooks and not is_own(base.__module__) and name not in names_in(method):
            raise InputError(f"{cls.__name__} cannot take {parameter}, since its {name} does not call super().{name}")


def replaces(cls: type, name: str) -> bool:
    """Whether the class itself defines that method, and does not call its parent's."""
    method = vars(cls).get(name)
    return isinstance(method, FunctionType) and name not in names_in(method)


def require_signature(cls: type, base: type, name: str) -> None:
    wanted = list(inspect.signature(getattr(base, name)).parameters)
    try:
        inspect.signature(getattr(cls, name)).bind(*wanted)
    except TypeError:
        raise InputError(f"{cls.__name__}.{name} must be a method {name}({', '.join(wanted)})") from None


def require_writing_in_place(cls: type, name: str) -> None:
    """A method whose last argument is the array to fill must neither rebind that name nor return its answer."""
    method = getattr(cls, name)
    if is_own(method.__module__):
        return
    p = list(inspect.signature(method).parameters)[-1]
    steps = (step for step in dis.get_instructions(method) if step.opname not in ("NOP", "EXTENDED_ARG"))
    for before, step in itertools.pairwise(steps):
        stored = step.argval[0] if isinstance(step.argval, tuple) and step.argval else step.argval
        in_place = before.opname == "BINARY_OP" and before.argrepr.endswith("=")
        rebinds = step.opname.startswith("STORE_FAST") and stored == p and not in_place
        returns = step.opname == "RETURN_VALUE" and (before.opname, before.argval) != ("LOAD_CONST", None)
        if rebinds or returns:
            line = step.positions.lineno if step.positions else "?"
            lost = f"`{p} = ...` only renames" if rebinds else "what it returns would be lost"
            raise InputError(f"in {cls.__name__}.{name}, line {line}, {lost}; write into {p}, as in {p}[:] = ...")
