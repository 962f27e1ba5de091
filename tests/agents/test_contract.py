"""What every registered agent must do."""

import numpy as np
import pandas as pd
import pytest

import arena
from arena.agent.registry import describe
from arena_agents import REGISTRY, Agent, Rule, make_agent
from tests.support import NOT_SQUARE, strategies

BUILT_IN = sorted(
    name
    for name, agent in REGISTRY.items()
    if agent.__module__.startswith("arena_agents") and issubclass(agent, Rule) and name != "logit"  # it needs a theta
)
ON_MATRICES = sorted(set(BUILT_IN) - {"path-hedge", "weighted-majority"})
ALONE = sorted(set(ON_MATRICES) - {"minmax", "pattern-hedge"})
LEARNERS = sorted(set(ALONE) - {"fixed", "best-response"})
NO_BOUND = ["conditional-regret-matching"]  # its theorem is about self-play
SURE = [name for name in LEARNERS if not REGISTRY[name].bound_is_expected and name not in NO_BOUND]
ON_AVERAGE = [name for name in LEARNERS if REGISTRY[name].bound_is_expected]

ADVERSARIES = {
    "uniform": lambda random, p, t: random.random(len(p)),
    "coins": lambda random, p, t: 1.0 * (random.random(len(p)) < 0.5 - 0.2 * (np.arange(len(p)) == 1)),
    "hit the favourite": lambda random, p, t: 1.0 * (np.arange(len(p)) == p.argmax()),
    "spare the least": lambda random, p, t: 1.0 * (np.arange(len(p)) != p.argmin()),
    "above the mean": lambda random, p, t: 1.0 * (p >= 1 / len(p)),
    "switching": lambda random, p, t: 1.0 * (np.arange(len(p)) != t // 70 % len(p)),
    "alternating": lambda random, p, t: 1.0 * (np.arange(len(p)) % 2 == t % 2),
}


def home(name, constant=False, actions=3):
    """A game that the agent can play, with that many actions for the first seat."""
    if name == "path-hedge":
        days = np.ones((300, actions)) if constant else np.random.default_rng(0).random((300, actions))
        return arena.RouteChoice([{"from": "s", "to": "t"}] * actions, traffic=days)
    if name == "weighted-majority":
        opinions = np.zeros((300, actions)) if constant else np.random.default_rng(0).integers(2, size=(300, actions))
        return arena.ExpertAdvice(opinions=opinions, outcomes=np.ones(300))
    return arena.MatrixGame(payoff=np.full((actions, 2), 7.3) if constant else np.array(NOT_SQUARE).T[:actions])


@pytest.mark.parametrize("name", BUILT_IN)
def test_plays_distributions_repeatably_and_keeps_no_state(name):
    agent, game = make_agent(name), home(name)
    first, second = (arena.play(game, agent, 300, seed=0, log="all") for _ in range(2))
    fresh = arena.play(game, [make_agent(name) for _ in game.seats], 300, seed=0, log="all")
    for other in second, fresh:
        assert first.rounds.equals(other.rounds) and first.strategies.equals(other.strategies)
    played = strategies(first, game.seats[0])
    assert played.min() >= 0
    np.testing.assert_allclose(played.sum(axis=1), 1, atol=1e-9)


@pytest.mark.parametrize("name", BUILT_IN)
def test_plays_in_python_as_it_does_compiled(name):
    assert_same_in_python(name, home(name), 40)


@pytest.mark.parametrize("name", LEARNERS)
def test_plays_in_python_as_it_does_compiled_where_routes_grow_and_losses_pass_one(name):
    assert_same_in_python(name, "grid:demand=2,ceiling=5", 70)


def assert_same_in_python(agent, game, rounds):
    compiled = arena.play(game, agent, rounds, seed=0, log="all")
    interpreted = arena.play(game, describe(make_agent(agent)) | {"compiled": False}, rounds, seed=0, log="all")
    for table in "rounds", "strategies":
        ours, theirs = (run.tables[table].drop(columns="seat") for run in (interpreted, compiled))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("shape", [{"constant": True}, {"actions": 1}])
def test_has_no_regret_without_a_choice_to_make(name, shape):
    run = arena.play(home(name, **shape), name, 50, seed=0)
    own = run.rounds[run.rounds["seat"] == run.rounds["seat"][0]]
    np.testing.assert_allclose(own["regret"], 0, atol=1e-9)
    assert not (own["bound"] < 0).any() and np.isfinite(run.strategies["probability"]).all()


@pytest.mark.parametrize("name", SURE)
@pytest.mark.parametrize("actions, rounds", [(2, 5), (2, 400), (7, 40), (30, 400)])
def test_regret_stays_within_the_bound(name, actions, rounds):
    for adversary in ADVERSARIES.values():
        learner, random = make_agent(name).learner(actions, rounds, seed=0), np.random.default_rng(1)
        paid, totals = 0.0, np.zeros(actions)
        for t in range(rounds):
            losses = adversary(random, learner.strategy, t)
            paid, totals = paid + learner.strategy @ losses, totals + losses
            learner.update(losses)
            assert paid - totals.min() <= learner.bound + 1e-9
        assert learner.regret == pytest.approx(paid - totals.min(), abs=1e-9)


@pytest.mark.parametrize("name", ON_AVERAGE)
@pytest.mark.parametrize(
    "game",
    ["experts:edge=0.3", "experts:adversary=switching", "experts:adversary=majority", "experts:adversary=leader"],
)
def test_mean_regret_stays_within_the_expected_bound(name, game):
    feedback = REGISTRY[name].feedback
    seats = [
        arena.play(game, name, 5000, seed=seed, feedback=feedback, log=5000).summary["seats"]["learner_0"]
        for seed in range(20)
    ]
    assert seats[0]["bound"] is None
    assert np.mean([seat["regret"] for seat in seats]) <= seats[0]["expected_bound"] < 1000


@pytest.mark.parametrize("name", [*SURE, "pattern-hedge"])
@pytest.mark.parametrize("opponent", ["best-response", "pattern-hedge", "fixed:sequence=[0,0,1,2]"])
def test_bound_holds_in_every_round_of_a_match(name, opponent):
    log = arena.play(arena.MatrixGame(payoff=NOT_SQUARE), [name, opponent], 2000, seed=0, log="all").rounds.iloc[::2]
    assert (log["regret"] <= log["bound"] + 1e-9).all()


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(
    "payoff, row, column", [(NOT_SQUARE, [0.5, 0.5], [1 / 6, 0, 5 / 6]), ([[4, 1], [1, 2]], [0.25, 0.75], [0.25, 0.75])]
)
def test_average_self_play_finds_the_equilibrium(name, payoff, row, column):
    summary = arena.play(arena.MatrixGame(payoff=payoff), name, 1_000_000, seed=0, mode="mixed").summary
    np.testing.assert_allclose(summary["seats"]["row_0"]["average"], row, atol=0.03)
    np.testing.assert_allclose(summary["seats"]["column_0"]["average"], column, atol=0.03)
    assert summary["seats"]["row_0"]["mean_reward"] == pytest.approx(row @ np.array(payoff) @ column, abs=0.03)


@pytest.mark.parametrize("name", BUILT_IN)
def test_text_form_builds_the_same_agent(name):
    assert str(make_agent(name)) == name and isinstance(make_agent(name.upper().replace("-", "_")), Agent)


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "follow-the-leader"])  # its drivers move as one
@pytest.mark.parametrize(
    "game",
    ["city:size=4,zones=4,demand=2", "city:size=4,zones=4,demand=2,drivers=300", "grid:rows=5,traffic=noise,routes=70"],
)
def test_learners_play_every_route_game(name, game):
    log = arena.play(game, name, 3000, seed=0).rounds
    average = (log["regret"] / log["round"]).to_numpy()
    assert average[-1] < 0.8 * average[:30].max()
