"""What every method for linear programs gives back."""

import math
from typing import NamedTuple

from arena.core.compiled import Floats
from arena.solvers.oracle_loop import BoundLog


class Answer(NamedTuple):
    """For maximising: a point, multipliers for the rows, and the proved bounds at each logged step."""

    x: Floats | None
    weights: Floats | None
    log: BoundLog
    status: str | None = None  # "solved", "infeasible" or "unbounded", if that was proved
    work: int = 0  # steps times the size of one


def is_closed(lower: float, upper: float, epsilon: float, unit: float) -> bool:
    """No share of 0 can be reached, so an interval around 0 need only be tiny beside the objective's unit."""
    around_zero = 1e-9 * min(unit, 1) if lower <= 0 <= upper else 0
    return math.isfinite(upper - lower) and upper - lower <= epsilon * max(abs(lower), abs(upper)) + around_zero
