import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import arena
from arena_agents import Agent, Fixed
from tests.support import distance, random_links, tntp

TWO_ROADS = [{"from": "s", "to": "t", "slope": 1}] * 2


def test_braess_paradox_emerges_from_learners():
    runs = [arena.play(f"braess:shortcut={shortcut}", "mwu", 5000, seed=0) for shortcut in (True, False)]
    assert [run.summary["trip_time"] for run in runs] == pytest.approx([2, 1.5], abs=0.03)
    average = runs[0].rounds["regret"] / runs[0].rounds["round"]
    assert (
        average.iloc[-1] < 0.01 < 0.1 < average.iloc[5] and (runs[0].rounds["regret"] <= runs[0].rounds["bound"]).all()
    )


def test_pigou_costs_four_thirds_and_a_toll_cures_it():
    free, tolled = (arena.play(f"pigou:toll={toll},drivers=none", "rm+", 2000).summary for toll in (0, 0.5))
    assert free["price_of_anarchy"] == pytest.approx(4 / 3) and free["trip_time"] == pytest.approx(1, abs=0.01)
    assert tolled["price_of_anarchy"] == pytest.approx(1) and tolled["trip_time"] == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("drivers", [None, 50])
def test_answering_yesterday_swings_for_ever(drivers):
    log = arena.play(arena.RouteChoice(TWO_ROADS, drivers=drivers), "best-response:to=last", 1000).rounds
    np.testing.assert_allclose(log[["last_total_time", "last_gap"]], 1)
    assert log["gap"].iloc[-1] < 1e-9


def test_a_lone_population_answers_yesterday_and_not_its_own_plan():
    ahead, late = (
        arena.play("grid:demand=9", agent, 50).rounds for agent in ("best-response", "best-response:to=last")
    )
    assert ahead.equals(late)


def test_a_driver_counts_its_own_weight_on_the_other_route():
    run = arena.play(
        arena.RouteChoice(TWO_ROADS, drivers=4), [Fixed(0), Fixed(0), Fixed(0), Fixed(1)], 10, by_seat=True
    )
    seats = run.summary["seats"].values()
    assert [seat["mean_reward"] for seat in seats] == [-0.75, -0.75, -0.75, -0.25]
    assert [seat["regret"] for seat in seats] == [2.5, 2.5, 2.5, 0]


def test_one_best_responder_sees_the_others_strategies():
    run = arena.play(arena.RouteChoice(TWO_ROADS, drivers=3), [Fixed(sequence=[0, 1])] * 2 + ["best-response"], 10)
    assert run.summary["seats"]["best-response"]["mean_reward"] == pytest.approx(-1 / 3)


def tangled(seed):
    random = np.random.default_rng(seed)
    ends, count = random_links(random, 9, 20)
    links = pd.DataFrame(
        {
            **ends,
            "free_flow_time": random.integers(0, 4, count),
            "capacity": random.uniform(0.3, 1, count),
            "power": random.choice([1, 2.5, 4], count),
        }
    )
    return arena.Network(links, {(0, 5): 2.0, (0, 7): 0.5, (3, 1): 1.5, (4, 4): 9}, zones=[8] * (seed % 2))


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_each_drivers_regret_is_against_every_path_of_the_network(seed):
    network = tangled(seed)
    game = arena.RouteChoice(network, drivers=7, routes=2)
    run = arena.play(game, ["hedge", "fixed"], 40, seed=0, log="all", by_seat=True)
    routes = dict(zip(run.routes["route"], run.routes["links"], strict=True))
    taken = run.rounds.merge(run.strategies, on=["round", "seat", "action"])
    used = np.array([np.bincount(routes[label], minlength=len(network.tail)) for label in taken["label"]]).reshape(
        40, 7, -1
    )
    ends = [(network.tail[routes[label][0]], network.head[routes[label][-1]]) for label in taken["label"][:7]]
    demand = dict(
        zip(zip(network.trips.origin, network.trips.destination, strict=True), network.trips.demand, strict=True)
    )
    weights = np.array([demand[pair] / ends.count(pair) for pair in ends])
    flows = np.einsum("tdl,d->tl", used, weights)
    for driver, seat in enumerate(run.summary["seats"].values()):
        costs = np.array(
            [network.time(flow + weights[driver] * (1 - own)) for flow, own in zip(flows, used[:, driver], strict=True)]
        )
        paid = (costs * used[:, driver]).sum()
        assert seat["mean_reward"] * 40 == pytest.approx(-paid)
        assert seat["realised_regret"] == pytest.approx(
            paid - distance(network, costs.sum(axis=0), *ends[driver]), abs=1e-7
        )


@pytest.mark.parametrize(
    "game",
    ["braess", "braess:drivers=none", "city:size=5,zones=6,demand=3", "city:size=5,zones=6,demand=3,drivers=200"],
)
@pytest.mark.parametrize("rounds", [1, 2, 150])
def test_flows_add_up_and_gaps_match_their_definition(game, rounds):
    run = arena.play(game, "hedge", rounds, seed=0, averaging="linear")
    network, trips = run.game.network, run.game.network.trips
    for column, gap in ("flow", "last_gap"), ("average_flow", "gap"):
        flows = run.links[column].to_numpy()
        summed = sum(
            np.bincount(links, minlength=len(flows)) * flow
            for links, flow in zip(run.routes["links"], run.routes[column], strict=True)
        )
        np.testing.assert_allclose(flows, summed, atol=1e-8)
        assert sorted(run.routes.groupby(["origin", "destination"])[column].sum()) == pytest.approx(
            sorted(trips.demand)
        )
        costs = network.time(flows)
        least = sum(amount * distance(network, costs, o, d) for o, d, amount in zip(*trips[:3], strict=True))
        assert run.summary[gap] == pytest.approx(1 - least / (flows @ costs), abs=1e-12)


def test_a_populations_regret_counts_routes_that_it_never_listed():
    network = arena.load_network("grid:rows=5,demand=6")
    run = arena.play(arena.RouteChoice(network, routes=1), "hedge", 20)
    flows = run.links["flow"].to_numpy()
    assert run.summary["seats"]["pairs"]["regret"] == pytest.approx(
        20 * (flows @ network.time(flows) / 6 - distance(network, network.time(flows), 0, 24))
    )


def test_a_full_route_set_makes_room_for_better_routes():
    run = arena.play("grid:rows=8,demand=50,two_way=true", "hedge", 6000)
    held = run.strategies.groupby("round").size()
    assert held.iloc[0] == 1 and held.max() == 128 < len(run.routes) and run.summary["last_gap"] < 0.02


def late_regret(game, agents):
    """Each agent's regret in the second half of a match, as a share of what it paid then."""
    log = arena.play(game, agents, 4000, seed=0, log=2000).rounds
    sums = log.assign(paid=-log["mean_reward"] * log["round"]).pivot(index="round", columns="seat").diff().iloc[-1]
    return sums["regret"] / sums["paid"]


def test_any_mix_of_agents_shares_the_road():
    class Slowest(Agent):
        def start(self, setting):
            self.choice = setting.actions - 1

        def act(self):
            return self.choice

    agents = ["mwu", "best-response", Fixed(0), Fixed(1), Slowest(), "rm+", "path-hedge", "perturbed-leader"]
    for game in "grid:drivers=64,demand=3", "city:size=4,zones=5,demand=3":
        shares = late_regret(game, agents)
        assert len(shares) == 8 and max(shares["mwu"], shares["path-hedge"]) < 0.03 and shares["best-response"] > 0.1


def test_learners_keep_learning_among_drivers_who_swing():
    shares = late_regret("city:size=5,zones=6,demand=2,drivers=300", ["hedge", "best-response", "rm+"])
    assert shares["hedge"] < 0.02 and shares["rm+"] < 0.05 and shares["best-response"] > 0.5


@pytest.mark.parametrize("learner", ["fixed-share", "optimistic-hedge"])
def test_a_large_default_step_does_not_swing_for_ever_on_a_jammed_network(learner):
    log = arena.play("city:size=4,zones=4,demand=4", learner, 1000, seed=0).rounds
    assert log["last_gap"].iloc[-20:].mean() < 0.1


@pytest.mark.parametrize("learner", ["hedge", "mwu", "anytime-hedge"])
def test_regret_a_day_falls_with_the_horizon_on_steep_links(learner):
    roads = [
        {"from": "s", "to": "t", "time": time, "capacity": cars, "power": 8} for time, cars in ((10, 1000), (15, 500))
    ]
    game = arena.RouteChoice(roads, demand=3000)
    daily = [arena.play(game, learner, days).rounds["regret"].iloc[-1] / days for days in (100, 300, 1000, 3000)]
    assert daily == sorted(daily, reverse=True) and daily[2] < 100


def test_a_driver_with_a_fixed_list_does_not_hold_back_the_others_of_its_pair():
    run = arena.play("grid:rows=6,drivers=40,demand=8", [Fixed(1)] + ["rm+"] * 39, 2000, seed=0)
    held = run.strategies[run.strategies["round"] == 2000].groupby("seat").size()
    assert held["rm+"] > held["fixed:action=1"] > 8 and run.summary["gap"] < 0.04


@pytest.mark.parametrize("ceiling", [2.5, 0.5])
def test_a_ceiling_sets_the_scale_and_the_bound_holds_past_it(ceiling):
    log = arena.play(f"braess:ceiling={ceiling}", "hedge:eta=0.1", 2000, seed=0).rounds
    assert (log["regret"] <= log["bound"]).all()
    assert (log["bound"].iloc[-1] == pytest.approx(ceiling * (np.log(3) / 0.1 + 0.1 * 2000 / 8))) == (ceiling == 2.5)


def test_a_bound_is_logged_for_the_seats_that_list_every_route():
    roads = [{"from": "s", "to": "t", "slope": 1}] * 2 + [{"from": "u", "to": "t", "slope": 1}] * 20
    seats = arena.play(arena.RouteChoice(roads, trips={("s", "t"): 1, ("u", "t"): 1}), "hedge", 9, by_seat=True)
    assert [seat["bound"] is not None for seat in seats.summary["seats"].values()] == [True, False]


def test_drivers_in_mixed_mode_pay_their_expected_times():
    roads = [{"from": "s", "to": "t", "free_flow_time": 10, "capacity": 2}] * 2
    run = arena.play(arena.RouteChoice(roads, demand=10, drivers=10), "fixed", 3, mode="mixed")
    expected = binom(9, 0.5).expect(lambda others: 10 * (1 + 0.15 * ((others + 1) / 2) ** 4))
    assert -run.summary["seats"]["drivers"]["mean_reward"] == pytest.approx(expected)
    assert run.summary["trip_time"] == pytest.approx(expected)


@pytest.mark.parametrize("power", [1, 2, 7, 20])
def test_expected_times_agree_with_listing_every_draw(power):
    ends = [("s", "a"), ("a", "t"), ("a", "t"), ("s", "t"), ("u", "a"), ("u", "s")]
    random = np.random.default_rng(power)
    roads = [{"from": u, "to": v, "polynomial": random.random(power + 1), "toll": 1} for u, v in ends]
    network = arena.Network(roads, {("s", "t"): 1.5, ("u", "t"): 0.8})
    mixes = [random.dirichlet(np.ones(routes)) for routes in (3, 3, 5)]
    run = arena.play(arena.RouteChoice(network, drivers=3), list(map(Fixed, mixes)), 1, mode="mixed", by_seat=True)
    links = dict(zip(run.routes["route"], run.routes["links"], strict=True))
    routes = [
        np.array([np.bincount(links[label], minlength=6) for label in own["label"]])
        for _, own in run.strategies.groupby("seat")
    ]
    costs, total_time = [np.zeros(len(mix)) for mix in mixes], 0
    for draw in itertools.product(*(range(len(mix)) for mix in mixes)):
        chance = np.prod([mix[at] for mix, at in zip(mixes, draw, strict=True)])
        flow = np.array([0.75, 0.75, 0.8]) @ [own[at] for own, at in zip(routes, draw, strict=True)]
        total_time += chance * network.total_time(flow)
        for driver, at in enumerate(draw):
            costs[driver][at] += chance / mixes[driver][at] * routes[driver][at] @ (network.time(flow) + 1)
    for seat, cost, mix in zip(run.summary["seats"].values(), costs, mixes, strict=True):
        assert (seat["mean_reward"], seat["best_mean_reward"]) == pytest.approx((-cost @ mix, -cost.min()))
    assert run.summary["last_total_time"] == pytest.approx(total_time)


def test_mixed_mode_refuses_drivers_whose_expected_times_are_not_known():
    with pytest.raises(arena.InputError, match=r"has the power 2\.5; use sampled mode"):
        arena.play(arena.RouteChoice(tangled(0), drivers=7), "hedge", 5, mode="mixed")


def test_the_summary_sets_like_beside_like():
    summary = arena.play("braess:demand=0.8,drivers=none", "rm+", 2000).summary
    keys = list(summary)
    means, totals = keys[keys.index("trip_time") :][:3], keys[keys.index("last_total_time") :][:3]
    assert [summary[key] for key in means] == pytest.approx([1.6, 1.6, 1.375], abs=1e-3)
    assert [summary[key] for key in totals] == pytest.approx([1.28, 1.28, 1.1], abs=1e-3)


def test_drivers_learn_from_their_own_trips_alone():
    game = arena.RouteChoice([{"from": "s", "to": "t", "slope": slope} for slope in (1, 4)], drivers=100)
    run = arena.play(game, "tsallis-inf", 5000, seed=0, feedback="bandit")
    assert run.links["average_flow"].tolist() == pytest.approx([0.8, 0.2], abs=0.04)


def test_no_demand_is_dropped():
    assert arena.play(arena.RouteChoice(tangled(0)), "hedge", 5).summary["internal_demand"] == 9
    with pytest.raises(arena.InputError, match="2 drivers cannot serve 3 pairs"):
        arena.RouteChoice(tangled(0), drivers=2)


@pytest.mark.parametrize("name", ["SiouxFalls", "Anaheim"])
@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_populations_settle_on_real_networks_with_default_parameters(data, name, factor):
    game = arena.RouteChoice(tntp(data, name).scaled(factor))
    for agent, gap, day in ("hedge", 1e-3, 1000), ("mwu", 1e-3, 2000), ("ada-hedge", 1e-4, 200 if factor < 2 else 400):
        log = arena.play(game, agent, 2000, log=10).rounds.set_index("round")
        assert log["last_gap"][day] <= gap and log["regret"][2000] / 2000 < log["regret"][200] / 200
