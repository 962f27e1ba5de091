"""What a compiled method's assignments, powers and calls of `np.exp` are rewritten into."""

import math
from typing import Any

import numba
import numpy as np
from numba import extending, types

from arena.core.compiled.vectors import LARGEST_EXPONENT, SMALLEST_EXPONENT, exp, largest, smallest

UNDERFLOW = -746.0  # e to this power rounds to 0
# These loops have checked their own sizes, and any further check would keep them from SIMD.
UNCHECKED = {"boundscheck": False, "error_model": "numpy", "fastmath": {"contract"}}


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


def exp_of_temporary(values: Any) -> Any:
    """`np.exp` of a value that nothing else holds. On a long vector, Numba's own would take most of a rule's time."""


@extending.overload(exp_of_temporary, strict=False, jit_options=UNCHECKED)  # type: ignore[untyped-decorator]
def _exp_of_temporary(values: Any) -> Any:
    def in_place(values: Any) -> Any:
        # A NaN is the largest or the smallest by its sign, and fails either test.
        if len(values) < 16 or not (largest(values) < LARGEST_EXPONENT and smallest(values) < LARGEST_EXPONENT):
            for i in range(len(values)):
                values[i] = math.exp(values[i])
            return values
        left_over = 0  # exponents too low for `exp` stay as they are, and so are the only negative entries
        for i in range(len(values)):  # with no branch, so that it uses SIMD
            value = values[i]
            power = exp(value)
            low = value if value > UNDERFLOW else 0.0
            result = power if value > SMALLEST_EXPONENT else low
            values[i] = result
            left_over += result < 0
        for i in range(len(values) if left_over else 0):
            if values[i] < 0:
                values[i] = math.exp(values[i])
        return values

    return in_place if values == types.float64[::1] else lambda values: np.exp(values)


def power(base: Any, exponent: Any) -> Any:
    """`base ** exponent` in floats. In integers, Numba would give 0 for a negative exponent, and wrap a large power."""


@extending.overload(power, strict=False)  # type: ignore[untyped-decorator]
def _power(base: Any, exponent: Any) -> Any:
    if _holds_fractions(base) or _holds_fractions(exponent):
        return lambda base, exponent: base**exponent
    return lambda base, exponent: base ** (1.0 * exponent)
