import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import arena
from arena.tournaments.ratings import bradley_terry
from tests.support import needs


def test_a_dominant_entrant_has_all_the_weight():
    rated = arena.nash_average([[0, 1, 1], [-1, 0, 1], [-1, -1, 0]])
    assert rated["weight"].tolist() == [1, 0, 0] and rated["rating"].tolist() == [0, -1, -1]


@pytest.mark.parametrize("seed", range(20))
def test_copies_move_no_rating(seed):
    random = np.random.default_rng(seed)
    table = np.triu(random.integers(-1, 2, (6, 6)), 1)
    table, copied = table - table.T, np.r_[np.arange(6), random.integers(6, size=4)]
    plain, crowded = arena.nash_average(table), arena.nash_average(table[np.ix_(copied, copied)])
    np.testing.assert_allclose(crowded["rating"], plain["rating"][copied], atol=1e-7)
    np.testing.assert_allclose(np.bincount(copied, crowded["weight"]), plain["weight"], atol=1e-7)
    assert plain["rating"].max() <= 1e-8


def test_among_many_equilibria_the_entropy_is_greatest():
    # The first two tie, and the third beats one by 3 and loses to the other by 1: it caps the first's share at 1/4.
    assert arena.nash_average([[0, 0, -3], [0, 0, 1], [3, -1, 0]])["weight"].tolist() == pytest.approx(
        [0.25, 0.75, 0], abs=1e-7
    )
    assert arena.nash_average([[0, 0, 1], [0, 0, 2], [-1, -2, 0]])["weight"].tolist() == pytest.approx(
        [0.5, 0.5, 0], abs=1e-7
    )


def test_nash_averaging_agrees_with_open_spiel(data):
    needs("cvxpy")
    table = pd.read_csv(data / "games" / "roshambo_43x43.csv", index_col=0)
    skew = (table.to_numpy() - table.to_numpy().T) / 2000
    game = needs("pyspiel").create_matrix_game(skew, -skew)
    weight, rating = needs("open_spiel.python.algorithms.nash_averaging").nash_averaging(game)
    ours = arena.nash_average(table)
    np.testing.assert_allclose(ours["weight"], weight.ravel(), atol=1e-4)
    np.testing.assert_allclose(ours["rating"], 1000 * rating.ravel(), atol=0.02)
    assert ours.index.equals(table.index)


def test_bradley_terry_maximises_the_likelihood():
    assert np.diff(bradley_terry(np.array([[0, 9.5], [0.5, 0]]))) == pytest.approx(-400)
    wins = np.random.default_rng(0).integers(30, size=(5, 5)) * np.tri(5, k=1) * (1 - np.eye(5))
    padded = wins + 0.5 * (1 - np.eye(5))
    best = minimize(lambda s: (padded * np.logaddexp(0, s[None] - s[:, None])).sum(), np.zeros(5), tol=1e-10).x
    np.testing.assert_allclose(bradley_terry(wins), 1500 + (best - best.mean()) * 400 / np.log(10), atol=0.01)


CYCLE = pd.DataFrame([[0, 1, -2], [-1, 0, 3], [2, -3, 0]], list("abc"), list("abc"))


@pytest.mark.parametrize(
    "table",
    [
        CYCLE[["c", "a", "b"]],
        CYCLE.set_axis([1, 2, 3]).set_axis(["1", "2", "3"], axis=1)[["2", "1", "3"]],
        pd.DataFrame(CYCLE.to_numpy())[[2, 0, 1]],
        CYCLE.reset_index(drop=True),
    ],
)
def test_a_frames_cells_are_matched_by_label(table):
    rated = arena.nash_average(table)
    assert rated.index.equals(table.index) and rated["weight"].tolist() == pytest.approx([3 / 6, 2 / 6, 1 / 6])


@pytest.mark.parametrize(
    "rows, columns, message", [("abc", "abd", "label 'd', and its rows do not"), ("aab", "aab", "label 'a' twice")]
)
def test_labels_that_differ_or_repeat_are_refused(rows, columns, message):
    with pytest.raises(arena.InputError, match=message):
        arena.nash_average(pd.DataFrame(CYCLE.to_numpy(), list(rows), list(columns)))
