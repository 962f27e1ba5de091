"""A learner carries on calmly from a strategy that it is handed, and can still learn."""

import numpy as np
import pytest

import arena
from arena.agent.seat import ADOPT, LEARN, START, Seat
from arena_agents import Agent, Hedge, InputError, PerAction, Rule, Setting, make_agent
from tests.agents.test_admit import call
from tests.agents.test_contract import LEARNERS
from tests.agents.test_restart import assert_restarts_afresh
from tests.support import tntp

P = np.array([0.5, 0, 0.15, 0.35])
CHOOSING = ["conditional-regret-matching", "follow-the-leader", "perturbed-leader"]  # one action at a time
BANDITS = ["exp3", "exp3-ix", "tsallis-inf"]
MIXING = sorted(set(LEARNERS) - {*CHOOSING, *BANDITS})
DECAYING = ["hedge:decay=0.5", "mwu:epsilon=0.4,decay=0.5", "optimistic-hedge:eta=2,decay=1", "ogd:eta=1,decay=0.5"]
WITH_PRIOR = [f"{name}:initial=[0,0,1,0]" for name in ("hedge", "ada-hedge", "blum-mansour", "exp3", "tsallis-inf")]
ROADS = [
    {"from": "s", "to": "t", "name": "bridge", "free_flow_time": 10, "capacity": 100},
    {"from": "s", "to": "t", "name": "ring", "free_flow_time": 15, "capacity": 300},
]
BRIDGE_CLOSED = [{"day": 20, "until": 40, "link": "bridge", "closed": True}]


class Lone:
    """An agent in a seat, called as a game calls it."""

    def __init__(self, agent, actions=4, key=0):
        self.seats = Seat(n=actions, key=key, strategy=np.zeros(actions), loss=np.zeros(actions))
        make_agent(agent).take_seats(Setting(actions, 1000), self.seats, [0])
        self.seat = self.seats[0]
        self.restart(key)

    def restart(self, key):
        self.seat.key = key
        self.seat.round = 0
        self.random = np.random.default_rng(key)
        call(self.seat, START)
        return self

    @property
    def strategy(self):
        assert not self.seat.failed
        return self.seat.strategy.copy()

    def adopt(self, p):
        self.seat.strategy[:] = p
        call(self.seat, ADOPT)
        return self

    def learn(self, loss, rounds=1):
        seat = self.seat
        seat.loss[:] = loss
        for level in self.random.random(rounds):
            seat.round += 1
            seat.action = int(np.searchsorted(seat.strategy.cumsum()[:-1], level))
            call(seat, LEARN)
        return self


@pytest.mark.parametrize("agent", [*MIXING, *BANDITS, *DECAYING, *WITH_PRIOR])
@pytest.mark.parametrize("rounds_before", [0, 30])
def test_equal_losses_leave_it_near_what_it_adopted(agent, rounds_before):
    lone = Lone(agent).learn([0.9, 0.1, 0.5, 0.3], rounds_before).adopt(P)
    np.testing.assert_array_equal(lone.strategy, P)
    np.testing.assert_allclose(lone.learn(0.0, 3).strategy, P, atol=0.015)


@pytest.mark.parametrize("name", ["optimistic-hedge", "optimistic-gradient-descent", "predictive-rm+"])
def test_an_optimist_does_not_leap_at_a_route_that_has_reopened(name):
    assert Lone(name).learn([0, 200, 0, 0]).adopt(P).learn(0.0).strategy[1] < 0.001


@pytest.mark.parametrize("name", CHOOSING)
def test_many_that_choose_one_action_each_play_it_together(name):
    lone = Lone(name)
    played = [lone.restart(key).adopt(P).learn(0.3, 2).strategy for key in range(2000)]
    np.testing.assert_allclose(np.mean(played, axis=0), P, atol=0.04)


@pytest.mark.parametrize("agent", [*MIXING, *DECAYING])
def test_its_first_step_is_small(agent):
    moved = Lone(agent).adopt(P).learn([1, 1, 1, 0]).strategy - P
    assert 0.001 < moved[3] < 0.04


@pytest.mark.parametrize("agent", [*LEARNERS, *DECAYING[:2], *WITH_PRIOR])
def test_an_action_at_zero_comes_back_once_it_is_the_best(agent):
    lone = Lone(agent).learn([0, 1, 0, 0], 300).adopt(P)
    assert lone.learn([1, 0, 1, 1], 1500 if agent.startswith(tuple(BANDITS)) else 500).strategy[1] > 0.5


@pytest.mark.parametrize("agent", [*MIXING, *BANDITS, *DECAYING, "follow-the-leader"])
def test_adopting_its_own_strategy_every_day_changes_nothing(agent):
    allowed = 0.005 if agent == "discounted-regret-matching" else 0.001  # its discounts take it past the calm step
    once, daily = (Lone(agent).adopt([0.4, 0.1, 0.2, 0.3]) for _ in range(2))
    for loss in 0.3 * np.random.default_rng(0).random((200, 4)):
        once.learn(loss)
        daily.adopt(daily.learn(loss).strategy)
        np.testing.assert_allclose(daily.strategy, once.strategy, atol=allowed)


@pytest.mark.parametrize("agent", ["ada-hedge", "anytime-hedge", "gradient-descent", "rm+", "hedge:decay=0.5"])
def test_it_keeps_the_experience_that_it_has(agent):
    young, old = Lone(agent), Lone(agent)
    for day in range(4000):
        old.learn(10.0 * (np.arange(4) % 2 == day % 2) * (old.strategy > 0.01) + 5.0 * (old.strategy > 0.3))
    steps = [lone.adopt(P).learn([1, 1, 1, 0]).strategy[3] - P[3] for lone in (young, old)]
    assert 0 < steps[1] < 0.85 * steps[0]


@pytest.mark.parametrize("name", ["follow-the-leader", "perturbed-leader"])
def test_trials_of_another_action_do_not_wipe_out_a_challenger_s_gains(name):
    lone = Lone(name, 3).adopt([1, 0, 0])
    for _ in range(400):
        lone.adopt(0.99 * lone.learn([1, 0, 1]).strategy + [0, 0, 0.01])
    assert lone.learn([1, 0, 1]).strategy[1] == 1


def test_a_given_constant_step_is_kept():
    weights = P * np.exp([-2, -2, -2, 0])
    np.testing.assert_allclose(
        Lone("hedge:eta=2").adopt(P).learn([1, 1, 1, 0]).strategy, weights / weights.sum(), atol=1e-4
    )


def test_a_best_response_plays_only_a_start():
    lone = Lone("best-response").adopt(P)
    np.testing.assert_array_equal(lone.strategy, P)
    np.testing.assert_array_equal(lone.learn([1, 1, 0, 1]).adopt(P).strategy, [0, 0, 1, 0])


@pytest.mark.parametrize("name", [*LEARNERS, "best-response"])
def test_it_adopts_the_only_action_there_is(name):
    for compiled in True, False:
        lone = Lone({"agent": name, "compiled": compiled}, 1)
        assert lone.adopt([1]).learn(0.5, 2).adopt([1]).learn(0.5).strategy == pytest.approx([1])


# On networks.


def excess_time(run):
    return run.rounds["last_total_time"].to_numpy() / run.summary["equilibrium_time"] - 1


def bridge_flows(run):
    return run.link_days.query("link == 'bridge'").set_index("round")["flow"]


@pytest.mark.parametrize("name", [*MIXING, "path-hedge", "path-hedge:eta=adaptive", "path-hedge:decay=0.5"])
def test_a_start_at_the_equilibrium_of_two_jammed_roads_stays_calm(name):
    run = arena.play(arena.RouteChoice(ROADS, demand=1500), name, 100, start="equilibrium", log="all")
    assert np.abs(excess_time(run)).max() < 0.01


@pytest.mark.parametrize("name", [*LEARNERS, "best-response", "path-hedge", "logit:theta=0.3,reconsider=0.5"])
def test_it_meets_a_start_and_a_closure_in_python_as_it_does_compiled(name):
    game = arena.RouteChoice([*ROADS, {"from": "s", "to": "t", "cost": 22}], demand=800, events=BRIDGE_CLOSED)
    compiled, interpreted = (
        bridge_flows(
            arena.play(game, {"agent": name, "compiled": how}, 50, start="equilibrium", log_links=True, seed=0)
        )
        for how in (True, False)
    )
    assert compiled[1] == pytest.approx(100 * 8**0.25, rel=1e-4) and not compiled.loc[20:40].any()
    np.testing.assert_allclose(interpreted, compiled, rtol=1e-6, atol=1e-9)


def test_path_hedge_holds_a_start_on_a_graph_with_cycles():
    rows = [("s", "t", 5, 10), ("s", "m", 1, 2), ("m", "t", 2, 4), ("m", "s", 1, 0), ("m", "u", 1, 1), ("u", "m", 1, 1)]
    links = [dict(zip(("from", "to", "cost", "slope"), row, strict=True)) for row in rows]
    game = arena.RouteChoice(links, demand=1)
    run = arena.play(game, "path-hedge", 60, start="equilibrium", log="all")
    assert np.abs(excess_time(run)).max() < 0.01


def test_a_prior_with_zeros_leaves_a_closed_road_and_learns_to_come_back():
    game = arena.RouteChoice(ROADS, demand=100, events=BRIDGE_CLOSED)
    flow = bridge_flows(arena.play(game, "hedge:initial=[1,0]", 400, log_links=True))
    assert flow[[19, 41, 400]].tolist() == pytest.approx([100, 0, 100], abs=0.1)


@pytest.mark.parametrize("agent", ["ada-hedge:initial=[1,0]", "hedge:decay=0.5", "blum-mansour", "path-hedge"])
def test_the_next_match_has_forgotten_an_adoption(agent):
    assert_restarts_afresh(arena.RouteChoice(ROADS, demand=500, events=BRIDGE_CLOSED), [agent], mode="mixed")


@pytest.mark.parametrize("name", ["hedge", "anytime-hedge", "rm+", "gradient-descent"])
def test_sioux_falls_is_calm_until_a_link_closes_and_settles_in_each_period(data, name):
    closure = {"day": 200, "until": 600, "link": "10>15", "closed": True}
    game = arena.RouteChoice(tntp(data, "SiouxFalls"), events=[closure])
    run = arena.play(game, name, 1000, start="equilibrium", log_links=True)
    days = run.link_days
    calm = (days["flow"] * days["time"]).groupby(days["round"]).sum().loc[:199]
    flow = days.query("link == '10>15'").set_index("round")["flow"]
    np.testing.assert_allclose(calm, run.periods["equilibrium_time"][0], rtol=0.002)
    np.testing.assert_allclose(run.periods["trip_time"], run.periods["equilibrium_trip_time"], rtol=0.01)
    assert not flow.loc[200:601].any() and 0 < flow[603] < flow[610] < 0.6 * flow[1000]


# Users' own agents.


class Drifting(Rule):
    """Moves a tenth of the way to the best action each day."""

    point: PerAction

    def update(self, loss, p):
        for i in range(self.n):
            self.point[i] = 0.9 * p[i] + (0.1 if i == loss.argmin() else 0.0)

    def strategy(self, p):
        for i in range(self.n):
            p[i] = self.point[i] if self.t else 1 / self.n

    def adopt(self, p):
        self.point = p


class DriftingInPython(Agent):
    def start(self, setting):
        self.point = np.full(setting.actions, 1 / setting.actions)

    def act(self):
        return self.point

    def learn(self, feedback):
        self.point = 0.9 * self.point + 0.1 * (np.arange(len(self.point)) == feedback.losses.argmin())

    def adopt(self, p):
        self.point = p


@pytest.mark.parametrize("agent", [Drifting(), Drifting(compiled=False), DriftingInPython()], ids=str)
def test_a_user_s_agent_takes_a_start_and_a_closure(agent):
    game = arena.RouteChoice(ROADS, demand=100, events=BRIDGE_CLOSED)
    flow = bridge_flows(arena.play(game, agent, 43, start="equilibrium", log_links=True))
    assert flow[[1, 19, 20, 40, 41, 42, 43]].tolist() == pytest.approx([100, 100, 0, 0, 0, 10, 19])


@pytest.mark.parametrize("base", [Drifting, DriftingInPython])
def test_a_wrong_signature_is_refused(base):
    class Wrong(base):
        def adopt(self):
            pass

    with pytest.raises(InputError, match=r"Wrong.adopt must be a method adopt\(self, p\)"):
        Wrong()


def test_a_subclass_with_another_strategy_does_not_inherit_adopt():
    class Uniform(Hedge):
        def strategy(self, p):
            p[:] = 1 / self.n

    class Wrapping(Hedge):
        def strategy(self, p):
            super().strategy(p)

    assert Wrapping().adopts_strategies()
    with pytest.raises(InputError, match="cannot take a start"):
        arena.play(arena.RouteChoice(ROADS, demand=100), Uniform(), start="equilibrium")
