import itertools

import numpy as np
import pandas as pd
import pytest

import arena
from arena.engine.game import CATALOGUE
from arena_agents import Fixed
from tests.support import NOT_SQUARE, strategies

LOPSIDED = np.random.default_rng(0).normal(size=(3, 2, 4, 3)) * np.reshape([1, 50, 0.1], (3, 1, 1, 1)) + 7


class Commons(arena.NormalForm):
    players: int = 3
    multiplier: float = 1.6
    actions = ("keep", "give")

    def payoff(self, player, actions):
        return self.multiplier * actions.sum() / self.players - actions[player]

    def payoff_range(self):
        return -1, self.multiplier


def gaps(payoffs, joint):
    """The most that one player gains by one fixed action, and by swapping each action for another."""
    coarse, fine = [0], [0]
    for player, payoff in enumerate(payoffs):
        own, chance = (np.moveaxis(table, player, 0).reshape(table.shape[player], -1) for table in (payoff, joint))
        told = chance @ own.T
        gains = told - np.diag(told)[:, None]
        coarse.append(gains.sum(axis=0).max())
        fine.append(gains.max(axis=1).sum())
    return max(coarse), max(fine)


@pytest.mark.parametrize("mode", ["sampled", "mixed"])
@pytest.mark.parametrize("averaging, power", [("uniform", 0), ("quadratic", 2)])
def test_the_log_and_the_joint_play_agree_with_their_definitions(mode, averaging, power):
    agents = ["hedge", "rm+", "exp3"]
    run = arena.play(arena.NormalForm(list(LOPSIDED)), agents, 80, seed=0, mode=mode, averaging=averaging, log="all")
    logs = [run.rounds.iloc[player::3] for player in range(3)]
    mixes = [strategies(run, f"player_{player}") for player in range(3)]
    drawn = [np.eye(mix.shape[1])[log["action"]] for mix, log in zip(mixes, logs, strict=True)]
    x, y, z = played = drawn if mode == "sampled" else mixes
    against = ("abc,tb,tc->ta", y, z), ("abc,ta,tc->tb", x, z), ("abc,ta,tb->tc", x, y)
    for payoff, (subscripts, *others), mix, own, log in zip(LOPSIDED, against, mixes, played, logs, strict=True):
        gains = np.einsum(subscripts, payoff, *others)
        np.testing.assert_allclose(log["reward"], (own * gains).sum(axis=1))
        regret = gains.cumsum(axis=0).max(axis=1) - (mix * gains).sum(axis=1).cumsum()
        np.testing.assert_allclose(log["regret"], regret, atol=1e-8)
        assert not (log["regret"] > log["bound"]).any()
    weights = np.arange(1, 81) ** power
    np.testing.assert_allclose(run.joint, np.einsum("t,ta,tb,tc->abc", weights / weights.sum(), x, y, z), atol=1e-14)
    assert (run.summary["cce_gap"], run.summary["ce_gap"]) == pytest.approx(gaps(LOPSIDED, run.joint))


@pytest.mark.parametrize("mode", ["sampled", "mixed"])
@pytest.mark.parametrize("agents", [["mwu", "best-response"], ["best-response", "rm+"]])
def test_a_zero_sum_game_plays_as_the_matrix_game_does(agents, mode):
    games = arena.NormalForm([NOT_SQUARE, -np.array(NOT_SQUARE)]), arena.MatrixGame(payoff=NOT_SQUARE)
    ours, theirs = (arena.play(game, agents, 30, seed=0, mode=mode).rounds for game in games)
    np.testing.assert_allclose(ours[["regret", "bound"]], theirs[["regret", "bound"]], atol=1e-9)


@pytest.mark.parametrize("mode", ["sampled", "mixed"])
def test_in_shapleys_game_the_leader_cycles_and_swap_regret_learners_correlate(mode):
    game = arena.load_game("shapley")
    cycling = arena.play(game, "follow-the-leader", 100_000, seed=0, mode=mode)
    late = cycling.strategies[(cycling.strategies["round"] > 3000) & (cycling.strategies["seat"] == "player_0")]
    assert (late.groupby("action")["average"].agg(np.ptp) > 0.2).all() and cycling.summary["ce_gap"] > 0.1
    runs = [arena.play(game, "blum-mansour:eta=0.5", rounds, seed=0) for rounds in (100, 100_000)]
    assert runs[1].summary["ce_gap"] < min(0.01, runs[0].summary["ce_gap"] / 5)
    for run in cycling, *runs:
        assert (run.summary["cce_gap"], run.summary["ce_gap"]) == pytest.approx(
            gaps(game.payoffs, run.joint), abs=1e-12
        )


@pytest.mark.parametrize(
    "name, profile", [("prisoners-dilemma", (1, 1)), ("stag-hunt", (1, 1)), ("public-goods", (0, 0, 0))]
)
def test_learners_find_the_catalogues_equilibria(name, profile):
    run = arena.play(name, "hedge", 50_000, mode="mixed")
    assert run.joint[profile] > 0.95 and run.summary["cce_gap"] < 0.01


def test_in_chicken_nobody_gains_from_aumanns_correlation():
    run = arena.play("chicken", [Fixed(sequence=[0, 0, 1]), Fixed(sequence=[0, 1, 0])], 300)
    assert run.summary["ce_gap"] == 0 and run.summary["seats"]["player_0"]["mean_reward"] == pytest.approx(5)


@pytest.mark.parametrize(
    "players, mode", [(3, "sampled"), (3, "mixed"), (13, "sampled"), (13, "mixed"), (70, "sampled")]
)
def test_a_formula_of_any_size_pays_what_it_says_and_replays(players, mode, tmp_path):
    game = Commons(players, multiplier=2.5)
    agents = [Fixed("give"), Fixed("keep"), Fixed("give")]
    run = arena.play(game, agents, 4, mode=mode, out=tmp_path / "run")
    gives = np.resize([1, 0, 1], players)
    seats = run.summary["seats"].values()
    assert [seat["mean_reward"] for seat in seats] == pytest.approx(2.5 * gives.mean() - gives)
    assert run.summary["cce_gap"] == pytest.approx(1 - 2.5 / players)
    assert arena.replay(tmp_path / "run")["same"] and "measures" in arena.load_run(tmp_path / "run").figures()
    assert players == 70 or arena.load_run(tmp_path / "run").joint[tuple(gives)] == 1


def test_a_subclass_is_known_by_name_and_a_small_one_opens_without_its_code(tmp_path, monkeypatch):
    run = arena.play("commons:players=4", "hedge", 50, out=tmp_path / "run")
    assert run.summary["game"] == str(Commons(4).name) == "commons:players=4"
    assert arena.play("public-goods:players=4", "hedge", 50, seed=run.summary["seed"]).rounds.equals(run.rounds)
    monkeypatch.delitem(CATALOGUE, "commons")
    assert arena.replay(tmp_path / "run")["same"]


@pytest.mark.parametrize("players", [2, 13])
def test_a_formula_can_read_its_actions_as_amounts(players):
    class Bids(Commons):
        actions = (4, 9)

        def payoff(self, player, actions):
            return self.actions[actions[player]] / 9

    assert arena.play(Bids(players), Fixed(0), 2).summary["cce_gap"] == pytest.approx(5 / 9)


def test_what_is_too_large_to_list_is_refused():
    with pytest.raises(arena.InputError, match="too many to list; use sampled mode"):
        arena.play("public-goods:players=40", "hedge", mode="mixed")
    with pytest.raises(arena.InputError, match="joint play is kept only"):
        arena.play("public-goods:players=40", "hedge", 2).joint  # noqa: B018


@pytest.mark.parametrize("players", [3, 20])
def test_a_formula_that_fails_or_leaves_its_range_is_named(players):
    class Faulty(Commons):
        fault: int = 0

        def payoff(self, player, actions):
            if self.fault == 0:
                return actions[player + 1]
            return 99.0 * actions[player] if self.fault == 1 else np.nan

    messages = r"failed on the actions \[.*line \d+ .*IndexError", "outside (the|its) range from -1 to 1.6", "nan"
    for fault, message in enumerate(messages):
        with pytest.raises(arena.InputError, match=message):
            arena.play(Faulty(players, fault=fault), "hedge")


@pytest.mark.parametrize(
    "body, message",
    [
        ({"payoff_range": arena.NormalForm.payoff_range}, "must define payoff_range"),
        ({"payoff_range": lambda self: (2, 1)}, "the greatest payoff must be"),
        ({"payoffs_of": lambda self: 0}, "payoffs_of would never be called"),
        ({"payoff": lambda self, actions: 0}, r"must be a method payoff\(self, player, actions\)"),
        ({"payoff": lambda self, player, actions: np.random.default_rng().random()}, "two payoffs for the same"),
        ({"__annotations__": {"stock": float}}, "stock needs a value"),
        ({"actions": [["a"], ["b"]]}, "2 lists for 3 players"),
        ({"actions": "ab"}, "actions must be a count"),
        ({"actions": (0, 5, 10)}, "payoff gets their places"),
        ({"payoff": lambda self, player, actions: None}, "lacks a return"),
        ({"players": 0}, "players must be a whole number"),
    ],
)
def test_a_bad_formula_game_is_refused(body, message):
    with pytest.raises(arena.InputError, match=message):
        type("Mine", (Commons,), {"__module__": __name__, **body})()


@pytest.mark.parametrize(
    "payoffs, options, message",
    [
        (NOT_SQUARE, {}, "an array for each player"),
        ([NOT_SQUARE, np.transpose(NOT_SQUARE)], {}, "all of one shape"),
        ([[[1, np.nan]], [[1, 1]]], {}, r"player 0 the payoff nan for the actions \[0, 1\]"),
        ([NOT_SQUARE] * 2, {"actions": ["a", "b"]}, "2 action labels were given for 3"),
        ([NOT_SQUARE] * 2, {"action": 2}, "Did you mean 'actions'"),
        ([[(3, 3), (0, 5)], [(5, 0), (1, 1)]], {}, "cells with a payoff for each player"),
        ([], {}, "an array for each player"),
    ],
)
def test_bad_payoffs_are_refused(payoffs, options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.NormalForm(payoffs, **options)


def test_dataframes_are_matched_by_label_and_arrays_are_copied():
    first = pd.DataFrame(NOT_SQUARE, ["up", "down"], list("abc"))
    game = arena.NormalForm([first, 2 * first.iloc[::-1, ::-1]])
    assert (game.payoffs[1] == 2 * game.payoffs[0]).all() and game.actions == [["up", "down"], ["a", "b", "c"]]
    given = LOPSIDED.copy()
    game = arena.NormalForm(given)
    given[:] = 0
    assert (game.payoffs == LOPSIDED).all() and not game.payoffs.flags.writeable


def test_an_nfg_file_varies_the_first_player_fastest(write):
    profiles = [profile[::-1] for profile in itertools.product(range(3), range(4), range(2))]
    numbers = " ".join(repr(float(payoff[profile])) for profile in profiles for payoff in LOPSIDED)
    game = arena.load_game(write("a.nfg", f'NFG 1 R "" {{"a" "b" "c"}} {{2 4 3}}\n{numbers}'))
    np.testing.assert_allclose(game.payoffs, LOPSIDED, rtol=1e-15)


def test_every_one_of_gambits_files_plays_to_a_coarse_correlated_equilibrium(data):
    paths = sorted(data.glob("games/**/*.nfg"))
    assert len(paths) > 40
    for path in paths:
        game = arena.load_game(path)
        run = arena.play(game, "hedge", 20_000, mode="mixed", log=20_000)
        if isinstance(game, arena.NormalForm):
            assert run.summary["cce_gap"] <= 0.01 * np.ptp(game.payoffs)
            assert (run.summary["cce_gap"], run.summary["ce_gap"]) == pytest.approx(
                gaps(game.payoffs, run.joint), abs=1e-7
            )
        else:
            assert run.summary["gap"] <= 0.02 * game.span
