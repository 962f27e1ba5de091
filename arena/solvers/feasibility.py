"""Feasibility of Ax <= b over a convex set, with one expert for each constraint."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from arena.core.checks import number
from arena.core.chunks import Progress
from arena.core.compiled import Callback, Floats, Kernel, Struct, invoke, kernel
from arena.core.compiled.vectors import add, assign, largest, one_hot, position, smallest
from arena.core.errors import InputError
from arena.results.result import summary_property
from arena.solvers.oracle_loop import Bracket, OracleLoop, checkpoints, seat_learner, step_limit, step_table
from arena.solvers.polyhedron import NOISE
from arena.solvers.sparse import Rows, checked_system, checked_vector, combine, make_rows, multiply

BOX, SIMPLEX = range(2)


class System(Struct):
    rows: Rows
    limit: Floats
    chooser: Kernel  # called with (shape, loop, system): writes the `point` that minimises `direction`
    shape: int
    low: Floats
    high: Floats
    direction: Floats
    point: Floats
    tolerance: float
    point_sum: Floats
    excess_sum: Floats
    weight_sum: Floats
    proved: float  # no point has a worst violation below this
    proof: Floats  # the weights that show it


@kernel
def choose_corner(shape: int, loop: OracleLoop, system: System) -> None:
    direction = system.direction
    if shape == SIMPLEX:
        one_hot(system.point, position(direction, smallest(direction)))
    else:
        for j in range(len(direction)):
            system.point[j] = system.low[j] if direction[j] >= 0 else system.high[j]


@kernel
def answer_weights(call: int, loop: OracleLoop, system: System) -> None:
    weights, signal, limit, point = loop.seat.strategy, loop.seat.loss, system.limit, system.point
    combine(system.rows, weights, system.direction)
    invoke(system.chooser, system.shape, loop, system)
    multiply(system.rows, point, signal)
    mixture = size = 0.0
    for i in range(len(limit)):
        size += weights[i] * (abs(signal[i]) + abs(limit[i]))
        signal[i] = limit[i] - signal[i]  # so a violated constraint gains weight
        mixture -= weights[i] * signal[i]
    if mixture - 1e-9 * size > system.proved:  # less what rounding could explain
        system.proved = mixture - 1e-9 * size
        assign(system.proof, 1.0, weights)
    add(system.point_sum, 1.0, point)
    add(system.excess_sum, -1.0, signal)
    add(system.weight_sum, 1.0, weights)
    close = largest(system.excess_sum) <= system.tolerance * (loop.steps + 1)
    loop.done = loop.done or close or system.proved > min(system.tolerance, 0.0)


def open_system(matrix: Any, limit: Floats, tolerance: float, **domain: Any) -> tuple[OracleLoop, System]:
    """A loop that ends on a mean point within the tolerance, or on weights that prove there is none."""
    system = System(rows=make_rows(matrix), limit=limit, tolerance=tolerance, proved=-math.inf, chooser=choose_corner)
    system.direction, system.point, system.point_sum = np.zeros((3, matrix.shape[1]))
    system.excess_sum, system.weight_sum, system.proof = np.zeros((3, matrix.shape[0]))
    for name, value in domain.items():
        setattr(system, name, value)
    loop = OracleLoop(oracle=answer_weights, problem=system)
    seat_learner(loop, "ada-hedge", matrix.shape[0])  # it needs no scale, so nobody has to know the width
    return loop, system


class _UserOracle(Callback):
    def __init__(self, oracle: Callable[[Floats], Any], loop: OracleLoop, system: System) -> None:
        self.oracle, self.loop, self.system = oracle, loop, system
        self.error: BaseException | None = None
        self.reach = np.zeros(len(system.point))  # the largest size that each variable has had

    def respond(self, call: int, _first: int, _second: int) -> None:
        try:
            point = self.oracle(self.system.direction.copy())
            self.system.point[:] = checked_vector("the oracle's answer", point, len(self.system.point))
            np.maximum(self.reach, np.abs(self.system.point), out=self.reach)
        except BaseException as error:
            self.error, self.loop.done = error, True


def _corner_sizes(matrix: Any, magnitudes: Any, system: System) -> Floats:
    """The variables' sizes at the proof's corner of the box, or at either end where rounding chose between them."""
    direction = system.proof @ matrix
    doubt = NOISE * (system.proof @ magnitudes)
    at_low = np.where(direction >= -doubt, np.abs(system.low), 0)
    at_high = np.where(direction <= doubt, np.abs(system.high), 0)
    return np.maximum(at_low, at_high)


class Feasibility(Bracket):
    """`status` is "feasible" (`x` is within epsilon), "infeasible" (`weights` prove it) or "work_limit".

    `lower` and `upper` enclose the least worst violation that any point of the set has.
    """

    kind = "feasibility"
    violation = summary_property("violation")

    @property
    def x(self) -> Floats | None:
        return np.asarray(self.tables["variables"]["value"]) if "variables" in self.tables else None

    @property
    def weights(self) -> Floats | None:
        """One for each constraint."""
        return np.asarray(self.tables["constraints"]["weight"]) if "constraints" in self.tables else None


def feasible(
    A: Any,
    b: Any,
    *,
    box: tuple[Any, Any] | None = None,
    simplex: bool = False,
    oracle: Callable[[Floats], Any] | None = None,
    epsilon: float = 0.01,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> Feasibility:
    """Find x with Ax <= b + epsilon, or weights w >= 0 with w.(Ax - b) > 0 for every x.

    The x range over `box=(low, high)`, the `simplex`, or your own bounded convex set: `oracle(d)` must return a point
    of it that minimises d.x.
    """
    matrix, limit = checked_system(A, b)
    if (box is not None) + bool(simplex) + (oracle is not None) != 1 or not len(limit):
        raise InputError("give at least one constraint, and say where x lies: box=(low, high), simplex=True or oracle=")
    domain: dict[str, Any] = {"shape": SIMPLEX if simplex else BOX}
    if box is not None:
        domain["low"], domain["high"] = (checked_vector("each end of the box", end, matrix.shape[1]) for end in box)
        if (domain["low"] > domain["high"]).any():
            raise InputError(
                f"the box is empty: variable {np.argmax(domain['low'] > domain['high'])} has low above high"
            )
    epsilon = number("epsilon", epsilon, strict=True)
    loop, system = open_system(matrix, limit, epsilon * (1 - 1e-9), **domain)
    if oracle is not None:
        system.chooser = caller = _UserOracle(oracle, loop, system)  # type: ignore[assignment]
    most, log = step_limit(max_steps, 4 * matrix.nnz + 8 * sum(matrix.shape) + (10_000 if oracle else 0)), []
    magnitudes = abs(matrix)
    for step in checkpoints(loop, most):
        if oracle is not None and caller.error:
            raise caller.error
        reach = caller.reach if oracle is not None else 1.0 if simplex else _corner_sizes(matrix, magnitudes, system)
        lower = system.proved - NOISE * float((system.proof @ magnitudes * reach).sum())  # terms may have cancelled
        log.append((step, lower, system.excess_sum.max() / step))
        if progress:
            progress(step / most)
    x = system.point_sum / loop.steps
    x = x if box is None else np.clip(x, system.low, system.high)
    worst = float((matrix @ x - limit).max())
    upper = float((matrix @ x - limit + NOISE * (magnitudes @ np.abs(x))).max())
    status = "infeasible" if lower > 0 else "feasible" if upper <= epsilon else "work_limit"
    summary = {"status": status, "violation": max(worst, 0.0), "lower": lower, "upper": upper}
    tables = {"constraints": pd.DataFrame({"weight": system.proof}), "steps": step_table(log)}
    tables |= {} if status == "infeasible" else {"variables": pd.DataFrame({"value": x})}
    return Feasibility(summary | {"epsilon": epsilon, "steps": loop.steps}, tables)
