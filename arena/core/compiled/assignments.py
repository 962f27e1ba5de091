"""What a compiled method's assignments are rewritten into."""

from typing import Any

import numba
import numpy as np
from numba import extending, types

UNCHECKED = {"boundscheck": False}  # these loops have checked their own sizes, and a check would keep them from SIMD


def overwrite(target: Any, value: Any) -> None:
    """What assigning to an array field does: the array stays where it is, and takes the value."""


@extending.overload(overwrite, strict=False)  # type: ignore[untyped-decorator]
def _overwrite(target: Any, value: Any) -> Any:
    if not target.mutable or (isinstance(target.dtype, types.Integer) and _holds_fractions(value)):
        raise numba.TypingError("this array is a parameter or ReadOnly, or holds whole numbers and is given fractions")
    if not isinstance(value, types.Array):
        return lambda target, value: target.fill(value)

    def copy(target: Any, value: Any) -> None:
        if target.shape != value.shape:
            raise ValueError("an array field keeps its shape, and this value has another")
        flat = target.ravel()
        given = np.ascontiguousarray(value).ravel()  # a reversed or transposed view of the target is copied first
        for i in range(len(flat)):
            flat[i] = given[i]

    return copy


def _holds_fractions(value: Any) -> bool:
    return isinstance(getattr(value, "dtype", value), types.Float)


@extending.intrinsic  # type: ignore[untyped-decorator]
def whole(_typing: Any, value: Any) -> Any:
    """The value itself, unless storing it in an int field would cut off a fraction."""
    if _holds_fractions(value):
        raise numba.TypingError("a float is stored in a field that was declared int; declare it float, or use int()")
    return value(value), lambda _context, _builder, _signature, arguments: arguments[0]


def assign_all(target: Any, value: Any) -> None:
    """`target[:] = value`. Numba's own takes seconds to compile, and a division for each entry to run."""


@extending.overload(assign_all, strict=False, jit_options=UNCHECKED)  # type: ignore[untyped-decorator]
def _assign_all(target: Any, value: Any) -> Any:
    def general(target: Any, value: Any) -> None:
        target[:] = value

    def copy(target: Any, value: Any) -> None:
        if len(value) == 1:
            target.fill(value[0])
            return
        if len(value) != len(target):
            raise ValueError("the two sides of this assignment have different lengths")
        if 0 < np.int64(target.ctypes.data) - np.int64(value.ctypes.data) < value.nbytes:  # they overlap
            value = value.copy()
        for i in range(len(target)):
            target[i] = value[i]

    are_vectors = all(isinstance(each, types.Array) and each.ndim == 1 and each.is_c_contig for each in (target, value))
    return copy if are_vectors and target.mutable and value.mutable else general
