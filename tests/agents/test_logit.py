"""The logit agent against its fixed point, and against its equations in NumPy."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, softmax

import arena
from arena_agents import InputError, Logit, make_agent
from tests.agents.test_adopt import BRIDGE_CLOSED, ROADS, bridge_flows
from tests.agents.test_contract import assert_same_in_python
from tests.agents.test_restart import assert_restarts_afresh
from tests.support import NOT_SQUARE, strategies, tntp

DEMAND = 500
THETA = 0.3


def times(bridge):
    return np.array([10, 15]) * (1 + 0.15 * (np.array([bridge, DEMAND - bridge]) / [100, 300]) ** 4)


def fixed_point(theta=THETA):
    return brentq(lambda flow: flow - DEMAND * expit(theta * np.diff(times(flow))[0]), 0, DEMAND, xtol=1e-12)


def play(agent, rounds, start=None, feedback="full", **options):
    game = arena.RouteChoice(ROADS, demand=DEMAND, **options)
    return arena.play(game, agent, rounds, start=start, feedback=feedback, log_links=True, seed=0)


@pytest.mark.parametrize("theta", [0.02, THETA, 1])
def test_populations_rest_at_the_fixed_point(theta):
    flow = bridge_flows(play(Logit(theta, smoothing=0.03), 1500))
    assert flow[1500] == pytest.approx(fixed_point(theta), abs=1e-6)


@pytest.mark.parametrize("feedback, reconsider", [("full", 1), ("full", 0.2), ("bandit", 1)])
def test_drivers_are_at_the_fixed_point_on_average(feedback, reconsider):
    flow = bridge_flows(play(Logit(0.1, reconsider=reconsider), 600, "equilibrium", feedback, drivers=1000))
    assert flow.loc[300:].mean() == pytest.approx(fixed_point(0.1), rel=0.01)


def test_the_path_of_two_classes_through_a_toll_is_that_of_the_equations():
    shares, values = np.array([0.7, 0.3]), np.array([[1], [2.5]])
    classes = [{"name": "most", "share": 0.7}, {"name": "hurried", "share": 0.3, "value_of_time": 2.5}]
    toll = {"day": 30, "until": 60, "link": "bridge", "toll": 6}
    run = play(Logit(THETA, smoothing=0.25, reconsider=0.4, initial=[0.2, 0.8]), 90, classes=classes, events=[toll])
    p, memory, flows = np.array([[0.2, 0.8]] * 2), None, []
    for day in range(1, 91):
        flows.append(DEMAND * shares @ p[:, 0])
        costs = times(flows[-1]) + np.array([6 if 30 <= day <= 60 else 0, 0]) / values
        memory = costs if memory is None else 0.75 * memory + 0.25 * costs
        p = 0.6 * p + 0.4 * softmax(-THETA * memory, axis=1)
    np.testing.assert_allclose(bridge_flows(run), flows, rtol=1e-9)


def test_a_large_theta_with_little_memory_oscillates():
    flow = bridge_flows(play(Logit(1, smoothing=0.9), 500)).to_numpy()[-100:]
    assert flow.min() < 1 and flow.max() > 400


def test_a_start_from_its_own_rest_stays_there_and_a_closure_leaves_no_trace():
    flow = bridge_flows(play(Logit(THETA), 400, start=play(Logit(THETA), 1000), events=BRIDGE_CLOSED))
    np.testing.assert_allclose(flow[[*range(1, 20), 400]], fixed_point(), atol=1e-6)
    assert not flow.loc[20:41].any()


def test_drivers_who_see_only_their_own_route_try_it_again_after_a_closure():
    closure = BRIDGE_CLOSED[0] | {"until": 300}
    agent = Logit(1, smoothing=0.5, reconsider=0.1)
    game = arena.RouteChoice(ROADS, demand=100, drivers=100, events=[closure])
    run = arena.play(game, agent, 4000, feedback="bandit", log_links=True, seed=0)
    assert bridge_flows(run)[4000] > 85


def test_sioux_falls_comes_back_to_the_same_rest_after_a_closure(data):
    closure = {"day": 400, "until": 600, "link": "10>15", "closed": True}
    game = arena.RouteChoice(tntp(data, "SiouxFalls"), events=[closure])
    run = arena.play(game, Logit(0.5, smoothing=0.05), 1000, log_links=True)
    flows = run.link_days.pivot(index="round", columns="link", values="flow")
    assert not flows.loc[400:601, "10>15"].any()
    np.testing.assert_allclose(flows.loc[1000], flows.loc[399], rtol=1e-6)


def test_it_remembers_only_the_costs_that_it_was_shown():
    costs = np.random.default_rng(0).uniform(10, 30, (40, 3))
    first = np.array([0.6, 0.3, 0.1])
    learner = Logit(THETA, smoothing=0.25, initial=first).learner(3, loss_range=(0, 50), seed=1)
    memory = np.full(3, np.nan)
    for cost in costs:
        taken = learner.act()
        learner.update(cost[taken])
        memory[taken] = cost[taken] if np.isnan(memory[taken]) else 0.75 * memory[taken] + 0.25 * cost[taken]
        known = ~np.isnan(memory)
        expected = first.copy()
        expected[known] = first[known].sum() * softmax(-THETA * memory[known])
        np.testing.assert_allclose(learner.strategy, expected, rtol=1e-9)
    assert known.all() and np.isnan(learner.bound)


def test_a_driver_who_does_not_reconsider_keeps_its_action():
    learner = Logit(THETA, reconsider=0.25).learner(3, loss_range=(0, 50), seed=0)
    taken = learner.act()
    learner.update([20, 5, 35])
    np.testing.assert_allclose(
        learner.strategy, 0.75 * np.eye(3)[taken] + 0.25 * softmax(-THETA * np.array([20, 5, 35]))
    )


def test_in_a_matrix_game_it_rests_at_the_quantal_response_equilibrium():
    payoff = np.array(NOT_SQUARE, float)
    run = arena.play(arena.MatrixGame(payoff=payoff), Logit(THETA), 500, mode="mixed", log="all")
    row, column = (strategies(run, seat)[-1] for seat in ("row_0", "column_0"))
    np.testing.assert_allclose(row, softmax(THETA * payoff @ column), atol=1e-9)
    np.testing.assert_allclose(column, softmax(-THETA * row @ payoff), atol=1e-9)


def test_it_starts_afresh_and_plays_in_python_as_it_does_compiled():
    agent = "logit:theta=2,smoothing=0.3,reconsider=0.5,initial=random"
    assert str(make_agent(agent)) == agent
    assert_same_in_python(agent, "braess:drivers=5", 30)
    assert_restarts_afresh("braess:drivers=5", [agent], feedback="bandit")


@pytest.mark.parametrize(
    "text, message",
    [
        ("logit", "logit needs theta, per unit of the game's cost"),
        ("logit:theta=-1", "theta must be a number above 0"),
        ("logit:theta=1,smoothing=0", "smoothing must be a number above 0 and at most 1"),
        ("logit:theta=1,smoothing=-1", "smoothing must be a number above 0 and at most 1"),
        ("logit:theta=1,reconsider=1.5", "reconsider must be a number above 0 and at most 1"),
    ],
)
def test_bad_parameters_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        make_agent(text)
