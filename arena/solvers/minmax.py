"""The minmax equilibrium of a matrix game."""

import functools
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.formats.load import GameLike, load_game
from arena.games.matrix import MatrixGame
from arena.results.folder import strict
from arena.solvers.highs import solve_game
from arena.solvers.pdhg import iterate, make_saddle
from arena.solvers.polish import polish
from arena_agents.core.errors import InputError, number
from arena_agents.core.native import Floats

EXACT = 1e-9  # of the payoff range
SMALL_SIDE = 64  # with no more actions than this on one side, the simplex method is the faster
SINGLE_PRECISION = 3e-7  # the least gap worth asking of the first-order method
METHODS: tuple[dict[str, Any], ...] = ({"simplex_scale_strategy": 0}, {}, {"solver": "ipm"}, {"simplex_strategy": 4})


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


def solve(game: GameLike, *, gap: float | None = None) -> Solution:
    """Solve a matrix game, to a gap of at most 1e-9 of the payoff range or the larger share `gap`."""
    matrix = load_game(game)
    if not isinstance(matrix, MatrixGame):
        raise InputError(f"solve is for matrix games, and {matrix.name} is not one; for a network, use wardrop")
    target = EXACT if gap is None else max(number("gap", gap), EXACT)
    payoff, best = matrix.payoff, None
    pure = float(matrix.floors.max()), float(matrix.ceilings.min())
    # Far from zero, products of the payoffs themselves would round away a narrow range.
    offset = matrix.least if max(matrix.most, -matrix.least) > 100 * matrix.span else 0.0
    shifted = payoff - offset if offset else payoff
    for x, y in _candidates(matrix, target):
        x, y = np.maximum(x, 0), np.maximum(y, 0)
        if not (0 < x.sum() < np.inf and 0 < y.sum() < np.inf):
            continue
        x, y = x / x.sum(), y / y.sum()
        lower, upper = float((x @ shifted).min()), float((shifted @ y).max())
        middle = offset + (lower + upper) / 2
        found = Solution(middle if abs(middle) > 1e-15 * matrix.span else 0.0, x, y, max(upper - lower, 0.0), *pure)
        if found.gap <= target * matrix.span:
            return found
        best = found if best is None or found.gap < best.gap else best
    raise ArithmeticError(f"no method solved {matrix.name} to {target:g} of its range; the best was {best}")


def _candidates(game: MatrixGame, target: float) -> Iterator[tuple[Floats, Floats]]:
    """Pairs of strategies, the cheapest to find first."""
    floors, ceilings = game.floors, game.ceilings
    if ceilings.min() - floors.max() <= target * game.span:
        yield 1.0 * (np.arange(len(floors)) == floors.argmax()), 1.0 * (np.arange(len(ceilings)) == ceilings.argmin())
    loss = functools.cache(lambda: (game.most - game.payoff) / game.span)
    if min(game.shape) > SMALL_SIDE:
        saddle = make_saddle(game.payoff, game.most, game.span)
        # A step costs two products, and the simplex method at least as much as a few hundred.
        budget, window = 500 + 5 * min(game.shape), max(10, min(50, min(game.shape) // 12))
        saddle.target = max(0.99 * target, 1e-4)
        while saddle.steps < budget and saddle.target > SINGLE_PRECISION:
            while saddle.gap > saddle.target and saddle.steps < budget:
                iterate(min(saddle.steps + 10**9 // game.payoff.size + 1, budget), saddle)
            rough = saddle.row.point, saddle.column.point
            if saddle.gap <= max(target, SINGLE_PRECISION):
                yield rough
            if saddle.gap < 1e-3 and (exact := polish(loss(), *rough, window)):
                yield exact
            saddle.target, window = saddle.gap / 3, min(window + window // 2, 150)
    for options in METHODS:
        if found := solve_game(loss(), **options):
            yield found


_solved: weakref.WeakKeyDictionary[MatrixGame, Solution] = weakref.WeakKeyDictionary()


def equilibrium(game: MatrixGame) -> Solution:
    """`solve`, remembered for as long as the game lives."""
    if game not in _solved:
        _solved[game] = solve(game)
    return _solved[game]
