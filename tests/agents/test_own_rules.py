"""A user's rule: what it may use, and that it plays as its equation says."""

import copy
import inspect
import pickle
from typing import Literal

import joblib
import numpy as np
import pytest

import arena
from arena_agents import EXP3, REGISTRY, Agent, Floats, Hedge, InputError, PerAction, PerPair, Rule, make_agent
from tests.support import NOT_SQUARE, strategies

GAME = arena.MatrixGame(payoff=NOT_SQUARE)
both_ways = pytest.mark.parametrize("compiled", [True, False])


class MyHedge(Rule):
    eta: float = 0.1
    total: PerAction

    def update(self, loss, p):
        self.total += loss

    def strategy(self, p):
        weights = np.exp(-self.eta * (self.total - self.total.min()))
        p[:] = weights / weights.sum()


def log_of(agent, game=GAME, rounds=200, **options):
    return arena.play(game, agent, rounds, seed=0, log="all", **options)


@both_ways
@pytest.mark.parametrize("game", ["lopsided", "random:rows=40,columns=70", "braess:drivers=3", "public-goods"])
def test_ten_plain_lines_play_as_the_built_in_does(game, compiled):
    mine, theirs = (log_of(agent, game).strategies for agent in (MyHedge(0.3, compiled=compiled), Hedge(0.3)))
    np.testing.assert_allclose(mine["probability"], theirs["probability"], atol=1e-10)


@both_ways
def test_a_rule_learns_on_its_own_and_survives_a_copy(compiled, tmp_path):
    mine, theirs = MyHedge(compiled=compiled).learner(3), Hedge(0.1).learner(3)
    for losses in np.random.default_rng(0).random((6, 3)):
        joblib.dump(pickle.loads(pickle.dumps(copy.deepcopy(mine))), tmp_path / "learner")
        mine = joblib.load(tmp_path / "learner")
        mine.update(losses)
        theirs.update(losses)
    np.testing.assert_allclose(mine.strategy, theirs.strategy)
    assert np.isnan(mine.bound) and mine.regret == pytest.approx(theirs.regret)


def squashed(values, power):
    return values**power


class Everything(Rule):
    """Uses each thing that a rule may."""

    style: Literal["plain", "square"] = "plain"
    prior: Floats = (1.0, 2.0)
    step: float | None = None
    last: PerAction
    pairs: PerPair
    against: Floats
    count: int

    floor = 0.25

    def default_step(self, setting):
        return 1 / setting.horizon

    def prepare(self, setting):
        return {"against": np.ones(setting.payoff.shape[1]), "count": 5}

    def begin(self):
        self.last = 0.5

    @property
    def power(self):
        return 2.0 if self.style == "square" else 1.0

    def update(self, loss, p):
        self.count += 1
        self.against[self.opponent_action] += 1
        self.pairs[self.action, 0] += self.step * self.random()
        self.last = squashed(loss, self.power)

    def strategy(self, p):
        for i in range(self.n):
            p[i] = self.floor + self.prior[i] * self.last[i] + self.pairs[i, 0] + (i + self.against[2]) / self.count
        p /= p.sum()

    def bound(self):
        return self.t + self.least_loss


def test_every_feature_plays_the_same_compiled_and_in_python():
    runs = [log_of([Everything("square", compiled=compiled), "fixed"]) for compiled in (True, False)]
    np.testing.assert_allclose(*(strategies(run, "row_0") for run in runs), atol=1e-12)
    np.testing.assert_allclose(*(run.rounds["bound"] for run in runs))
    first = np.array([0.25 + 0.5 + 1 / 5, 0.25 + 1 + 2 / 5])
    np.testing.assert_allclose(strategies(runs[0], "row_0")[0], first / first.sum())
    for other in Everything(compiled=False), Everything("square", (2, 2)), Everything("square", step=0.5):
        assert not np.allclose(strategies(log_of([other, "fixed"]), "row_0"), strategies(runs[0], "row_0"))


def test_assignments_and_comprehensions_mean_what_they_do_in_python():
    class Fickle(MyHedge):
        def weight(self, action):
            return 1 / (1 + self.total[action])

        def update(self, loss, p):
            kept = loss
            if self.t % 3:
                kept = self.total
            self.total = kept
            self.total = self.total[::-1]
            self.total[1:][:] = self.total[:-1]
            self.total[: 1 + self.t % 2] = self.total[:1] + loss[0]

        def strategy(self, p):
            p[:] = np.array([self.weight(action) for action in range(self.n)])
            p /= p.sum()

    compiled, plain = (log_of(Fickle(compiled=way), rounds=20).strategies["probability"] for way in (True, False))
    assert plain.nunique() > 5
    np.testing.assert_allclose(compiled, plain)


def test_a_power_of_whole_numbers_is_pythons():
    class Powers(Rule):
        def strategy(self, p):
            p[0] = (self.t + 1) ** -1 / 4 + 2**-self.t / 4 + 2**self.t / (2**self.t + 1) / 4
            p[1] = 1 - p[0]

    expected = [(t + 1) ** -1 / 4 + 2**-t / 4 + 2**t / (2**t + 1) / 4 for t in range(100)]
    np.testing.assert_allclose(strategies(log_of([Powers(), "fixed"], rounds=100), "row_0")[:, 0], expected)


def test_exp_in_a_rule_is_numpys_over_the_whole_range():
    class Probe(Rule):
        given: Floats = (0.0,)
        powers: Floats

        def prepare(self, setting):
            return {"powers": np.zeros(len(self.given))}

        def strategy(self, p):
            self.powers = np.exp(1.0 * self.given)
            p[0] = np.exp(1 - self.n)

    for extra in [0.0], [-np.inf], [np.nan], [-np.nan], [709.0, 800, np.inf]:
        given = np.r_[np.linspace(-760, 699, 3000), extra]
        powers = Probe(given).learner(1)._seat.fields.powers[: len(given)]
        with np.errstate(over="ignore"):
            np.testing.assert_allclose(powers, np.exp(given), rtol=1e-13)


@both_ways
def test_state_does_not_survive_a_match_or_pass_between_seats(compiled):
    scores = arena.evaluate(MyHedge(compiled=compiled), "lopsided", field=["fixed:action=0"], mode="mixed", rounds=50)
    alone = log_of([MyHedge(), "fixed:action=0"], "lopsided", 50, mode="mixed").summary["seats"]["row_0"]
    assert scores.summary["regret"] == pytest.approx(alone["regret"])


def test_an_agent_cannot_be_changed_and_is_known_by_its_parameters():
    agent = make_agent("hedge:eta=0.5,compiled=false")
    with pytest.raises(AttributeError, match="cannot be changed"):
        agent.eta = 1
    assert agent == Hedge(0.5, compiled=False) != Hedge(0.5) and str(agent) == "hedge:eta=0.5,compiled=false"


def test_a_rule_that_reads_its_action_has_one_drawn_in_mixed_mode():
    class Bandit(Rule):
        estimates: PerAction
        feedback = "bandit"

        def update(self, loss, p):
            self.estimates[self.action] += loss[self.action] / p[self.action]

        def strategy(self, p):
            p[:] = np.exp(-0.05 * self.estimates)
            p /= p.sum()

    mine, theirs = (log_of(agent, mode="mixed").rounds for agent in (Bandit(compiled=False), EXP3(0.05)))
    np.testing.assert_allclose(mine["regret"], theirs["regret"], atol=1e-9)


@pytest.mark.parametrize("options", [{"mode": "mixed"}, {"game": "braess"}])
def test_a_rule_that_reads_the_opponent_is_refused_where_there_is_none_to_see(options):
    with pytest.raises(InputError, match="reads opponent_action"):
        log_of(Everything(), **options)


@both_ways
def test_a_rule_with_admit_plays_a_growing_set_as_the_built_in_does(compiled):
    class Growing(MyHedge):
        def admit(self, action):
            assert self.total[action] == 0
            self.total[action] = np.inf
            self.total[action] = self.total.min() + np.log(self.n) / self.eta

    agents = Growing(compiled=compiled), Hedge(0.1)
    mine, theirs = (log_of(agent, "grid:rows=6,demand=9").strategies for agent in agents)
    assert mine["label"].nunique() > 10 and mine["label"].equals(theirs["label"])
    np.testing.assert_allclose(mine["probability"], theirs["probability"], atol=1e-9)


def test_an_agent_cannot_change_the_game_through_its_setting():
    def meddler(change):
        class Meddler(Agent):
            def start(self, setting):
                change(setting)

        return Meddler()

    game = arena.load_game("rps")
    for change in lambda setting: setting.labels.reverse(), lambda setting: setting.payoff.fill(0):
        for seats in [meddler(change), "hedge"], ["hedge", meddler(change)]:
            with pytest.raises((TypeError, ValueError), match=r"cannot be changed|read-only") as caught:
                arena.play(game, seats)
            assert caught.value.__notes__ == ["meddler raised this before round 1"]
    with pytest.raises(AttributeError, match="cannot be changed"):
        game.payoff = np.ones((9, 9))
    assert game.rows == ["rock", "paper", "scissors"] and game.payoff.any()


@pytest.mark.parametrize("name", ["hedge", "mwu", "rm+"])
def test_a_built_in_is_short(name):
    assert len(inspect.getsourcelines(inspect.getmodule(REGISTRY[name]))[0]) < 40
