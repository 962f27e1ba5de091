"""Each rule takes a new action, and gives up an old one for it, as a few lines of NumPy do."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import softmax

import arena
from arena.agent.seat import ADMIT, LEARN, START, Seat
from arena.core.compiled import invoke, kernel
from arena.core.compiled.draws import derive, uniform
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.engine.requests import replace_action
from arena.engine.state import SeatState
from arena_agents import Hedge, Setting, make_agent
from tests.agents.test_contract import BUILT_IN
from tests.agents.test_rules import project

FIRST = 2
ROOM = 4  # the n of a default step
T = 40
KEY = 7
LOG_ROOM = np.log(ROOM)
ODDS = np.sqrt(2 * LOG_ROOM / T)
ARRIVALS = {5: 2, 10: 3, 16: 0, 22: 1, 28: 2, 34: 3}  # after a round, the slot; the last four replace an action


def placed(values, slot, value):
    values = np.append(values, 0.0) if slot == len(values) else values.copy()
    values[slot] = value
    return values


def behind_the_leader(totals, slot, handicap):
    return placed(totals, slot, placed(totals, slot, np.inf).min() + handicap)


def proportional(values):
    values = np.maximum(values, 0)
    return values / values.sum() if values.sum() else np.full(len(values), 1 / len(values))


class Reference:
    """The test keeps `n` and `t`. By default, a newcomer's total is level with the leader's."""

    n = FIRST
    t = 0

    def __init__(self, **parameters):
        self.totals = np.zeros(FIRST)
        vars(self).update(parameters)

    def learn(self, loss, p, action):
        self.totals = self.totals + loss

    def admit(self, slot, best_today):
        self.totals = behind_the_leader(self.totals, slot, self.handicap())

    def handicap(self):
        return 0


class Exponential(Reference):
    """A newcomer has 1/n of the leader's weight."""

    def strategy(self):
        return softmax(-self.eta * self.totals)

    def handicap(self):
        return np.log(self.n) / self.eta


class Anytime(Exponential):
    @property
    def eta(self):
        return 2 * np.sqrt(np.log(self.n) / (self.t + 1))


class Linear(Exponential):
    eta = 1

    def learn(self, loss, p, action):
        self.totals = self.totals - np.log(1 - self.epsilon * loss)


class Optimistic(Exponential):
    last = np.zeros(FIRST)

    def learn(self, loss, p, action):
        self.totals = self.totals + 2 * loss - self.last
        self.last = loss

    def admit(self, slot, best_today):
        super().admit(slot, best_today)
        self.last = placed(self.last, slot, 0)


class Bandit(Exponential):
    gamma = 0

    def learn(self, loss, p, action):
        self.totals[action] += loss[action] / (p[action] + self.gamma)


class Tsallis(Bandit):
    handicap = Reference.handicap

    def strategy(self):
        behind = self.totals - self.totals.min()
        z = brentq(lambda z: ((self.t + 1) / (behind + z) ** 2).sum() - 1, 1e-3, 1e3)
        return (self.t + 1) / (behind + z) ** 2


class Adaptive(Reference):
    gaps = 0

    def strategy(self):
        return softmax(-np.log(self.n) / self.gaps * self.totals if self.gaps else self.totals)

    def learn(self, loss, p, action):
        super().learn(loss, p, action)
        if not self.gaps:
            self.gaps = p @ loss - loss.min()
        else:
            eta = np.log(self.n) / self.gaps
            self.gaps += p @ loss + np.log(p @ np.exp(-eta * loss)) / eta


class Leader(Reference):
    def strategy(self):
        return np.eye(self.n)[self.totals.argmin()]


class Perturbed(Reference):
    def strategy(self):
        with np.errstate(over="ignore"):
            noise = -np.log([uniform(derive(KEY, self.t), action) for action in range(self.n)])
        return np.eye(self.n)[(self.totals - noise / self.eta).argmin()]


class Responder(Leader):
    def learn(self, loss, p, action):
        self.totals = loss

    def admit(self, slot, best_today):
        self.totals = placed(self.totals, slot, -np.inf if best_today else np.inf)


class OnTheFirst(Reference):
    def strategy(self):
        return np.eye(self.n)[0]


class Matching(Reference):
    regrets = last = np.zeros(FIRST)

    def strategy(self):
        return proportional(self.regrets + self.optimism * self.last)

    def learn(self, loss, p, action):
        self.last = p @ loss - loss
        self.regrets = np.maximum(self.regrets + self.last, self.floor)

    def admit(self, slot, best_today):
        self.regrets = placed(self.regrets, slot, 0)
        self.last = placed(self.last, slot, 0)


class Discounting(Matching):
    def learn(self, loss, p, action):
        super().learn(loss, p, action)
        self.regrets *= np.where(self.regrets > 0, 1 / (1 + self.t**-1.5), 1 / 2)


class Conditional(Reference):
    regrets = np.zeros((FIRST, FIRST))

    def strategy(self):
        if not self.t:
            return np.full(FIRST, 1 / FIRST)
        moves = np.maximum(self.regrets[self.action], 0) / (self.t * self.mu)
        moves /= max(moves.sum(), 1)
        return placed(moves, self.action, max(1 - moves.sum(), 0))

    def learn(self, loss, p, action):
        self.regrets = self.regrets + np.outer(np.eye(self.n)[action], loss[action] - loss)
        self.action = action

    def admit(self, slot, best_today):
        self.regrets = np.pad(self.regrets, (0, self.n - len(self.regrets)))
        self.regrets[slot] = self.regrets[:, slot] = 0


class Descent(Reference):
    p = np.full(FIRST, 1 / FIRST)

    def strategy(self):
        return self.p

    def learn(self, loss, p, action):
        self.p = project(p - 2 / np.sqrt(self.n * self.t) * loss)

    def admit(self, slot, best_today):
        self.p = proportional(placed(self.p, slot, 0))


class OptimisticDescent(Descent):
    eta = np.sqrt(2 / (ROOM * T))
    last = np.zeros(FIRST)

    def strategy(self):
        return project(self.p - self.eta * self.last)

    def learn(self, loss, p, action):
        self.p = project(self.p - self.eta * loss)
        self.last = loss

    def admit(self, slot, best_today):
        super().admit(slot, best_today)
        self.last = placed(self.last, slot, 0)


class Sharing(Descent):
    share = 5 / (T - 1)
    eta = np.sqrt(8 * (6 * LOG_ROOM - 5 * np.log(share) - (T - 6) * np.log(1 - share)) / T)

    def learn(self, loss, p, action):
        self.p = (1 - self.share) * proportional(p * np.exp(-self.eta * loss)) + self.share / self.n

    def admit(self, slot, best_today):
        self.p = proportional(placed(self.p, slot, placed(self.p, slot, 0).max() / self.n))


class Swapping(Exponential):
    """Each copy of Hedge admits the newcomer, whose own copy starts afresh."""

    def strategy(self):
        return np.linalg.matrix_power(softmax(-self.eta * self.totals, axis=1), 4096)[0]

    def learn(self, loss, p, action):
        self.totals = self.totals + np.outer(p, loss)

    def admit(self, slot, best_today):
        copies = [behind_the_leader(totals, slot, self.handicap()) for totals in self.totals]
        self.totals = np.array([*copies[:slot], np.zeros(self.n), *copies[slot + 1 :]])


REFERENCES = {
    "ada-hedge": Adaptive,
    "anytime-hedge": Anytime,
    "best-response": Responder,
    "blum-mansour": lambda: Swapping(eta=np.sqrt(8 * ROOM * LOG_ROOM / T), totals=np.zeros((FIRST, FIRST))),
    "conditional-regret-matching:mu=0.1": lambda: Conditional(mu=0.1),
    "discounted-regret-matching": lambda: Discounting(floor=-np.inf, optimism=0),
    "exp3": lambda: Bandit(eta=ODDS / np.sqrt(ROOM)),
    "exp3-ix": lambda: Bandit(eta=ODDS / np.sqrt(ROOM), gamma=ODDS / np.sqrt(ROOM) / 2),
    "fixed:action=0": OnTheFirst,
    "fixed-share": Sharing,
    "follow-the-leader": Leader,
    "gradient-descent": Descent,
    "hedge": lambda: Exponential(eta=2 * ODDS),
    "mwu": lambda: Linear(epsilon=np.sqrt(LOG_ROOM / T)),
    "optimistic-gradient-descent": OptimisticDescent,
    "optimistic-hedge": lambda: Optimistic(eta=ODDS),
    "perturbed-leader": lambda: Perturbed(eta=np.sqrt((1 + LOG_ROOM) / T)),
    "predictive-rm+": lambda: Matching(floor=0, optimism=1),
    "randomized-weighted-majority": lambda: Linear(epsilon=ODDS / (1 + ODDS)),
    "regret-matching": lambda: Matching(floor=-np.inf, optimism=0),
    "rm+": lambda: Matching(floor=0, optimism=0),
    "tsallis-inf": Tsallis,
    "weighted-majority": lambda: Linear(epsilon=0.5),
}


def test_every_agent_that_admits_actions_has_a_reference():
    referenced = {make_agent(text).name for text in REFERENCES} - {"fixed"}
    assert {name for name in BUILT_IN if make_agent(name).admits_actions()} == referenced


def call(seat, request):
    invoke(seat.kernel, request, seat, seat.fields)


@pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "python"])
@pytest.mark.parametrize("name", REFERENCES)
def test_admits_and_replaces_actions(name, compiled):
    seats = Seat(n=ROOM, key=KEY, strategy=np.zeros(ROOM), loss=np.zeros(ROOM))
    make_agent({"agent": name, "compiled": compiled}).take_seats(Setting(ROOM, T), seats, [0])
    seat = seats[0]
    seat.n = FIRST
    call(seat, START)
    reference = REFERENCES[name]()
    random = np.random.default_rng(0)
    for now in range(1, T + 1):
        p = reference.strategy()
        assert not seat.failed
        np.testing.assert_allclose(seat.strategy, p, atol=1e-8, err_msg=f"in round {now}")
        seat.round = reference.t = now
        seat.action = random.choice(seat.n, p=p)
        seat.loss[:] = loss = random.random(seat.n)
        call(seat, LEARN)
        reference.learn(loss, p, seat.action)
        if now in ARRIVALS:
            seat.newcomer = slot = ARRIVALS[now]
            seat.n = reference.n = max(seat.n, slot + 1)
            seat.best_today = best_today = slot % 2 == 1
            call(seat, ADMIT)
            reference.admit(slot, best_today)


@kernel
def replace(seat: SeatState, slot: int) -> None:
    """Ask for it as a game's kernel does."""
    replace_action(seat, slot, 0.0, False)


def test_a_newcomer_inherits_nothing_in_the_ledger():
    match = Match(arena.load_game("grid:demand=10"), [Hedge()], MatchOptions(T, "mixed"))
    match.restart(0)
    match.play(T)
    before = {name: match.vector(name, 0).copy() for name in ("total", "average")}
    replace(match.seats, 1)
    for name, values in before.items():
        assert values[1] > 0
        np.testing.assert_array_equal(match.vector(name, 0), placed(values, 1, 0))
