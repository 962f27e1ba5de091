"""The points with Ax <= b and low <= x <= high: the bounds that the rows imply, and the nearest point inside."""

import functools
from typing import Any

import numpy as np

from arena.core.arrays import LARGEST
from arena.core.compiled import Floats
from arena.solvers.oracle_loop import ROUNDING

NOISE = 1e-14  # floating point cannot tell a sum from 0 when it is below this share of its terms
MOST_NOISE = 1e-6  # in natural units; more could hide a real excess
PROPAGATIONS = 30


class Polyhedron:
    def __init__(self, matrix: Any, limit: Floats, low: Floats, high: Floats) -> None:
        self.matrix = matrix
        self.limit = limit
        self.low = low
        self.high = high
        self.magnitudes = abs(matrix)

    def excess(self, point: Floats) -> Floats:
        excess: Floats = self.matrix @ point - self.limit
        return excess

    def sizes(self, point: Floats) -> Floats:
        """Each row's terms added without their signs, which is what its rounding error grows with."""
        sizes: Floats = self.magnitudes @ np.abs(point) + np.abs(self.limit)
        return sizes

    def holds(self, point: Floats) -> bool:
        """Whether a point between the bounds meets every row, as far as floating point can tell."""
        noise = NOISE * self.sizes(point)
        return bool((self.excess(point) <= np.minimum(noise, MOST_NOISE - noise)).all())

    def holds_clearly(self, point: Floats) -> bool:
        """Whether it meets every row with more room than rounding usually takes."""
        return bool((self.excess(point) <= -NOISE / 20 * self.sizes(point)).all())

    def hopeless_rows(self) -> Any:
        """Marks the rows that no point between the bounds meets."""
        entries = self.matrix.tocoo()
        least = entries.data * np.where(entries.data > 0, self.low[entries.col], self.high[entries.col])
        sizes = np.abs(self.limit) + np.bincount(entries.row, np.abs(least), len(self.limit))
        return np.bincount(entries.row, least, len(self.limit)) - self.limit > ROUNDING * sizes

    def has_equations(self) -> bool:
        """Whether one row is another's negation, told by their values at one arbitrary point."""
        values = self.excess(np.random.default_rng(0).random(len(self.low)))
        return bool(np.isin(-values[values != 0], values).any())

    def last_inside(self, inner: Floats, point: Floats) -> Floats:
        """The last feasible point on the way from one with room in every row."""
        room = -self.excess(inner)
        rise = self.matrix @ (point - inner)
        share = (room[rise > 0] / rise[rise > 0]).min(initial=1) * (1 - 1e-9)
        return self._clipped(inner + share * (point - inner))

    def implied_bounds(self) -> tuple[Floats, Floats]:
        """Bounds that every point inside obeys: each row limits a variable, once the others in it are limited."""
        low, high = self.low.copy(), self.high.copy()
        entries = self.matrix.tocoo()
        row, column, entry = entries.row, entries.col, entries.data
        height = len(self.limit)
        for _ in range(PROPAGATIONS):
            least = entry * np.where(entry > 0, low[column], high[column])
            endless = np.isinf(least)
            least[endless] = 0
            room = self.limit - np.bincount(row, least, height)
            room += ROUNDING * (np.abs(self.limit) + np.bincount(row, np.abs(least), height))
            implied = (room[row] + least) / entry
            usable = (np.bincount(row, endless, height)[row] == endless) & (np.abs(implied) < LARGEST)
            above = usable & (entry > 0) & np.isinf(high[column])
            below = usable & (entry < 0) & np.isinf(low[column])
            if not (above | below).any():
                break
            np.minimum.at(high, column[above], np.maximum(implied, low[column])[above])
            np.maximum.at(low, column[below], np.minimum(implied, high[column])[below])
        return low, high

    def nearest(self, point: Floats, units: Floats) -> Floats | None:
        """The nearest point that holds, with each variable measured in its unit, or None if none was found."""
        for _ in range(3):  # each move leaves rounding errors in proportion to its length
            if self.holds(point):
                return point
            moved = self._project(point, units, -NOISE / 4)
            if moved is None:
                return None
            point = moved
        return point if self.holds(point) else None

    def nearest_multiple(self, point: Floats) -> Floats | None:
        """The multiple of a point that is nearest to it, within the limits that the rows set on multiples."""
        values = self.matrix @ point
        moving = np.abs(values) > 1 / LARGEST
        ratios = self.limit[moving] / values[moving]
        least = ratios[values[moving] < 0].max(initial=0) * (1 + ROUNDING)
        most = ratios[values[moving] > 0].min(initial=np.inf) * (1 - ROUNDING)
        return point * min(max(1, least), most) if least <= most else None

    def inward(self, point: Floats, units: Floats) -> Floats:
        """A point that holds, moved clear of its rounding errors if the rows have room for that."""
        if self.holds_clearly(point):
            return point
        moved = self._project(point, units, NOISE)
        return moved if moved is not None and self.holds_clearly(moved) else point

    @functools.cached_property
    def _normals(self) -> Floats:
        identity = np.eye(len(self.low))
        return np.vstack([self.matrix.toarray(), identity, -identity])

    def _project(self, point: Floats, units: Floats, margin: float) -> Floats | None:
        """Lawson and Hanson's least distance programming, to a share `margin` inside each row."""
        from scipy.optimize import nnls  # slow to import, and packing programs never need it

        excess = np.concatenate([self.excess(point) + margin * self.sizes(point), point - self.high, self.low - point])
        normals = self._normals * units
        lengths = np.linalg.norm(normals, axis=1)
        lengths[lengths == 0] = 1
        distance = excess / lengths
        farthest = distance.max()
        if farthest <= 0:
            return None
        near = distance > -1e8 * farthest
        system = np.vstack([normals[near].T / lengths[near], distance[near] / farthest])
        target = np.append(np.zeros(len(point)), 1)
        try:
            multipliers, residual = nnls(system, target)
        except RuntimeError:  # its iteration limit
            return None
        if residual < 1e-7:  # the rows contradict each other
            return None
        move = -farthest * (system[:-1] @ multipliers) / residual**2
        moved = point + units * move
        # A row whose terms should all vanish holds only if they are exactly 0.
        moved[np.abs(moved) < 1e-11 * units * np.abs(move).max()] = 0
        return self._clipped(moved)

    def _clipped(self, point: Floats) -> Floats:
        return np.clip(point, self.low, self.high)
