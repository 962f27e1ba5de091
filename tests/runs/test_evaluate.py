import numpy as np
import pytest

import arena
from arena.runs.evaluate import Evaluation
from arena_agents import Fixed, Policy
from tests.support import NOT_SQUARE, game_value

INTERVAL = ("exploitability_low", "exploitability", "exploitability_high")


def interval(policy, game, **options):
    summary = arena.evaluate(policy, game, **options).summary
    return [summary[key] for key in INTERVAL]


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(
    "game", ["lopsided", "random:rows=12,columns=20", arena.MatrixGame(payoff=NOT_SQUARE, constant=7)]
)
def test_minmax_play_is_unexploitable_on_every_seed(game, seat):
    for seed in range(3):
        assert interval("minmax", game, seat=seat, seed=seed, rounds=200) == pytest.approx([0, 0, 0], abs=1e-8)


@pytest.mark.parametrize("policy", [Fixed(strategy=[0.3, 0.7]), lambda _: np.array([0.3, 0.7])])
def test_a_fixed_mix_has_its_exact_exploitability(policy):
    secured = min(np.array([0.3, 0.7]) @ NOT_SQUARE)
    summary = arena.evaluate(policy, arena.MatrixGame(payoff=NOT_SQUARE), rounds=50).summary
    assert summary["worst_case"] == pytest.approx(secured)
    assert [summary[key] for key in INTERVAL] == pytest.approx([game_value(NOT_SQUARE) - secured] * 3)


@pytest.mark.parametrize(
    "mix, field, exact",
    [([0.4, 0.35, 0.25], [0, 1, 2], 0.15), ([0.4, 0.35, 0.25], [1] * 3, 0.15), ([1 / 3] * 3, [0, 1, 2], 0)],
)
def test_the_interval_covers_the_exploitability_of_a_policy_that_draws(mix, field, exact):
    draws = iter(np.random.default_rng(0).choice(3, 10**6, p=mix).tolist())
    options = {"field": list(map(Fixed, field)), "rounds": 30, "repeats": 5}
    low, point, high = np.transpose([interval(lambda _: next(draws), "rps", **options) for _ in range(600)])
    assert (low <= point).all() and (point <= high).all() and np.median(high - low) < 0.4
    assert (low > exact).mean() <= 0.045 and (high < exact).mean() <= 0.045
    assert point.mean() > exact  # the bias that the interval has to allow for


def test_there_is_no_interval_from_one_repeat_or_without_a_value():
    assert interval(Fixed("rock"), "rps", repeats=1, rounds=10) == [None, 1, None]
    assert interval("hedge", "experts", rounds=10) == [None] * 3


@pytest.mark.parametrize(
    "policy, game, options, message",
    [
        ("hedge", "rps", {"window": 4}, "window=4"),
        (Policy(len, window=3), "rps", {"window": 1}, "window=1"),
        ("hedge", "rps", {"actions": "link"}, "Did you mean 'links'"),
        ("hedge", "braess", {"actions": "links"}, "actions='links'"),
        ("hedge", "experts", {"field": ["rm+"]}, "leave out field"),
        ("hedge", arena.ExpertAdvice(losses=[[0, 1]]), {"rounds": 2}, "only 1 rounds"),
    ],
)
def test_an_argument_that_would_be_ignored_is_refused(policy, game, options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.evaluate(policy, game, **options)


def test_the_figure_shows_the_rewards_that_the_table_has():
    scores = arena.evaluate("minmax", "lopsided", rounds=20)
    older = Evaluation(scores.summary, {"field": scores.field.drop(columns="expected_reward")})
    for result, column in (scores, "expected_reward"), (older, "mean_reward"):
        drawn = result.figures()["mean_reward"].axes[0].lines[0].get_xdata()
        assert list(drawn) == scores.field.query("player == 'policy'")[column].tolist()
