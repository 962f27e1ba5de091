"""The minmax equilibrium of a matrix game."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.core.arrays import divisor
from arena.core.compiled import Floats
from arena.core.text import strict
from arena.solvers.matrix.highs import refine, solve_game
from arena.solvers.matrix.pdhg import iterate, make_saddle
from arena.solvers.matrix.polish import polish

EXACT = 1e-9  # of the payoff range
SMALL_SIDE = 64  # with no more actions than this on one side, the simplex method is the faster
SPARSE = 0.02  # and so it is with no more than this share of the payoffs other than zero
FINEST = 1e-6  # the least gap worth asking of the first-order method
METHODS: tuple[dict[str, Any], ...] = ({}, {"simplex_strategy": 4}, {"solver": "ipm"})  # dual, primal, interior
ZOOMS = (1e4, 1e6, 1e2, 1e5, 1e3, 1e7)


@dataclass(frozen=True)
class Solution:
    """Payoffs are the row player's. The true value is within `gap / 2` of `value`."""

    value: float
    row: Floats
    column: Floats
    gap: float  # what the two players together could gain by deviating, computed on the whole matrix
    pure_maxmin: float  # what the row player secures by naming one action first
    pure_minmax: float  # what the column player concedes by doing so

    @property
    def summary(self) -> dict[str, Any]:
        return dict(strict(vars(self)))


class PayoffMatrix:
    """The row player's payoffs, with their extremes."""

    def __init__(self, payoff: Floats) -> None:
        self.payoff = payoff
        self.shape = payoff.shape
        self.floors = payoff.min(axis=1)  # of each row
        self.ceilings = payoff.max(axis=0)  # of each column
        self.least = float(self.floors.min())
        self.most = float(self.ceilings.max())
        self.span = divisor(self.most - self.least)


def solve_matrix(matrix: PayoffMatrix, target: float = EXACT) -> Solution:
    """`target` is the gap to reach, as a share of the payoff range."""
    best = _Best(matrix)
    for x, y in _candidates(matrix, target, best):
        best.consider(x, y)
        if best.upper - best.lower <= target * matrix.span:
            value = best.offset + (best.lower + best.upper) / 2
            pure = (matrix.floors.max(), matrix.ceilings.min())
            value = value if abs(value) > 1e-15 * matrix.span else 0.0
            return Solution(value, best.x, best.y, max(best.upper - best.lower, 0.0), *map(float, pure))
    raise ArithmeticError(f"no method closed the game's gap below {(best.upper - best.lower) / matrix.span:g}")


class _Best:
    """Each player's best strategy so far, and what it secures on the whole matrix, less `offset`."""

    def __init__(self, game: PayoffMatrix) -> None:
        # Far from zero, products of the payoffs themselves would round away a narrow range.
        self.offset = game.least if max(game.most, -game.least) > 100 * game.span else 0.0
        self.payoff = game.payoff - self.offset if self.offset else game.payoff
        self.x, self.y = (np.full(size, 1 / size) for size in game.shape)
        self.lower, self.upper = -np.inf, np.inf

    def consider(self, x: Floats, y: Floats) -> None:
        x, y = np.maximum(x, 0), np.maximum(y, 0)
        if 0 < x.sum() < np.inf:
            x = x / x.sum()
            lower = float((x @ self.payoff).min())
            if lower > self.lower:
                self.x = x
                self.lower = lower
        if 0 < y.sum() < np.inf:
            y = y / y.sum()
            upper = float((self.payoff @ y).max())
            if upper < self.upper:
                self.y = y
                self.upper = upper


def _pure(actions: int, action: int) -> Floats:
    strategy = np.zeros(actions)
    strategy[action] = 1.0
    return strategy


def _candidates(game: PayoffMatrix, target: float, best: _Best) -> Iterator[tuple[Floats, Floats]]:
    """Pairs of strategies, the cheapest to find first."""
    floors, ceilings = game.floors, game.ceilings
    if ceilings.min() - floors.max() <= target * game.span:
        yield _pure(len(floors), int(floors.argmax())), _pure(len(ceilings), int(ceilings.argmin()))
    # Measured from near the value, the small entries of a badly scaled game stay small, and so keep their digits.
    centre = np.clip(0, floors.max(), ceilings.min())
    loss = functools.cache(lambda: (centre - game.payoff) / game.span)
    if min(game.shape) > SMALL_SIDE and (game.payoff[::5, ::3] != 0).mean() > SPARSE:
        yield from _first_order(game, target, loss)
    for tolerance in 1e-9, 1e-10:
        if found := solve_game(loss(), tolerance):
            yield found
        if found := refine(loss(), best.x, best.y, ZOOMS[0]):
            yield found
    for zoom, options in itertools.product(ZOOMS, METHODS):
        if found := refine(loss(), best.x, best.y, zoom, **options):
            yield found


def _first_order(game: PayoffMatrix, target: float, loss: Callable[[], Floats]) -> Iterator[tuple[Floats, Floats]]:
    """Ever finer rough equilibria, and the exact ones that their supports suggest."""
    saddle = make_saddle(game.payoff, game.most, game.span)
    # A step costs two products, and the simplex method at least as much as a few hundred.
    budget = 500 + 5 * min(game.shape)
    window = max(10, min(50, min(game.shape) // 12))
    saddle.target = max(0.99 * target, 1e-4)
    while saddle.steps < budget and saddle.target > FINEST:
        while saddle.gap > saddle.target and saddle.steps < budget:
            iterate(min(saddle.steps + 10**9 // game.payoff.size + 1, budget), saddle)
        rough = saddle.row.point, saddle.column.point
        if saddle.gap <= max(target, FINEST):
            yield rough
        if saddle.gap < 1e-3 and (exact := polish(loss(), *rough, window)):
            yield exact
        saddle.target = saddle.gap / 3
        window = min(window + window // 2, 150)
