import numpy as np
import pandas as pd
import pytest

import arena
from tests.support import NOT_SQUARE, duality_gap, game_value


def checked(payoff, **options):
    solution, payoff = arena.solve(arena.MatrixGame(payoff=payoff), **options), np.asarray(payoff, float)
    for strategy in solution.row, solution.column:
        assert strategy.min() >= 0 and strategy.sum() == pytest.approx(1, abs=1e-14)
    gap = duality_gap(payoff - payoff.min(), solution.row, solution.column)
    assert gap <= options.get("gap", 1e-9) * np.ptp(payoff) and solution.gap == pytest.approx(
        gap, abs=1e-13 * np.ptp(payoff)
    )
    return solution


@pytest.mark.parametrize(
    "payoff, value",
    [
        ([[0, 1, 0, -1], [-1, 0, 1, 1], [0, -1, 0, 1], [1, -1, -1, 0]], 0),
        (np.array([[0, -1, 1, 1], [1, 0, -1, -1], [-1, 1, 0, -1], [-1, 1, 1, 0]]).view(np.matrix), 0),
        ([[-1, -1, -1], [0, 0, 0], [-1, -1, -10000]], 0),
        (NOT_SQUARE, 0.5),
        ([[4, 1], [1, 2]], 1.75),
        ([[0]], 0),
        ([[2, 2], [2, 2]], 2),
    ],
)
def test_known_values(payoff, value):
    assert checked(payoff).value == pytest.approx(value, abs=1e-12)


def test_the_lopsided_game_and_the_cost_of_moving_first():
    solution = arena.solve("lopsided")
    np.testing.assert_allclose([*solution.row, *solution.column], np.array([4, 3, 0, 4, 3]) / 7, atol=1e-14)
    assert (solution.pure_maxmin, solution.pure_minmax) == (-10, 20)


KINDS = {
    "normal": lambda r, m, n: r.normal(size=(m, n)),
    "binary": lambda r, m, n: r.integers(2, size=(m, n)),
    "sparse": lambda r, m, n: r.normal(size=(m, n)) * (r.random((m, n)) < 0.05),
    "low rank": lambda r, m, n: r.normal(size=(m, 2)) @ r.normal(size=(2, n)),
    "nearly low rank": lambda r, m, n: r.normal(size=(m, 2)) @ r.normal(size=(2, n)) + 1e-8 * r.normal(size=(m, n)),
    "copies": lambda r, m, n: r.normal(size=(4, 5))[r.integers(4, size=m)][:, r.integers(5, size=n)],
    "scaled": lambda r, m, n: (
        r.normal(size=(m, n)) * 10.0 ** r.integers(-6, 6, size=(m, 1)) * 10.0 ** r.integers(-3, 3, size=n)
    ),
    "wild": lambda r, m, n: r.normal(size=(m, n)) * 10.0 ** r.integers(-12, 1, size=(m, n)),
    "offset": lambda r, m, n: r.normal(size=(m, n)) + 1e9,
    "tiny": lambda r, m, n: r.normal(size=(m, n)) * 1e-200,
    "smooth": lambda r, m, n: np.sin(np.subtract.outer(np.arange(m), 1.3 * np.arange(n)) ** 2 / r.uniform(100, 9000)),
    "diagonal": lambda r, m, n: np.eye(m, n) * 10.0 ** r.uniform(-8, 0, n),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_game_is_solved_exactly(kind):
    random = np.random.default_rng(0)
    for most in [6] * 20 + [40] * 20 + [220] * 8:
        payoff = KINDS[kind](random, *random.integers(most // 3, most, 2))
        solution = checked(payoff)
        if kind in ("normal", "binary", "copies"):
            assert solution.value == pytest.approx(game_value(payoff), abs=1e-7)


@pytest.mark.parametrize("gap", [1e-2, 1e-3, 1e-5, 1e-8])
def test_a_rough_answer_keeps_its_promise(gap):
    payoff = np.random.default_rng(1).normal(size=(400, 250))
    assert checked(payoff, gap=gap).value == pytest.approx(checked(payoff).value, abs=gap * np.ptp(payoff))


def test_reference_games_are_solved_and_play_converges_on_them(data):
    for file, value in pd.read_csv(data / "games" / "values.csv").to_numpy():
        game = arena.load_game(data / "games" / file)
        assert arena.solve(game).value == pytest.approx(value, abs=1e-9)
        summary = arena.play(game, ["mwu", "best-response"], 200_000, seed=0).summary
        assert summary["lower"] - 1e-9 <= value <= summary["upper"] + 1e-9 and summary["gap"] <= 0.01 * game.span
