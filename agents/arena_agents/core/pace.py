"""A default rate that falls once losses above 1 have mattered.

A large step on such losses makes a crowd swing, and each swing brings larger losses still.
"""

import math

from arena_agents.core.native import Struct, helper


class Pace(Struct):
    eta: float  # for losses in [0, 1]
    caution: float  # 1 / T if eta is the default, and otherwise 0
    variance: float  # the summed excess over 1 of what is at most 1 for losses in [0, 1]
    overshoot: float  # what larger losses add to the bound


@helper
def slowing(own: Pace) -> float:
    return 1 / math.sqrt(1 + own.caution * own.variance) if own.variance else 1.0


@helper
def rate(own: Pace) -> float:
    return own.eta * slowing(own)


@helper
def slow_down(own: Pace, eta: float, squares: float) -> None:
    """Take note of a round's `overshoot`, which was met at the rate eta."""
    own.overshoot += eta * squares / 2
    own.variance += max(squares - 1, 0.0)
