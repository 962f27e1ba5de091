import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena.agent.registry import make_agents
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena_agents import Agent, BestResponse, Fixed, InputError
from tests.support import NOT_SQUARE, duality_gap, strategies

AGENTS = st.sampled_from(["hedge", "mwu", "rm+", "best-response", "follow-the-leader", "fixed", "ada-hedge", "exp3"])
GAME = arena.MatrixGame(payoff=NOT_SQUARE)


@st.composite
def payoffs(draw):
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = draw(st.integers(1, 11)), draw(st.integers(1, 11))
    return random.normal(draw(st.sampled_from([0, -40])), draw(st.sampled_from([1e-3, 1, 500])), shape)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(payoffs(), AGENTS, AGENTS, st.sampled_from(["sampled", "mixed"]))
def test_log_agrees_with_the_definitions(payoff, row, column, mode):
    run = arena.play(arena.MatrixGame(payoff=payoff), [row, column], 60, seed=1, mode=mode, log="all")
    x, y, t = strategies(run, "row_0"), strategies(run, "column_0"), np.arange(1, 61)
    first, second, tolerance = run.rounds.iloc[::2], run.rounds.iloc[1::2], 1e-10 * np.abs(payoff).max()
    drawn = (
        (np.eye(len(payoff))[first["action"]], np.eye(len(payoff.T))[second["action"]]) if mode == "sampled" else (x, y)
    )
    for log, p, own, gains in (first, x, drawn[0], drawn[1] @ payoff.T), (second, y, drawn[1], -drawn[0] @ payoff):
        best = gains.cumsum(axis=0).max(axis=1)
        np.testing.assert_allclose(log["reward"], (own * gains).sum(axis=1), atol=tolerance)
        np.testing.assert_allclose(log["regret"], best - (p * gains).sum(axis=1).cumsum(), atol=tolerance)
        np.testing.assert_allclose(log["realised_regret"], best - log["reward"].cumsum(), atol=tolerance)
        assert not (log["regret"] > log["bound"] + tolerance).any()
    averages = x.cumsum(axis=0) / t[:, None], y.cumsum(axis=0) / t[:, None]
    np.testing.assert_allclose(strategies(run, "row_0", "average"), averages[0], atol=1e-12)
    for name, pairs in ("gap", averages), ("last_gap", (x, y)):
        np.testing.assert_allclose(
            first[name], [duality_gap(payoff, *pair) for pair in zip(*pairs, strict=True)], atol=tolerance
        )
    if mode == "mixed":
        np.testing.assert_allclose(
            first["gap"], (first["regret"].to_numpy() + second["regret"].to_numpy()) / t, atol=tolerance
        )


@pytest.mark.parametrize("game", ["lopsided", "braess", "city:size=4,zones=5,demand=3", "grid:traffic=rush", "experts"])
def test_results_do_not_depend_on_chunks_logs_or_earlier_matches(game):
    game = arena.load_game(game)
    match, finals = Match(game, make_agents("ada-hedge"), MatchOptions(300)), []
    for stops, logged in ([300], [300]), ([1, 2, 77, 299, 300], [300]), ([300], range(1, 301)):
        match.log_at(np.array(logged))
        match.restart(5)
        for stop in stops:
            match.play(stop)
        finals.append(match.logged()[-1:].view(float).copy())
    np.testing.assert_array_equal(finals[0], finals[1])
    np.testing.assert_array_equal(finals[0], finals[2])


@pytest.mark.parametrize(
    "game, agent, mode", [("rps", "pattern-hedge", "sampled"), ("random:rows=5,columns=9", "hedge", "mixed")]
)
def test_results_do_not_depend_on_where_memory_lies(game, agent, mode):
    random, litter, results = np.random.default_rng(0), [], set()
    for _ in range(60):
        litter = [array for array in litter if random.random() < 0.7] + list(map(np.zeros, random.integers(1, 24, 20)))
        results.add(arena.play(game, agent, 100, seed=0, mode=mode).rounds["regret"].to_numpy().tobytes())
    assert len(results) == 1


def test_draws_follow_the_strategy_and_seats_draw_apart():
    log = (
        arena.play("rps", Fixed([0.2, 0.0, 0.8]), 40_000, seed=0, log="all").rounds["action"].to_numpy().reshape(-1, 2)
    )
    np.testing.assert_allclose(np.bincount(log.ravel()) / log.size, [0.2, 0, 0.8], atol=0.01)
    assert abs(np.corrcoef(log.T)[0, 1]) < 0.02


def test_noise_replaces_that_share_of_the_actions():
    log = arena.play("rps", Fixed("paper"), 30_000, seed=0, noise=0.3, log="all").rounds
    np.testing.assert_allclose(np.bincount(log["action"]) / len(log), [0.1, 0.8, 0.1], atol=0.01)


def test_alternation_and_weighted_averages_match_numpy():
    payoff, regrets, sums = np.array(NOT_SQUARE, float), [np.zeros(2), np.zeros(3)], [0, 0]
    x, y = np.ones(2) / 2, np.ones(3) / 3
    for t in range(1, 201):
        regrets[0] = np.maximum(regrets[0] + payoff @ y - x @ payoff @ y, 0)
        x = regrets[0] / regrets[0].sum()
        sums = [sums[0] + t * t * x, sums[1] + t * t * y]
        regrets[1] = np.maximum(regrets[1] - x @ payoff + x @ payoff @ y, 0)
        y = regrets[1] / regrets[1].sum()
    summary = arena.play(GAME, "rm+", 200, mode="mixed", alternate=True, averaging="quadratic").summary
    for seat, total in zip(summary["seats"].values(), sums, strict=True):
        np.testing.assert_allclose(seat["average"], total / total.sum(), atol=1e-9)
    assert summary["gap"] < arena.play(GAME, "rm+", 200, mode="mixed").summary["gap"] / 5


def test_swap_and_tracking_regret_match_brute_force():
    import itertools

    losses = np.random.default_rng(0).random((7, 3)) * 10
    run = arena.play(arena.ExpertAdvice(losses=losses), "hedge:eta=2", swap=True, switches=2, log="all")
    p, seat = strategies(run, "learner_0"), run.summary["seats"]["learner_0"]
    swapped = min((p * losses[:, list(swap)]).sum() for swap in itertools.product(range(3), repeat=3))
    sequences = [s for s in itertools.product(range(3), repeat=7) if np.count_nonzero(np.diff(s)) <= 2]
    assert seat["swap_regret"] == pytest.approx((p * losses).sum() - swapped)
    assert seat["tracking_regret"] == pytest.approx(
        (p * losses).sum() - min(losses[range(7), s].sum() for s in sequences)
    )


class Coin(Agent):
    def start(self, setting):
        self.random = np.random.default_rng(setting.seed)

    def act(self):
        return self.random.integers(2)


def test_best_response_answers_the_strategy_and_never_the_draw():
    def reward(first, second=BestResponse()):  # noqa: B008
        return arena.play("matching-pennies", [first, second], 4000, seed=0).summary["seats"]["column_0"]["mean_reward"]

    assert reward(Fixed(sequence=[0, 1])) == 1 and reward(Fixed(sequence=[0, 1]), BestResponse(to="last")) == -1
    assert reward(Fixed([0.8, 0.2])) == pytest.approx(0.6, abs=0.05)
    assert abs(reward(Coin())) < 0.06 and abs(reward("perturbed-leader")) < 0.06
    both, late = (arena.play(GAME, agent, 50, seed=0).rounds for agent in ("best-response", "best-response:to=last"))
    assert both.equals(late)


def test_bandit_feedback_hides_the_other_losses_and_the_opponent():
    class Spy(Coin):
        feedback = "bandit"

        def learn(self, feedback):
            assert np.isnan(feedback.losses).tolist() == [at != feedback.action for at in range(2)]
            assert feedback.opponent_action == -1

    run = arena.play(GAME, [Spy(), "hedge"], 100, seed=0, feedback=["bandit", "full"])
    assert np.isfinite(run.rounds["regret"]).all()


@pytest.mark.parametrize(
    "game, agents, options, message",
    [
        ("rps", "hedge", {"feedback": "bandit"}, "hedge needs full feedback"),
        ("rps", "weighted-majority", {}, "discrete opinions"),
        ("rps", "path-hedge", {}, "graph's paths"),
        ("flow", "hedge", {}, "needs listed actions"),
        ("braess", "minmax", {}, "matrix games only"),
        ("rps", Fixed(3), {}, "from 0 to 2"),
        ("rps", Fixed("papr"), {}, "Did you mean 'paper'"),
        ("lopsided", Fixed([0.5, 0.5]), {}, "2 probabilities for 3 actions"),
        ("rps", ["mwu"] * 3, {}, "2 seats"),
        ("rps", Fixed, {}, r"add \(\)"),
        ("rps", "mwu", {"rounds": 0}, "rounds must be"),
        ("rps", "mwu", {"rounds": 2.5}, "rounds must be"),
        ("rps", "mwu", {"seed": -1}, "seed must be"),
        ("rps", "mwu", {"mode": "mix"}, "Did you mean 'mixed'"),
        ("rps", "mwu", {"feedback": "links"}, "has no 'links' feedback"),
        ("rps", "mwu", {"log": "some"}, "log must be"),
        ("rps", "mwu", {"log": "all", "rounds": 10**9}, "give out="),
        ("rps", "mwu", {"noise": 0.1, "mode": "mixed"}, "use sampled mode"),
        ("braess", "mwu", {"alternate": True}, "for matrix games"),
        ("city", "path-hedge", {"swap": True}, "need a list of actions"),
    ],
)
def test_a_misfit_is_refused_before_round_one(game, agents, options, message):
    with pytest.raises(InputError, match=message):
        arena.play(game, agents, **options)


@pytest.mark.parametrize("answer", [5, -1, [0.5, 0.6], [1.5, -0.5], [np.nan, 1], "rock", None, [1, 0, 0], 0.5])
def test_an_invalid_answer_names_the_agent(answer):
    class Wrong(Agent):
        def act(self):
            return answer

    with pytest.raises(InputError, match="wrong returned"):
        arena.play(GAME, [Wrong(), "hedge"], 10)


@pytest.mark.parametrize("when", [3, 10])
def test_a_python_agents_exception_comes_through(when):
    class Fragile(Coin):
        rounds = 0

        def learn(self, feedback):
            self.rounds += 1
            if self.rounds == when:
                raise ZeroDivisionError("mine")

    with pytest.raises(ZeroDivisionError, match="mine"):
        arena.play(GAME, Fragile(), 10)


def test_a_python_hedge_plays_as_the_compiled_one():
    class Mine(Agent):
        def start(self, setting):
            self.totals = np.zeros(setting.actions)

        def act(self):
            weights = np.exp(-0.05 * (self.totals - self.totals.min()))
            return weights / weights.sum()

        def learn(self, feedback):
            self.totals += feedback.losses

    agent = Mine()
    mine, theirs = (arena.play(GAME, player, 300, seed=2).rounds for player in (agent, "hedge:eta=0.05"))
    assert (mine["action"] == theirs["action"]).all() and not hasattr(agent, "totals")
    np.testing.assert_allclose(mine["regret"], theirs["regret"], atol=1e-9)
