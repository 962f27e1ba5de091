"""Events in route choice: what they do to a day, to the ledger, and to every kind of seat."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import arena
from arena_agents import Agent, Hedge
from tests.support import tntp

# At equilibrium the bridge carries 60 of the 100 trips, and a trip takes 16.
ROADS = arena.Network(
    [
        {"from": "s", "to": "t", "name": "bridge", "cost": 10, "slope": 0.1},
        {"from": "s", "to": "a", "name": "ring", "cost": 9, "slope": 0.1},
        {"from": "a", "to": "t", "name": "exit", "cost": 3},
    ],
    demand=100,
)
SHUT = {"day": 100, "until": 300, "link": "bridge", "closed": True}
CITY = arena.load_network("city:size=4,zones=5,seed=1")


def by_day(run, column="flow"):
    return run.link_days.pivot(index="round", columns="link", values=column)


def busiest(network):
    return network.link_names[np.argmax(arena.wardrop(network).flows)]


def all_paths(network, origin, destination):
    import networkx

    graph = networkx.MultiDiGraph()
    graph.add_edges_from(zip(network.tail, network.head, range(len(network.tail)), strict=True))
    return [[link for *_, link in path] for path in networkx.all_simple_edge_paths(graph, origin, destination)]


class Stubborn(Agent):
    """It always means to take its first route."""

    def act(self):
        return 0


class PythonHedge(Agent):
    def start(self, setting):
        self.total = np.zeros(setting.actions)

    def act(self):
        return softmax(-0.3 * self.total)

    def learn(self, feedback):
        self.total += feedback.losses


class Reinforcer(PythonHedge):
    """It learns only of the route that it drew."""

    def learn(self, feedback):
        self.total[feedback.action] += feedback.losses[feedback.action]


def test_tolls_capacities_and_demand_change_the_day_as_a_numpy_loop_has_it():
    links = [
        {"from": "s", "to": "t", "name": "old", "free_flow_time": 10, "capacity": 60, "toll": 1},
        {"from": "s", "to": "t", "name": "new", "free_flow_time": 13, "capacity": 90, "b": 0.5, "power": 2},
    ]
    events = [
        {"day": 5, "until": 30, "link": "old", "toll": 4},
        {"day": 10, "until": 14, "toll": {"old": 0, "new": 2}},  # within the first, which is then back
        {"day": 20, "link": "new", "capacity": 45},
        {"day": 25, "until": 25, "demand": 1.5},
    ]
    game = arena.RouteChoice(arena.Network(links, demand=100), events=events, ceiling=100)
    run = arena.play(game, Hedge(eta=3.0), 40, log_links=True)

    total = np.zeros(2)
    for day, (flows, times) in enumerate(zip(by_day(run).to_numpy(), by_day(run, "time").to_numpy(), strict=True), 1):
        toll = [0, 2] if 10 <= day <= 14 else [4, 0] if 5 <= day <= 30 else [1, 0]
        old, new = softmax(-3 * total) * (150 if day == 25 else 100)
        time = np.array([10 * (1 + 0.15 * (old / 60) ** 4), 13 * (1 + 0.5 * (new / (45 if day >= 20 else 90)) ** 2)])
        assert flows == pytest.approx([new, old]) and times == pytest.approx(time[::-1])
        total += (time + toll) / 100
    assert run.periods["first_day"].tolist() == [1, 5, 10, 15, 20, 25, 26, 31]


@pytest.mark.parametrize("drivers", [None, 25])
def test_regret_and_gaps_are_taken_within_each_period_against_every_open_path(drivers):
    closed, tolled = (CITY.link_names[link] for link in np.argsort(-arena.wardrop(CITY).flows)[:2])
    events = [{"day": 12, "until": 29, "link": closed, "closed": True}, {"day": 20, "link": tolled, "toll": 0.7}]
    game = arena.RouteChoice(CITY, events=events, drivers=drivers)
    run = arena.play(game, "hedge", 40, seed=3, log_links=True)
    flows, times = (by_day(run, column)[CITY.link_names].to_numpy() for column in ("flow", "time"))
    demand = CITY.trips.demand
    paths = [all_paths(CITY, *ends) for ends in zip(CITY.trips.origin, CITY.trips.destination, strict=True)]

    def least(cost):
        return demand @ [min(cost[path].sum() for path in own) for own in paths]

    periods = [(1, 11), (12, 19), (20, 29), (30, 40)]
    assert list(zip(run.periods["first_day"], run.periods["last_day"], strict=True)) == periods
    for (first, last), row in zip(periods, run.periods.itertuples(), strict=True):
        network = game.network_on(first)
        flow = flows[first - 1 : last]
        cost = times[first - 1 : last] + network.costs.toll
        paid = np.where(flow > 0, cost, 0) * flow
        mean_cost = network.time(flow.mean(axis=0)) + network.costs.toll
        mean_paid = flow.mean(axis=0) @ np.where(flow.any(axis=0), mean_cost, 0)
        assert row.gap == pytest.approx(1 - least(mean_cost) / mean_paid)
        assert row.last_gap == pytest.approx(1 - least(cost[-1]) / paid[-1].sum())
        assert -row.mean_reward == pytest.approx(paid.sum() / demand.sum() / len(flow))
        assert row.equilibrium_time == pytest.approx(arena.wardrop(game, day=last).total_time, rel=1e-4)
        assert row.regret == run.rounds.set_index("round")["regret"][last]
        if not drivers:  # a driver's own weight counts on a path that it did not take
            assert row.regret == pytest.approx((paid.sum() - least(cost.sum(axis=0))) / demand.sum())
    final = run.rounds.iloc[-1]
    assert final["total_regret"] == pytest.approx(run.periods["regret"].sum())
    assert final["mean_reward"] == pytest.approx(run.rounds["reward"].mean())
    assert final["best_mean_reward"] - final["mean_reward"] == pytest.approx(run.periods["realised_regret"].sum() / 40)
    assert run.rounds["period"].tolist() == [1] * 11 + [2] * 8 + [3] * 10 + [4] * 11


def test_a_drivers_regret_in_a_period_counts_its_own_weight_and_the_toll():
    events = [{"day": 6, "link": "ring", "toll": 3}, {"day": 11, "link": "bridge", "closed": True}]
    game = arena.RouteChoice(ROADS, drivers=1, events=events, routes=1)
    with pytest.raises(arena.InputError, match=r"routes=1 lists only .* on day 11 all of them are closed"):
        arena.play(game, "hedge", 15)
    with pytest.warns(UserWarning, match="out of reach"):
        run = arena.play(
            arena.RouteChoice(ROADS, drivers=1, events=[events[0] | {"link": "bridge"}], routes=1), "hedge", 15
        )
    # Alone, it pays 20 on the bridge and would pay 22 on the ring; with the toll, 23 against 22.
    assert run.periods["regret"].tolist() == pytest.approx([0, 10])


def test_when_demand_grows_a_driver_weighs_more_on_the_routes_that_it_did_not_take():
    game = arena.RouteChoice(ROADS, drivers=1, events=[{"day": 3, "demand": 2}])
    # On the ring it pays 22 and then 32, and the bridge would have cost it 20 and then 30.
    assert arena.play(game, "fixed:action=1", 5).periods["regret"].tolist() == pytest.approx([4, 6])


@pytest.mark.parametrize("count", [3, 20], ids=["a fixed list", "a growing set"])
def test_a_learner_soon_tries_a_route_again_that_a_long_toll_had_ruled_out(count):
    lanes = [{"from": "s", "to": "t", "name": f"lane {k}", "cost": 1 + k / 5} for k in range(count)]
    game = arena.RouteChoice(lanes, events=[{"day": 5, "until": 700, "link": "lane 0", "toll": 5}])
    flow = by_day(arena.play(game, "hedge", log_links=True))["lane 0"]
    assert flow[701] < 1e-6 and flow[702] == pytest.approx(0.01, abs=0.001) and flow[900] > 0.9


SEATS = {
    "populations": ({}, "hedge", {}),
    "drivers": ({"drivers": 30}, ["rm+", "mwu"], {}),
    "undrawn drivers": ({"drivers": 30}, "hedge", {"mode": "mixed"}),
    "bandits": ({"drivers": 30}, "exp3", {"feedback": "bandit"}),
    "noisy drivers": ({"drivers": 30}, "hedge", {"noise": 0.5}),
    "one who looks ahead": ({"drivers": 30}, ["best-response"] + ["hedge"] * 29, {}),
    "fixed agents": ({}, ["fixed", "fixed:action=0"], {}),
    "Python agents": ({"drivers": 30}, [Stubborn(), PythonHedge()], {}),
    "populations on links": ({}, "path-hedge", {}),
    "drivers on links": ({"drivers": 30}, "path-hedge", {"feedback": "links"}),
    "with comparators": ({}, "hedge", {"swap": True, "switches": 1}),
}


@pytest.mark.filterwarnings("ignore:the best path")
@pytest.mark.parametrize("kind", SEATS)
def test_no_seat_drives_on_a_closed_link_and_every_trip_is_still_made(kind):
    rules, agents, options = SEATS[kind]
    closed = busiest(CITY)
    events = [{"day": 1, "until": 3, "link": closed, "closed": True}, {"day": 10, "link": closed, "closed": True}]
    run = arena.play(arena.RouteChoice(CITY, events=events, **rules), agents, 25, seed=1, log_links=True, **options)
    flows = by_day(run)
    assert (flows[closed].drop(range(4, 10)) == 0).all()
    assert np.isinf(by_day(run, "time")[closed]).tolist() == [True] * 3 + [False] * 6 + [True] * 16
    nodes = len(CITY.nodes)
    trips = CITY.trips
    wanted = np.bincount(trips.origin, trips.demand, nodes) - np.bincount(trips.destination, trips.demand, nodes)
    for flow in flows[CITY.link_names].to_numpy():
        assert np.bincount(CITY.tail, flow, nodes) - np.bincount(CITY.head, flow, nodes) == pytest.approx(
            wanted, abs=1e-6
        )
    assert np.isfinite(run.rounds[["regret", "gap", "last_gap", "total_time", "reward"]]).all(axis=None)


def test_on_links_a_closure_keeps_the_proportions_of_the_open_paths():
    ends = [("s", "a"), ("s", "b"), ("a", "b"), ("a", "t"), ("b", "t"), ("s", "t")]
    network = arena.Network([{"from": u, "to": v, "cost": 1} for u, v in ends])
    game = arena.RouteChoice(network, events=[{"day": 1, "link": "a>t", "closed": True}])
    flows = by_day(arena.play(game, "path-hedge", 1, log_links=True)).loc[1]
    assert flows[network.link_names].tolist() == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0, 2 / 3, 1 / 3], abs=1e-3)


@pytest.mark.parametrize("agent", ["hedge", "ada-hedge", "rm+", "path-hedge", PythonHedge()], ids=str)
def test_drivers_leave_a_closed_road_at_once_and_return_only_by_learning(agent):
    run = arena.play(arena.RouteChoice(ROADS, events=[SHUT]), agent, 1000, log_links=True)
    bridge = by_day(run)["bridge"]
    assert bridge[99] > 55 and bridge[1000] == pytest.approx(60, abs=0.5)
    assert (bridge.loc[100:300] == 0).all() and bridge[301] < 0.1 and bridge[303] < 10


def test_a_closed_action_keeps_its_meaning_and_is_logged_as_unplayed():
    run = arena.play(arena.RouteChoice(ROADS, events=[SHUT]), "hedge", 400)
    labels = run.strategies.groupby("action")["label"].unique()
    assert labels.map(list).tolist() == [["s>t"], ["s>a>t"]]
    closed_days = run.strategies[run.strategies["round"].between(100, 300)]
    assert closed_days.groupby("label")["probability"].max().to_dict() == {"s>a>t": 1, "s>t": 0}
    assert run.rounds["bound"].iloc[99:].isna().all()
    assert run.rounds["bound"].iloc[:99].notna().all()


@pytest.mark.parametrize("agent", ["hedge", "rm+", "path-hedge", "logit:theta=2"])
def test_nobody_is_back_on_the_first_day_even_after_a_closure_of_one_day(agent):
    run = arena.play(arena.RouteChoice(ROADS, events=[SHUT | {"until": 100}]), agent, 1000, log_links=True)
    bridge = by_day(run)["bridge"]
    undisturbed = arena.play(ROADS, agent, 1000).links["flow"][0]
    assert bridge[101] < 0.1 and bridge[1000] == pytest.approx(undisturbed, abs=0.01)


def test_an_agent_that_does_not_learn_stays_on_its_detour():
    run = arena.play(arena.RouteChoice(ROADS, events=[SHUT]), "fixed:action=0", 400, log_links=True)
    assert by_day(run)["bridge"].tolist() == [100] * 99 + [0] * 301


def test_a_bandit_that_draws_a_closed_route_learns_so_and_pays_for_its_detour():
    seen = []

    class Watcher(Stubborn):
        feedback = "bandit"

        def learn(self, feedback):
            seen.append((feedback.action, np.isnan(feedback.losses).tolist(), feedback.losses[0]))

    game = arena.RouteChoice(ROADS, drivers=1, events=[{"day": 2, "link": "bridge", "closed": True}])
    run = arena.play(game, Watcher(), 2, feedback="bandit")
    assert seen == [(0, [False, True], pytest.approx(10 / 16, abs=0.01)), (0, [False, True], 1)]
    assert run.rounds[["action", "reward"]].to_numpy().tolist() == [[0, -20], [1, -22]]


def test_a_list_that_a_closure_would_empty_gets_open_routes_and_no_other_list_changes():
    fast = [{"from": "s", "to": "m", "name": "gate", "cost": 1}]
    fast += [{"from": "m", "to": "t", "name": f"lane {k}", "cost": 1 + k / 100} for k in range(20)]
    network = arena.Network([*fast, {"from": "s", "to": "t", "name": "track", "cost": 9}])
    shut = {"day": 5, "link": "gate", "closed": True}
    run = arena.play(arena.RouteChoice(network, events=[shut]), PythonHedge(), 8, log_links=True)
    assert by_day(run)["track"].loc[5:].tolist() == [1] * 4
    simulation = arena.Simulation(network, PythonHedge(), 8)
    simulation.step(4)
    with pytest.raises(arena.InputError, match="would close every listed route from 's' to 't'"):
        simulation.change(link="gate", closed=True)
    simulation.step(4)
    assert simulation.run.rounds.equals(arena.play(network, PythonHedge(), 8).rounds)


@pytest.mark.parametrize("agent", ["hedge", PythonHedge()], ids=str)
@pytest.mark.filterwarnings("ignore:the best path")
def test_no_day_depends_on_a_later_event(agent):
    events = [{"day": 21, "link": busiest(CITY), "closed": True}, {"day": 25, "demand": 3}]
    plain, changed = (
        arena.play(arena.RouteChoice(CITY, drivers=40, events=own), agent, 30, seed=2, log_links=True)
        for own in (None, events)
    )
    assert by_day(plain).loc[:20].equals(by_day(changed).loc[:20])
    assert not by_day(plain).loc[21].equals(by_day(changed).loc[21])


def test_events_are_saved_and_replayed(tmp_path):
    events = [SHUT | {"day": 5, "until": 9}, {"day": 7, "toll": {"ring": 2, "exit": 0.5}}, {"day": 12, "demand": 1.2}]
    game = arena.RouteChoice(ROADS, drivers=10, events=events)
    run = arena.play(game, "hedge", 20, seed=0, log_links=True, out=tmp_path / "run")
    saved = arena.load_run(tmp_path / "run")
    assert arena.replay(saved)["same"]
    assert saved.game.events.equals(game.events) and saved.periods.equals(run.periods)
    assert game.events["link"].tolist() == ["bridge", "ring", "exit", pd.NA]
    assert saved.link_days.equals(arena.play(game, "hedge", 20, seed=0, log_links=True).link_days)
    days = saved.link_days
    days.loc[days["round"] == 20, "time"] += 1  # beside the infinite times of the closed days
    assert arena.replay(saved)["column"] == "link_days.time"


def test_sweeps_tournaments_and_environments_meet_the_same_events():
    game = arena.RouteChoice(ROADS, drivers=6, events=[SHUT | {"day": 5, "until": 12}, {"day": 16, "demand": 2}])
    runs = [arena.play(game, ["hedge", "exp3"], 20, seed=seed) for seed in range(3)]
    swept = arena.sweep(game, ["hedge", "exp3"], 20, seed=range(3)).runs
    for column in "regret", "total_regret", "mean_reward":
        assert swept[column].tolist() == [seat[column] for run in runs for seat in run.summary["seats"].values()]

    agents = ["hedge", Reinforcer()]
    stepped = arena.play(arena.parallel_env(game, max_cycles=20), agents, seed=1)
    pd.testing.assert_frame_equal(stepped.rounds, arena.play(game, agents, 20, seed=1).rounds, check_exact=True)

    # By hand, a trip at the equilibrium takes 16 for 7 days, 22 for 8, and 21 for 5.
    matches = arena.tournament([game], ["hedge", "rm+"], rounds=20, repeats=1, seed=0).matches
    par = (7 * 16 + 8 * 22 + 5 * 21) / 20
    assert matches["row_score"].tolist() == pytest.approx((matches["row_reward"] / par + 1).tolist(), abs=1e-4)


def test_an_environment_diverts_a_closed_action_and_begins_each_episode_afresh():
    game = arena.RouteChoice(ROADS, drivers=1, events=[SHUT | {"day": 2, "until": 2}, {"day": 4, "demand": 2}])
    for actions, action in ("listed", 0), ("links", [0.0, 1.0, 1.0]):
        env = arena.record(arena.parallel_env(game, max_cycles=4, actions=actions))
        for _ in range(2):
            env.reset(seed=0)
            steps = [env.step({"driver_0": action}) for _ in range(4)]
            assert [step[1]["driver_0"] for step in steps] == [-20, -22, -20, -30]
            assert all(env.observation_space("driver_0").contains(step[0]["driver_0"]) for step in steps)


def test_sioux_falls_settles_in_each_period_of_a_closure(data):
    network = tntp(data, "SiouxFalls")
    game = arena.RouteChoice(network, events=[{"day": 200, "until": 600, "link": "10>15", "closed": True}])
    run = arena.play(game, "ada-hedge", start="equilibrium", log_links=True)
    flow = by_day(run)["10>15"]
    assert (flow.loc[200:601] == 0).all() and flow[199] > 23_000 and flow[1000] > 23_000
    without = arena.Network(network.link_table().query("link != '10>15'"), network.trip_table())
    trips = [arena.wardrop(each).total_time / 360_600 for each in (network, without, network)]
    assert run.periods["trip_time"].tolist() == pytest.approx(trips, rel=0.01)
    assert run.rounds["last_total_time"].iloc[:199].tolist() == pytest.approx([7_480_225] * 199, rel=0.01)


def test_marginal_cost_tolls_in_mid_run_bring_sioux_falls_to_its_optimum(data):
    network = tntp(data, "SiouxFalls")
    best = arena.wardrop(network, objective="system")
    game = arena.RouteChoice(network, events=[{"day": 500, "toll": best.tolls}])
    before, after = arena.play(game, "hedge").periods["last_total_time"]
    assert before > 1.03 * best.total_time and after == pytest.approx(best.total_time, rel=0.002)
