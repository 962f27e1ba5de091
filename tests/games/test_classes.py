"""Classes of driver, and the equilibrium that knows of them."""

import numpy as np
import pandas as pd
import pytest

import arena
from tests.support import distance

# The hurried see a toll of 3, and the thrifty one of 12.
TOLL_ROAD = arena.Network(
    [
        {"from": "s", "to": "t", "name": "motorway", "cost": 10, "slope": 0.01, "toll": 6},
        {"from": "s", "to": "t", "name": "old road", "cost": 15, "slope": 0.01},
    ],
    demand=1000,
)
CITY = arena.load_network("city:size=4,zones=5,seed=1")
TOLLED = CITY.with_links(toll=np.random.default_rng(0).uniform(0, 2, len(CITY.tail)))


def two(share):
    return [
        {"name": "hurried", "share": share, "value_of_time": 2},
        {"name": "thrifty", "share": 1 - share, "value_of_time": 0.5},
    ]


# On the motorway's flow x, the hurried are indifferent at 13 + x / 100 = 25 - x / 100, and the thrifty at 22 + x / 100.
@pytest.mark.parametrize(("share", "hurried", "thrifty"), [(0.8, 600, 0), (0.3, 300, 0), (0.1, 100, 50)])
def test_two_values_of_time_split_a_toll_road_as_solved_by_hand(share, hurried, thrifty):
    game = arena.RouteChoice(TOLL_ROAD, classes=two(share))
    run = arena.play(game, ["hedge", "rm+"], 4000)
    flow = hurried + thrifty
    times = np.array([10 + flow / 100, 25 - flow / 100])
    for result, error in (run, 0.5), (arena.wardrop(game), 1e-6):
        assert result.links.loc[0, ["flow_hurried", "flow_thrifty"]].tolist() == pytest.approx(
            [hurried, thrifty], abs=error
        )
    assert run.summary["equilibrium_time"] == pytest.approx(times @ [flow, 1000 - flow])
    assert run.summary["last_gap"] < 1e-4
    least = [min(times[0] + toll, times[1]) for toll in (3, 12)]
    assert run.classes["equilibrium_trip_cost"].tolist() == pytest.approx(least)
    assert run.classes["trip_cost"].tolist() == pytest.approx(least, abs=0.01)
    assert run.classes["toll"].tolist() == pytest.approx(
        [6 * hurried / (1000 * share), 6 * thrifty / (1000 - 1000 * share)], abs=0.01
    )
    assert run.rounds["reward"].tail(2).tolist() == pytest.approx(-run.classes["trip_cost"])


def test_at_the_equilibrium_each_class_takes_only_its_own_shortest_paths():
    classes = [{"share": 0.2, "value_of_time": 5}, {"share": 0.5}, {"share": 0.3, "value_of_time": 0.2}]
    found = arena.wardrop(arena.RouteChoice(TOLLED, classes=classes), gap=1e-11)
    trips = TOLLED.trips
    for number, each in enumerate(classes, 1):
        cost = TOLLED.time(found.flows) + TOLLED.costs.toll / each.get("value_of_time", 1)
        least = [distance(TOLLED, cost, *ends) for ends in zip(trips.origin, trips.destination, strict=True)]
        assert found.links[f"flow_class_{number}"] @ cost == pytest.approx(
            each["share"] * trips.demand @ least, rel=1e-9
        )
        own = found.routes[found.routes["class"] == f"class_{number}"]
        assert own["flow"] @ own["cost"] == pytest.approx(each["share"] * trips.demand @ least, rel=1e-9)
    assert found.flows != pytest.approx(arena.wardrop(TOLLED).flows, abs=10)


@pytest.mark.parametrize("drivers", [None, 300])
def test_classes_learn_their_own_routes_and_their_gap_counts_their_own_tolls(drivers):
    game = arena.RouteChoice(TOLLED, classes=two(0.4), drivers=drivers)
    run = arena.play(game, "hedge", 600, seed=0)
    trips = TOLLED.trips
    paid = least = 0
    for each in two(0.4):
        cost = run.links["time"].to_numpy() + TOLLED.costs.toll / each["value_of_time"]
        own = run.routes[run.routes["class"] == each["name"]].groupby(["origin", "destination"])["flow"].sum()
        paid += run.links[f"flow_{each['name']}"] @ cost
        least += sum(flow * distance(TOLLED, cost, *TOLLED.locate(ends)) for ends, flow in own.items())
    assert run.summary["last_gap"] == pytest.approx(1 - least / paid) and run.summary["last_gap"] < 0.02
    assert run.summary["last_total_time"] == pytest.approx(arena.wardrop(game).total_time, rel=0.02)
    assert run.routes["flow"].sum() == pytest.approx(trips.demand.sum())


@pytest.mark.parametrize("drivers", [20, 57, 1000])
def test_whole_drivers_are_spread_evenly_over_the_pairs(drivers):
    classes = [{"name": "few", "share": 0.15}, {"name": "many", "share": 0.6}, {"name": "some", "share": 0.25}]
    run = arena.play(arena.RouteChoice(CITY, classes=classes, drivers=drivers), "hedge", 1, seed=0)
    by_pair = run.routes.pivot_table("flow", ["origin", "destination"], "class", "sum", fill_value=0)
    plain = arena.RouteChoice(CITY, drivers=drivers).roster
    heaviest = plain.weights.max()
    shares = np.array([0.15, 0.6, 0.25])
    assert len(run.game.seats) == drivers
    assert np.abs(by_pair - np.outer(by_pair.sum(axis=1), shares)).max(axis=None) < heaviest
    assert by_pair.sum().tolist() == pytest.approx(shares * CITY.trips.demand.sum(), abs=heaviest)
    assert run.classes["share"].tolist() == pytest.approx(by_pair.sum() / CITY.trips.demand.sum())


def test_each_class_has_its_own_agent_and_feedback_and_is_saved_and_replayed(tmp_path):
    events = [{"day": 10, "until": 19, "link": "motorway", "closed": True}]
    game = arena.RouteChoice(TOLL_ROAD, classes=pd.DataFrame(two(0.3)), drivers=20, events=events)
    run = arena.play(game, ["hedge", "exp3"], 30, feedback=["full", "bandit"], seed=0, out=tmp_path / "run")
    assert {name: seat["agent"] for name, seat in run.summary["seats"].items()} == {
        "hurried": "hedge",
        "thrifty": "exp3",
    }
    assert run.periods["seat"].tolist() == ["hurried", "thrifty"] * 3
    assert arena.replay(tmp_path / "run")["same"] and arena.load_run(tmp_path / "run").game.seats == game.seats
    by_name = {"agents": {"thrifty": "exp3", "hurried": "hedge"}, "feedback": {"thrifty": "bandit", "hurried": "full"}}
    assert arena.play(game, rounds=30, seed=0, **by_name).summary == run.summary
    with pytest.raises(arena.InputError, match="agents has no entry for the class 'thrifty'"):
        arena.play(game, {"hurried": "hedge"}, 30)
    assert game.seats[5:7] == ["hurried_5", "thrifty_0"]
    with pytest.raises(arena.InputError, match="hedge needs full feedback, and its seat gets bandit"):
        arena.play(game, ["exp3", "hedge"], 30, feedback=["full", "bandit"])
    with pytest.raises(arena.InputError, match="one for each class in the order hurried, thrifty; 3 were given"):
        arena.play(game, ["hedge"] * 3, 30)
    with pytest.raises(arena.InputError, match="each class of network takes its own agent"):
        arena.tournament([game], ["hedge", "rm+"])


def test_a_scenario_sweeps_one_share_and_another_class_takes_the_rest(write):
    path = write(
        "s.toml",
        'agents = { few = "hedge", many = "rm+" }\nrounds = 9\n[sweep]\nshare = [0.1, 0.4]\n[game]\nname = "pigou"\n'
        'classes = [{ name = "many", share = "rest" }, { name = "few", share = "{share}" }]\n',
    )
    swept = arena.run_scenario(path)
    assert [list(map(len, game.classes.values())) for game in swept.games] == [[90, 10], [60, 40]]
    assert swept.runs[["seat", "agent"]].to_numpy().tolist() == [["many", "rm+"], ["few", "hedge"]] * 2


def test_a_class_is_labelled_by_its_own_routes():
    run = arena.play(arena.RouteChoice(TOLLED, classes=two(0.4)), "hedge", 200)
    last = run.strategies[run.strategies["round"] == 200].set_index(["seat", "label"])["probability"]
    routes = run.routes.set_index(["class", "route"])["flow"].reindex(last.index, fill_value=0)
    assert (routes / routes.groupby("seat").transform("sum")).tolist() == pytest.approx(last.tolist())


def test_the_optimums_tolls_are_in_the_classes_money_or_else_are_refused():
    alike = [{"share": 0.5, "value_of_time": 4}] * 2
    best = arena.wardrop(arena.RouteChoice(TOLL_ROAD, classes=alike), objective="system")
    tolled = arena.RouteChoice(TOLL_ROAD.with_links(toll=best.tolls), classes=alike)
    assert arena.wardrop(tolled).total_time == pytest.approx(best.total_time)
    with pytest.raises(arena.InputError, match="where all drivers have one value of time"):
        _ = arena.wardrop(arena.RouteChoice(TOLL_ROAD, classes=two(0.3)), objective="system").tolls


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"name": "b", "share": 0.6}, "the classes' shares must sum to 1, not 0.9: a 0.3, b 0.6"),
        ({"name": "a", "share": 0.7}, "class 2: an earlier class is also called 'a'"),
        ({"name": "b"}, "class 2: it has no share"),
        ({"share": 70}, "class 2: share must be a number"),
        ({"share": 0.7, "value_of_time": 0}, "class 2: value_of_time must be a number"),
        ({"share": 0.7, "value_of_tim": 2}, "class 2: unknown key 'value_of_tim'. Did you mean 'value_of_time'"),
        ({"share": 0.7, "agent": "hedge"}, "class 2: agent belongs to the match; give agents there"),
    ],
)
def test_a_bad_class_is_refused_by_its_place(second, message):
    with pytest.raises(arena.InputError, match=f"^{message}"):
        arena.RouteChoice(TOLL_ROAD, classes=[{"name": "a", "share": 0.3}, second])


def test_a_class_that_would_have_no_driver_is_refused():
    with pytest.raises(arena.InputError, match=r"class hurried's share of 0\.01 is less than one of 10 drivers"):
        arena.RouteChoice(TOLL_ROAD, classes=two(0.01), drivers=10)
