"""The minmax equilibrium of a game."""

from arena.core.checks import number
from arena.formats.load import GameLike, load_game
from arena.solvers.matrix.minmax import EXACT, Solution


def solve(game: GameLike, *, gap: float | None = None) -> Solution:
    """Solve a matrix game, to a gap of at most 1e-9 of the payoff range or the larger share `gap`."""
    solution: Solution = load_game(game).solve(EXACT if gap is None else max(number("gap", gap), EXACT))
    return solution
