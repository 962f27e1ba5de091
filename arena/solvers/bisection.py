"""General programs over a box: the objective becomes one more constraint, and its level is bisected."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from arena.engine.chunks import Progress
from arena.solvers.duel import ROUNDING, checkpoints, step_limit
from arena.solvers.feasibility import open_system
from arena.solvers.positive import Answer
from arena_agents.core.native import Floats


def activity(matrix: Any, low: Floats, high: Floats) -> Floats:
    """Each row's least value over the box, which may be infinite."""
    least: Floats = matrix.maximum(0) @ low + matrix.minimum(0) @ high
    return least


def is_closed(lower: float, upper: float, epsilon: float) -> bool:
    return math.isfinite(upper - lower) and upper - lower <= epsilon * max(abs(lower), abs(upper)) + 1e-9 * (
        lower <= 0 <= upper
    )


class Bisection:
    """Maximises c.x + offset. The upper bound comes from multipliers, the lower only from exactly feasible points."""

    def __init__(self, c: Floats, offset: float, matrix: Any, b: Floats, low: Floats, high: Floats) -> None:
        self.c, self.offset, self.matrix, self.b, self.low, self.high = c, offset, matrix, b, low, high
        rows = sparse.vstack([matrix, sparse.csr_array(-c[None])], format="csr")
        self.widths = np.maximum(abs(rows) @ (high - low), 1e-30 + 1e-9 * np.abs(np.append(b, 0)))
        self.rows = sparse.diags_array(1 / self.widths) @ rows
        self.lower, self.upper, self.steps, self.infeasible = -math.inf, math.inf, 0, False
        self.x: Floats | None = None  # exactly feasible
        self.near: Floats | None = None
        self.inner: Floats | None = None  # the feasible point with the most slack
        self.weights = np.zeros(len(b))
        self.log: list[tuple[int, float, float]] = []

    def solve(self, epsilon: float, max_steps: int | None, progress: Progress | None) -> Answer:
        limit = step_limit(max_steps, 4 * self.rows.nnz + 8 * sum(self.rows.shape))
        self._bound(np.append(self.weights, 1.0))
        for corner in self.low, np.where(self.c > 0, self.high, self.low), (self.low + self.high) / 2:
            self._offer(corner)
        margin = 0.25
        while (
            len(self.b)
            and self._slack(self.inner) < margin
            and self.steps < limit // 4
            and margin > 1e-6
            and not self.infeasible
        ):
            self._ask(None, -margin, limit // 4)
            margin /= 4
        floor = float(np.minimum(self.c * self.low, self.c * self.high).sum()) + self.offset
        tolerance, reached = 0.02, max(floor, self.lower)
        while self.steps < limit and not self.infeasible and not is_closed(self.lower, self.upper, epsilon):
            level = (reached + self.upper) / 2
            if self._ask(level, tolerance, limit):
                reached = level
            if self.upper - reached <= tolerance * self.widths[-1]:
                tolerance, reached = tolerance / 2, min(max(floor, self.lower), self.upper)
            if progress:
                progress(self.steps / limit)
        self.log.append((self.steps, self.lower, self.upper))
        if self.infeasible:
            return Answer(None, self.weights, [(self.steps, -math.inf, math.inf)], "infeasible")
        return Answer(self.near if self.x is None else self.x, self.weights, self.log)

    def _ask(self, level: float | None, tolerance: float, limit: int) -> bool:
        """Look for a point that nearly reaches the level, if one is given, and say whether one was found."""
        count = len(self.b) + (level is not None)
        limits = (np.append(self.b, self.offset - (level or 0.0)) / self.widths)[:count]
        duel, system = open_system(self.rows[:count], limits, tolerance, low=self.low, high=self.high)
        for _ in checkpoints(duel, limit - self.steps):
            pass
        self.steps += duel.steps
        for weights in system.weight_sum, system.proof:
            self._bound(np.append(weights, 0.0)[: len(self.widths)] / self.widths)
        point = np.clip(system.point_sum / duel.steps, self.low, self.high)
        found = bool(system.excess_sum.max() <= tolerance * duel.steps)
        self.near = point if found or self.near is None else self.near
        self._offer(point)
        self.log.append((self.steps, self.lower, self.upper))
        return found

    def _bound(self, weights: Floats) -> None:
        """Weights on the rows and the objective give an upper bound; on the rows alone they may prove infeasibility."""
        rows, share = weights[:-1], weights[-1]
        pull, reach = self.matrix.T @ rows, np.maximum(np.abs(self.low), np.abs(self.high))
        size = rows @ (np.abs(self.b) + abs(self.matrix) @ reach)
        if np.minimum(pull * self.low, pull * self.high).sum() - rows @ self.b > 1e-9 * size:
            self.infeasible, self.weights = True, rows / rows.sum()
        elif share > 1e-100 * weights.max() and not self.infeasible:
            reduced = self.c - pull / share
            upper = rows @ self.b / share + np.maximum(reduced * self.low, reduced * self.high).sum() + self.offset
            upper += ROUNDING * (size / share + abs(upper))
            if upper < self.upper:
                self.upper, self.weights = float(upper), rows / share

    def _slack(self, point: Floats | None) -> float:
        return -math.inf if point is None else float(((self.b - self.matrix @ point) / self.widths[:-1]).min(initial=1))

    def _offer(self, point: Floats) -> None:
        """Keep the point if it is feasible, or else the last feasible one on the way to it from the inner point."""
        slack = self._slack(point)
        if slack >= max(self._slack(self.inner), 0):
            self.inner = point
        if slack < 0 and self.inner is not None:
            room, move = self.b - self.matrix @ self.inner, self.matrix @ (point - self.inner)
            share = (room[move > 0] / move[move > 0]).min(initial=1) * (1 - 1e-9)
            point = np.clip(self.inner + share * (point - self.inner), self.low, self.high)
        if self._slack(point) >= 0 and self.c @ point + self.offset > self.lower:
            self.x, self.lower = point, float(self.c @ point) + self.offset
