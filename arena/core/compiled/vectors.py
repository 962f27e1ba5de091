"""Vector arithmetic for kernels, written so that the compiler can use SIMD instructions."""

import math

import numpy as np

from arena.core.compiled import Floats, helper

LN2 = math.log(2)
SMALLEST_EXPONENT = -600.0  # keeps products of weights clear of the slow subnormal range
LARGEST_EXPONENT = 700.0
MAGNITUDE = 2**63 - 1
ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))


@helper
def exp(x: float) -> float:
    """e^x for x < 700, never below e^-600. The C library's cannot be vectorised."""
    x = x if x > SMALLEST_EXPONENT else SMALLEST_EXPONENT
    twos = np.floor(x * (1 / LN2) + 0.5)
    r = x - twos * LN2
    s = r * r
    even = 1 + s * (1 / 2 + s * (1 / 24 + s * (1 / 720 + s * (1 / 40320 + s * (1 / 3628800 + s * (1 / 479001600))))))
    odd = 1 + s * (1 / 6 + s * (1 / 120 + s * (1 / 5040 + s * (1 / 362880 + s * (1 / 39916800)))))
    return float((even + r * odd) * np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64))


@helper
def log(x: float) -> float:
    """ln x for normal positive x, by the series of 2 artanh((m - 1) / (m + 1)) on a mantissa m near 1."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - ROOT_HALF) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    z = (mantissa - 1) / (mantissa + 1)
    s = z * z
    q = s * s
    even = 1 + q * (1 / 5 + q * (1 / 9 + q * (1 / 13 + q * (1 / 17))))
    odd = 1 / 3 + q * (1 / 7 + q * (1 / 11 + q * (1 / 15 + q * (1 / 19))))
    return float(np.int32(twos) * LN2 + 2 * z * (even + s * odd))


@helper
def _ordered(bits: np.int64) -> np.int64:
    """Map a float's bits to an integer of the same order, and back. Only integer maxima are vectorised."""
    return np.int64(bits ^ ((bits >> 63) & MAGNITUDE))


@helper
def largest(values: Floats, sign: float = 1.0) -> float:
    """The maximum of sign * values."""
    top = np.int64(-MAGNITUDE)
    for i in range(len(values)):
        key = _ordered(np.float64(sign * values[i]).view(np.int64))
        top = key if key > top else top
    return float(np.int64(_ordered(top)).view(np.float64))


@helper
def smallest(values: Floats) -> float:
    return -largest(values, -1.0)


@helper
def inverse(value: float) -> float:
    """1 / value for a positive value. Without the test, the compiler would move the division into the caller's loop."""
    return 1 / value if value > 0 else 0.0


@helper
def clamp(value: float, most: float) -> float:
    """To [0, most], with NaN as 0. In this form it compiles without a branch that could be mispredicted."""
    value = value if value > 0 else 0.0
    return value if value < most else most


@helper
def position(values: Floats, value: float) -> int:
    """The first index that holds the value."""
    for i in range(len(values)):
        if values[i] == value:
            return i
    return 0


@helper
def total(values: Floats) -> float:
    result = 0.0
    for i in range(len(values)):
        result += values[i]
    return result


@helper
def dot(left: Floats, right: Floats) -> float:
    result = 0.0
    for i in range(len(left)):
        result += left[i] * right[i]
    return result


@helper
def fill(out: Floats, value: float) -> None:
    for i in range(len(out)):
        out[i] = value


@helper
def assign(out: Floats, factor: float, values: Floats) -> None:
    """out = factor * values"""
    for i in range(len(out)):
        out[i] = factor * values[i]


@helper
def add(out: Floats, factor: float, values: Floats) -> None:
    """out += factor * values"""
    for i in range(len(out)):
        out[i] += factor * values[i]


@helper
def scale(out: Floats, factor: float) -> None:
    for i in range(len(out)):
        out[i] *= factor


@helper
def one_hot(out: Floats, index: int) -> None:
    fill(out, 0.0)
    out[index] = 1.0


@helper
def softmax(out: Floats, rate: float, scores: Floats) -> float:
    """Write exp(rate * scores), normalised, and return the logarithm's argument: sum exp(rate * (scores - max))."""
    top = largest(scores)
    mass = 0.0
    for i in range(len(out)):
        weight = exp(rate * (scores[i] - top))
        out[i] = weight
        mass += weight
    scale(out, inverse(mass))
    return mass


@helper
def normalise_positive(out: Floats) -> None:
    """Clip at zero and normalise; uniform if nothing is left."""
    mass = 0.0
    for i in range(len(out)):
        out[i] = out[i] if out[i] > 0 else 0.0
        mass += out[i]
    if mass > 1e-300:
        scale(out, inverse(mass))
    else:
        fill(out, 1 / len(out))


@helper
def project(point: Floats) -> None:
    """Move to the nearest distribution in Euclidean distance (Michelot's method, which needs no sorting)."""
    level = largest(point) - 1
    above = len(point) + 1
    while True:
        mass = 0.0
        count = 0
        for i in range(len(point)):
            mass += point[i] if point[i] > level else 0.0
            count += 1 if point[i] > level else 0
        if count >= above or count == 0:
            break
        level = (mass - 1) / count
        above = count
    for i in range(len(point)):
        point[i] = point[i] - level if point[i] > level else 0.0
