"""What points and weights prove about a program. Wherever they come from, they are judged on the program as stated."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from arena.core.compiled import Floats
from arena.solvers.oracle_loop import ROUNDING
from arena.solvers.programs.polyhedron import MOST_NOISE, NOISE, Polyhedron
from arena.solvers.programs.program import Program
from arena.solvers.programs.sparse import with_row

CLEARLY = 1e-9  # a verdict needs a sum to pass 0 by this share of its terms
LEEWAY = 1e-7  # an end that holds only to within rounding moves out by this share, as a thin region magnifies errors
FAR = 1e6  # in natural units, as is the next
FARTHEST = 1e11


class Proofs:
    """For a program that maximises: the best of the bounds, and "infeasible" or "unbounded" once that is proved.

    The program is in its natural units. The `try_` methods repair what they are given, by projection in the
    `units` unless those are None.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.region = Polyhedron(program.matrix, program.limit, program.low, program.high)
        self.columns = program.matrix.T.tocsr()
        self.column_magnitudes = abs(self.columns)
        self.low, self.high = self.region.implied_bounds()  # no optimum lies outside them
        self.repair_work = sum(program.matrix.shape) * max(program.matrix.shape) ** 2  # of one projection
        self.lower = -math.inf
        self.upper = math.inf
        self.x: Floats | None = None
        self.weights: Floats | None = None
        self.status: str | None = None

    def offer_point(self, point: Floats | None) -> None:
        """A feasible point sets the lower end."""
        if point is None or not self.region.holds(point):
            return
        objective, offset = self.program.objective, self.program.offset
        value = float(objective @ point + offset)
        if not self.region.holds_clearly(point):
            # Limits are near 1, so the noise that `holds` allows in a row is also a share of the objective.
            leeway = max(LEEWAY, 10 * NOISE * self.region.sizes(point).max())
            value -= min(leeway, 10 * MOST_NOISE) * abs(value - offset)
            value -= ROUNDING * float(np.abs(objective) @ np.abs(point) + abs(offset))
        if value > self.lower:
            self.x = point
            self.lower = value

    def offer_weights(self, weights: Floats | None) -> None:
        """Multipliers set the upper end, unless a reduced cost draws a variable to a side where it has no bound."""
        if weights is None:
            return
        most, size = self._lagrangian(self.program.objective, weights, 0.0)
        upper = most + self.program.offset + ROUNDING * (size + abs(self.program.offset))
        if upper < self.upper and not self.status:
            self.weights = weights
            self.upper = upper

    def try_weights(self, weights: Floats, units: Floats | None, centre: Floats, reach: Floats) -> None:
        """A bound that is beyond reach of the centre makes a poor proof, so the repair first does without those."""
        self.offer_weights(weights)
        objective = self.program.objective
        far = self._multipliers(objective, centre - self.low > reach, self.high - centre > reach)
        self.offer_weights(far.nearest_multiple(weights))
        if units is not None:
            repaired = far.nearest(weights, units)
            if repaired is None:
                repaired = self._multipliers(objective, np.isinf(self.low), np.isinf(self.high)).nearest(weights, units)
            self.offer_weights(repaired)

    def try_contradiction(self, weights: Floats, units: Floats | None) -> None:
        """The program is infeasible if its rows, added with these weights, fail everywhere (Farkas)."""
        if self.x is not None or not weights.any():
            return
        nothing = np.zeros(len(self.low))
        repaired: Floats | None = weights / weights.sum()
        if units is not None:
            cone = self._multipliers(nothing, np.isinf(self.low), np.isinf(self.high))
            repaired = cone.nearest(weights / weights.sum(), units)
        if repaired is None:
            return
        most, size = self._lagrangian(nothing, repaired, FARTHEST)
        if most < -CLEARLY * size:
            self.weights = repaired
            self.status = "infeasible"

    def try_ray(self, direction: Floats, units: Floats | None) -> None:
        """A feasible program is unbounded if the objective rises along a direction that no row or bound ends."""
        if self.x is None:
            return
        program = self.program
        objective = self.program.objective
        low = np.where(np.isinf(program.low), -np.inf, 0)
        high = np.where(np.isinf(program.high), np.inf, 0)
        direction = np.clip(direction, low, high)
        rise = objective @ direction
        limit = np.append(np.zeros(len(program.limit)), -1)
        rays = Polyhedron(with_row(program.matrix, -objective), limit, low, high)
        direction = direction / rise if rise > 0 else np.zeros(len(low))
        ray = direction if units is None else rays.nearest(direction, units)
        if ray is not None and rays.holds(ray) and CLEARLY * np.abs(objective) @ np.abs(ray) < 1:
            self.weights = None
            self.status = "unbounded"

    def narrow(self) -> None:
        """An optimum is no worse than the best point, and that row may imply bounds which the others do not."""
        if self.x is not None and np.isinf(self.high - self.low).any():
            program = self.program
            size = np.abs(program.objective) @ np.abs(self.x) + abs(program.offset)
            rows = with_row(program.matrix, -program.objective)
            limit = np.append(program.limit, program.offset - self.lower + CLEARLY * size)
            self.low, self.high = Polyhedron(rows, limit, self.low, self.high).implied_bounds()

    def _multipliers(self, objective: Floats, no_low: Any, no_high: Any) -> Polyhedron:
        """The weights whose reduced costs draw no variable towards the marked sides."""
        rows = sparse.vstack([self.columns[no_low], -self.columns[no_high]], format="csr")
        limit = np.concatenate([objective[no_low], -objective[no_high]])
        count = len(self.program.limit)
        return Polyhedron(rows, limit, np.zeros(count), np.full(count, np.inf))

    def _lagrangian(self, objective: Floats, weights: Floats, radius: float) -> tuple[float, float]:
        """The most that objective.x + weights.(b - Ax) is between the bounds, and the size of its terms.

        A reduced cost that is 0 to within rounding draws its variable no farther than the radius.
        """
        reduced = objective - self.columns @ weights
        sizes = np.abs(objective) + self.column_magnitudes @ weights
        corner = np.where(reduced > 0, self.high, self.low)
        balanced = (np.abs(reduced) <= 2 * NOISE * sizes) & (np.abs(corner) > FAR)
        corner[balanced] = np.clip(0, self.low, self.high)[balanced]
        if np.isinf(corner).any() or (NOISE * sizes[balanced] > MOST_NOISE).any():
            return math.inf, 0.0
        limit = self.program.limit
        most = float(weights @ limit + reduced @ corner)
        if sizes[balanced].any():
            most += LEEWAY * abs(most) + radius * float(np.abs(reduced[balanced]).sum())
        reach = np.abs(corner) if self.x is None else np.maximum(np.abs(corner), np.abs(self.x))
        return most, float(weights @ np.abs(limit) + sizes @ reach)
