"""Objects that cannot change once they are made, so that matches and threads can share them."""

import copy
import functools
import inspect
from abc import ABCMeta
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, Self, TypeVar

import numpy as np

from arena.core.text import parameters_of

Value = TypeVar("Value")


class Labels(list[Any]):
    """A list that cannot be changed. Unlike a tuple, it equals a list and can choose a DataFrame's columns."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("these labels belong to the game, and cannot be changed; take list(labels) first")

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[type[Self], tuple[Iterable[Any]]]:
        return type(self), (list(self),)


def freeze(value: Any) -> Any:
    """Arrays are made read-only, in tuples too, and lists become `Labels`."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, tuple):
        for item in value:
            freeze(item)
    return Labels(value) if type(value) is list else value


def frozen_property(method: Callable[[Any], Value]) -> functools.cached_property[Value]:
    """A cached property whose arrays are read-only, since all of a game's matches share them."""
    return functools.cached_property(functools.wraps(method)(lambda owner: freeze(method(owner))))


class _FreezesInstances(ABCMeta):
    def __call__(cls, *positional: Any, **named: Any) -> Any:
        instance = super().__call__(*positional, **named)
        instance.__setstate__(vars(instance))
        return instance

    @property
    def __signature__(cls) -> inspect.Signature:
        """The constructor's, which `inspect` and `help` would otherwise miss for that of `__call__`."""
        return inspect.Signature(parameters_of(cls))


class Frozen(metaclass=_FreezesInstances):
    """Its attributes can be set only until its constructor returns."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        entries = dict(state).items()  # copied at once, since another thread may be filling a cached property
        vars(self).update({name: freeze(value) for name, value in entries}, _is_frozen=True)

    def __setattr__(self, name: str, value: Any) -> None:
        if "_is_frozen" in vars(self):
            raise AttributeError(f"a {type(self).__name__} cannot be changed; make another with the {name} you want")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def _replace(self, **changes: Any) -> Self:
        """A copy with other attributes. It keeps what has been cached, so the changes must leave that true."""
        other = copy.copy(self)
        other.__setstate__(changes)
        return other
