"""Random numbers as a hash of a key and a counter, so no result depends on the order in which they are asked for."""

import secrets

import numpy as np

from arena.core.checks import whole
from arena.core.compiled import Floats, helper


def resolve_seed(seed: int | None) -> int:
    """The given seed, checked, or a fresh one that JSON readers keep exact."""
    return secrets.randbits(48) if seed is None else whole("seed", seed, 0, 2**63 - 1)


@helper
def derive(key: int, counter: int) -> int:
    """An independent key for each counter (the SplitMix64 output function)."""
    bits = np.int64(key).view(np.uint64) + np.int64(counter + 1).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.uint64(bits ^ (bits >> np.uint64(31))).view(np.int64))


@helper
def uniform(key: int, counter: int) -> float:
    """A number strictly between 0 and 1."""
    return ((derive(key, counter) & (2**52 - 1)) + 0.5) * 2.0**-52


@helper
def pick(weights: Floats, level: float) -> int:
    """The first index at which the running sum of the weights passes the level."""
    start = 0
    while start + 32 < len(weights):
        block = 0.0
        for i in range(32):
            block += weights[np.uint64(start + i)]
        if block > level:
            break
        level -= block
        start += 32
    index = start
    stop = start + 32 if start + 32 < len(weights) else len(weights)
    for i in range(start, stop - 1):  # without an early exit, whose branch could not be predicted
        level -= weights[np.uint64(i)]
        index += level >= 0
    return index
