import math

import numpy as np
import pandas as pd
import pytest

import arena
from arena_agents import Fixed
from tests.support import NOT_SQUARE


def test_mwu_against_best_response_finds_the_minmax_strategy():
    run = arena.play("lopsided", ["mwu", "best-response"], 1_000_000, seed=0)
    row, log = run.summary["seats"]["row_0"], run.rounds.query("seat == 'row_0'")
    np.testing.assert_allclose(row["average"], [4 / 7, 3 / 7], atol=0.01)
    assert row["mean_reward"] == pytest.approx(20 / 7, abs=0.1)
    assert (log["regret"] < log["bound"]).all() and (log["lower"] <= 20 / 7).all() and (log["upper"] >= 20 / 7).all()
    assert len(log) == 1000 and log["round"].iloc[[0, -1]].tolist() == [1, 1_000_000]


def test_payoffs_and_losses_have_opposite_signs():
    matrix = [[30, -10, 20], [-10, 20, -20]]
    assert arena.solve(arena.MatrixGame(payoff=matrix)).value == pytest.approx(20 / 7)
    assert arena.solve(arena.MatrixGame(loss=matrix)).value == pytest.approx(-50 / 7)


def test_rock_against_rock_has_gap_two():
    summary = arena.play("rps", Fixed("rock"), 10).summary
    assert summary["gap"] == summary["last_gap"] == 2 and [seat["regret"] for seat in summary["seats"].values()] == [
        10,
        10,
    ]


@pytest.mark.parametrize("payoff", [[[0]], [[0.1, 0.1], [0.1, 0.1]]])
@pytest.mark.parametrize("mode", ["sampled", "mixed"])
def test_a_game_without_range_has_no_regret_and_no_nan(payoff, mode):
    run = arena.play(arena.MatrixGame(payoff=payoff), ["hedge", "mwu"], 100, mode=mode)
    assert (run.rounds[["regret", "gap", "last_gap"]] == 0).all(axis=None) and run.rounds.notna().all(axis=None)
    assert "data:image/svg" in run.report()


def test_a_constant_sum_game_pays_each_player_its_own():
    game = arena.MatrixGame.from_payoffs(NOT_SQUARE, 10 - np.array(NOT_SQUARE))
    for mode in "sampled", "mixed":
        rewards = arena.play(game, "hedge", 50, mode=mode).rounds["reward"].to_numpy().reshape(-1, 2)
        np.testing.assert_allclose(rewards.sum(axis=1), 10)


def test_a_large_offset_changes_nothing():
    plain, shifted = (
        arena.play(arena.MatrixGame(payoff=np.add(NOT_SQUARE, offset)), "hedge", 5000, seed=0).rounds
        for offset in (0, 2.0**40)
    )
    assert plain[["action", "regret", "gap"]].equals(shifted[["action", "regret", "gap"]])


def test_labels_come_from_a_dataframe_and_the_game_keeps_its_own_copy():
    table = pd.DataFrame(np.array(NOT_SQUARE, float), ["up", "up"], ["a", "b", "c"])
    game = arena.MatrixGame(payoff=table)
    table.iloc[0, 0] = 99
    assert (game.rows, game.columns, game.payoff[0, 0]) == (["up", "up #2"], ["a", "b", "c"], 3)


def test_the_catalogue_games_are_what_they_say():
    five = arena.load_game("rps:size=5")
    beats = {(five.rows[i], five.columns[j]) for i, j in np.argwhere(five.payoff == 1)}
    assert {
        ("rock", "lizard"),
        ("lizard", "spock"),
        ("spock", "scissors"),
        ("paper", "spock"),
        ("lizard", "paper"),
    } < beats
    big = arena.load_game("rps:size=101").payoff
    assert (big == -big.T).all() and (big.sum(axis=1) == 0).all()
    blotto = arena.load_game("blotto:soldiers=10,fields=4,opponent=7")
    assert blotto.shape == (math.comb(13, 3), math.comb(10, 3))
    assert blotto.payoff[blotto.rows.index("3-3-4-0"), blotto.columns.index("2-3-1-1")] == 1
    assert arena.load_game("blotto:soldiers=3,fields=1").shape == (1, 1)
    assert (
        arena.load_game("random:rows=2,columns=5,seed=1").payoff != arena.load_game("random:rows=2,columns=5").payoff
    ).all()


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: arena.MatrixGame([[1]]), "payoff= or loss="),
        (lambda: arena.MatrixGame(payoff=[[1, 2], [3]]), "row 2 has 1 cells"),
        (lambda: arena.MatrixGame(payoff=[[1, 2], [3, math.nan]]), "nan in row 2, column 2"),
        (lambda: arena.MatrixGame(payoff=[[math.inf]]), "inf in row 1"),
        (lambda: arena.MatrixGame(payoff=[[1j]]), "complex"),
        (lambda: arena.MatrixGame(payoff=[1, 2]), "two dimensions"),
        (lambda: arena.MatrixGame(payoff=[[]]), "at least one cell"),
        (lambda: arena.MatrixGame(payoff=[[1]], rows="ab"), "2 row labels"),
        (lambda: arena.MatrixGame(payoff=np.broadcast_to(0.0, (10**6, 10**6))), "past the limit"),
        (lambda: arena.MatrixGame.from_payoffs([[3, 0], [5, 1]], [[3, 5], [0, 1]]), "not zero-sum"),
        (lambda: arena.load_game("rps:size=4"), "odd size"),
        (lambda: arena.load_game("lopsidd"), "Did you mean 'lopsided'"),
        (lambda: arena.load_game("blotto:soldier=4"), "Did you mean 'soldiers'"),
        (lambda: arena.load_game("blotto:soldiers=1000,fields=50"), "past the limit"),
        (lambda: arena.load_game("random:rows=1e9"), "past the limit"),
        (lambda: arena.load_game("grid:rows=1e6"), "past the limit"),
        (lambda: arena.load_game("braess:drivers=1e12"), "drivers must be"),
        (lambda: arena.load_game("grid:routes=1e9"), "routes must be"),
        (lambda: arena.load_game([[1, 2]]), "use MatrixGame"),
    ],
)
def test_bad_games_are_refused(make, message):
    with pytest.raises(arena.InputError, match=message):
        make()
