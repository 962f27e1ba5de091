import pickle

import numpy as np
import pandas as pd
import pytest

import arena
from tests.support import ROOT, tntp

LINKS = [
    {"from": "s", "to": 1, "name": "bpr", "free_flow_time": 3.1, "capacity": 7, "b": 0.3, "power": 2.5, "toll": 0.7},
    {"from": "s", "to": 1, "name": "flat", "free_flow_time": 9, "capacity": 4, "b": 0, "power": 3},
    {"from": "s", "to": 1, "name": "wide", "free_flow_time": 8, "capacity": np.inf, "b": 0.5, "power": 2},
    {"from": "s", "to": 1, "name": "step", "free_flow_time": 7, "capacity": 2, "b": 0.1, "power": 0},
    {"from": 1, "to": "t", "cost": 2, "slope": 1 / 3, "length": 40},
    {"from": 1, "to": "t", "polynomial": [1, 0.1, 0, 0.02]},
    {"from": "s", "to": "t", "cost": 15},
    {"from": "s", "to": "t", "name": "shut", "free_flow_time": 1, "capacity": 5, "closed": True},
    {"from": "s", "to": "t", "name": "endless", "cost": np.inf, "slope": 2},
    {"from": "s", "to": "z", "cost": 0.1},
    {"from": "z", "to": "t", "cost": 0.1},
]
TRIPS = {("s", "t"): 19, (1, "t"): 2, ("z", "t"): 1}
PIPES = [{"from": "s", "to": "a", "capacity": 3}, {"from": "a", "to": "t", "capacity": 2}]
PIPES += [{"from": "s", "to": "t", "capacity": 1.5}]


def build(links=LINKS):
    return arena.Network(links, TRIPS, zones=["z"], name="mixed")


def edited(at, **changes):
    return build([link | changes if place == at else link for place, link in enumerate(LINKS)])


def assert_same(ours, theirs):
    assert ours.link_names == theirs.link_names
    for field, values in ours.costs._asdict().items():
        np.testing.assert_array_equal(values, getattr(theirs.costs, field), err_msg=field)
    assert set(map(str, ours.zones)) == set(map(str, theirs.zones))
    assert set(map(tuple, ours.trip_table().to_numpy())) == set(map(tuple, theirs.trip_table().to_numpy()))


@pytest.mark.parametrize(
    "at, changes",
    [
        (0, {"free_flow_time": 5}),
        (0, {"free_flow_time": np.inf}),
        (0, {"capacity": 11, "toll": 2}),
        (0, {"capacity": np.inf}),
        (0, {"b": 0, "power": 1}),
        (0, {"name": "bridge", "length": 3}),
        (0, {"closed": True}),
        (1, {"b": 0.2}),
        (2, {"capacity": 6}),
        (3, {"power": 2}),
        (3, {"free_flow_time": 2}),
        (4, {"cost": 0, "length": 5}),
        (4, {"slope": 3}),
        (5, {"polynomial": [2, 0, 0, 0, 1]}),
        (5, {"closed": True}),
        (6, {"slope": 0.5}),
        (7, {"closed": False}),
        (7, {"capacity": 9}),
        (8, {"cost": 4}),
    ],
    ids=str,
)
def test_a_change_gives_the_network_of_the_edited_input(at, changes):
    network = build()
    assert_same(network.with_links(network.link_names[at], **changes), edited(at, **changes))
    assert_same(network, build())


def test_times_after_changes_by_hand():
    def time(at, **changes):
        network = build()
        return network.with_links(network.link_names[at], **changes).time(np.full(len(LINKS), 14))[at]

    assert time(0, VDF_fftt1=2, beta=2) == time(0, travel_time=2, power=2) == pytest.approx(2 * (1 + 0.3 * 4))
    assert time(7, closed=False) == pytest.approx(1 + 0.15 * 2.8**4)
    assert time(5, cost=4) == pytest.approx(4 + 1.4 + 0.02 * 14**3)
    assert time(6, weight=3) == time(6, time=pd.Timedelta(minutes=3)) == 3
    assert time(0, cost=1, slope=2) == time(5, cost=1, slope=2) == time(0, polynomial=[1, 2]) == 29
    assert time(4, free_flow_time=2, capacity=7) == time(5, time=2, capacity=7) == pytest.approx(2 * (1 + 0.15 * 16))


def test_every_way_to_say_a_change():
    network = build()
    wanted = network.with_links("bpr", toll=3).with_links("s>z", toll=np.array(4))
    assert wanted.costs.toll.tolist() == [3, *[0] * 8, 4, 0]
    table = network.link_table()
    table.loc[[0, 9], "toll"] = [3, 4]
    some = table.iloc[[9, 0]]
    for changed in (
        network.with_links([("s", "z"), "bpr"], toll=[4, 3]),
        network.with_links(toll={("s", "z"): 4, "bpr": 3}),
        network.with_links(toll=pd.Series({"s>z": 4, "bpr": 3})),
        network.with_links(["bpr", "s>z"], toll=pd.Series({"s>z": 4, "flat": 9, "bpr": 3})),
        network.with_links(toll=table["toll"], capacity=table["capacity"]),
        network.with_links(some["link"], toll=some["toll"]),
        network.with_links({"s>z": {"toll": 4}, "bpr": {"toll": 3, "b": 0.3}}),
        network.with_links(pd.DataFrame({"link": ["s>z", "bpr"], "toll": [4, 3], "b": [None, 0.3]})),
        network.with_links(table),
    ):
        assert_same(changed, wanted)


def test_a_new_name_finds_its_link():
    network = build()
    assert network.find_link("bpr") == 0
    renamed = network.with_links("bpr", name="bridge")
    assert renamed.find_link("bridge") == network.find_link("bpr") == 0
    with pytest.raises(arena.InputError, match="unknown link 'bpr'"):
        renamed.find_link("bpr")


@pytest.mark.parametrize(
    "links, changes, words",
    [
        ("bqr", {"toll": 1}, "unknown link 'bqr'. Did you mean 'bpr'"),
        ("bpr", {"tol": 1}, "unknown link attribute 'tol'. Did you mean 'toll'"),
        ("bpr", {}, "needs an attribute"),
        ("bpr", {"to": "t"}, "'to' cannot be changed"),
        ("bpr", {"toll": -1}, r"\(bpr\) has a negative toll"),
        ("bpr", {"toll": "dear"}, r"\(bpr\) has a toll that is not a number"),
        ("bpr", {"toll": True}, "'toll' holds true or false, where numbers are needed$"),
        ("bpr", {"toll": np.nan}, r"toll of link 1 \(bpr\) is blank"),
        ("bpr", {"capacity": [None]}, r"capacity of link 1 \(bpr\) is blank"),
        ("bpr", {"capacity": 0}, r"\(bpr\) has zero capacity"),
        ("bpr", {"closed": "soon"}, "closed must be true or false"),
        ("bpr", {"slope": 0}, r"\(bpr\) has no slope"),
        ("bpr", {"cost": 2}, r"\(bpr\) has a BPR time and no cost"),
        ("bpr", {"weight": 2}, r"\(bpr\) has a time that a weight"),
        ("bpr", {"name": ""}, "cannot have an empty name"),
        ("bpr", {"name": "flat"}, "2 links would have the name 'flat'"),
        ("bpr", {"toll": {"bpr": 1, "flat": 2}}, r"\(flat\), which is not among"),
        ("bpr", {"toll": {"flat": 2}}, r"no value for link 1 \(bpr\)"),
        ("flat", {"capacity": 9}, r"\(flat\) .* capacity would have no effect"),
        ("1>t", {"capacity": 9}, r"\(1>t\) has a time that does not depend on a capacity"),
        ("1>t", {"power": 2}, "its power would have no effect"),
        ("1>t", {"slope": 1, "polynomial": [0, 1]}, "mixes"),
        ("endless", {"closed": False}, "give it a finite one"),
        (["bpr", "bpr"], {"toll": 1}, "given twice"),
        (["bpr", "flat"], {"toll": [1, 2, 3]}, "3 values for 2 links"),
        (None, {"toll": pd.Series([1, 2], index=[7, 3])}, "row numbers or links"),
        ({"bpr": 2}, {}, "must name their attributes"),
        ({"bpr": {"b": 1}}, {"toll": 1}, "not both"),
        (pd.DataFrame({"toll": [1]}), {}, "needs a column 'link'"),
        (pd.DataFrame({"link": ["bpr"], "to": ["t"], "toll": [1]}), {}, "'to' cannot be changed"),
    ],
)
def test_a_bad_change_is_refused_by_name(links, changes, words):
    with pytest.raises(arena.InputError, match=words):
        build().with_links(links, **changes)


def test_a_length_that_stands_in_for_the_time():
    network = arena.Network([{"from": "s", "to": "t", "length": length} for length in (4, 6)])
    assert_same(arena.Network(network.link_table()), network)
    assert network.with_links("s>t", length=9).costs.free.tolist() == [9, 6]
    assert network.with_links("s>t", cost=1).costs.free.tolist() == [1, 6]


def test_a_network_for_flow_only():
    pipes = arena.Network(PIPES)
    closed = pipes.with_links("s>a", closed=True)
    assert arena.max_flow(pipes.with_links("a>t", capacity=9), epsilon=0.01).upper == pytest.approx(4.5, rel=0.02)
    assert arena.max_flow(closed, epsilon=0.01).upper == pytest.approx(1.5, rel=0.02)
    assert_same(closed.with_links("s>a", closed=False), pipes)
    assert_same(arena.Network(closed.link_table()), closed)
    assert_same(pipes.with_links(free_flow_time=2), arena.Network([pipe | {"free_flow_time": 2} for pipe in PIPES]))


def test_times_that_were_refused_stay_refused():
    network = arena.Network([pipe | {"cost": 1} for pipe in PIPES]).with_links("a>t", capacity=9)
    assert network.costs.capacity.tolist() == [3, 9, 1.5]
    for use in arena.wardrop, lambda network: network.with_links(toll=1):
        with pytest.raises(arena.InputError, match="would not depend on"):
            use(network)


def through_csv(network, folder):
    network.link_table().to_csv(folder / "links.csv")
    network.trip_table().to_csv(folder / "trips.csv", index=False)
    return arena.load_network(folder / "links.csv", folder / "trips.csv")


def test_the_table_shows_what_was_given():
    for given, row in zip(LINKS, build().link_table().to_dict("records"), strict=True):
        assert {key: row[key] for key in given} == given | {"from": str(given["from"]), "to": str(given["to"])}


def test_the_tables_build_the_same_network(tmp_path):
    network = build().with_links("1>t #2", closed=True)
    found = arena.wardrop(network)
    for again in (
        arena.Network(network.link_table(), network.trip_table()),
        through_csv(network, tmp_path),
        arena.Network.restore("mixed", 0, network.store()),
        pickle.loads(pickle.dumps(network)),
    ):
        assert_same(again, network)
        assert arena.wardrop(again).flows == pytest.approx(found.flows, abs=1e-6)
    assert found.flows[9] == 0  # the quickest route would pass through the zone


def test_the_node_table_keeps_order_places_and_lone_nodes():
    places = {9: (0, 1), 2: (2, 3), 1: (4, 5)}
    network = arena.Network([{"from": 1, "to": 2, "cost": 1}], nodes=places, zones=[9], positions=places, crs=3735)
    again = arena.Network(network.link_table(), network.trip_table(), nodes=network.node_table())
    assert (again.nodes, again.zones, again.crs) == ([9, 2, 1], [9], "EPSG:3735")
    assert again.positions.tolist() == [[0, 1], [2, 3], [4, 5]]


def test_zone_columns_must_agree():
    table = build().link_table()
    table.loc[9, "to_is_zone"] = False
    with pytest.raises(arena.InputError, match="node 'z' is a zone in one row and not in another"):
        arena.Network(table)


@pytest.mark.parametrize(
    "name, weights", [("Anaheim", {}), ("Chicago-Sketch", {"toll_weight": 0.02, "distance_weight": 0.04})]
)
def test_public_networks_come_back_from_csv(data, tmp_path, name, weights):
    network = tntp(data, name, **weights)
    assert network.zones or network.costs.toll.any()
    assert_same(through_csv(network, tmp_path), network)
    doubled = network.with_links(capacity=2 * network.costs.capacity)
    flows = np.full(len(network.tail), 3000.0)
    assert doubled.time(2 * flows) == pytest.approx(network.time(flows))


def test_results_keep_their_columns_and_show_capacities_and_tolls():
    links = arena.wardrop(build()).links
    assert list(links) == ["link", "from", "to", "flow", "time", "capacity", "toll", "closed"]
    flow = arena.max_flow(arena.Network([pipe | {"free_flow_time": 1, "length": 500} for pipe in PIPES]))
    assert flow.links["capacity"] @ flow.lengths == pytest.approx(flow.upper)


def test_a_network_saved_with_only_its_cost_function_can_be_edited():
    network = build([link for link in LINKS if link.get("name") != "shut"])
    tables = network.store()
    tables["links"] = tables["links"].drop(columns=["given_time", "b", "bpr_power", "length"])
    old = arena.Network.restore("mixed", 0, tables)
    flows = np.arange(1.0, len(LINKS))
    changed = [each.with_links("bpr", free_flow_time=6, capacity=3).time(flows) for each in (old, network)]
    assert changed[0] == pytest.approx(changed[1])
    braess = arena.load_run(ROOT / "tests" / "fixtures" / "format1_route_run").game.network
    assert braess.link_table()["slope"].tolist() == [1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    "network, tolls, total_time",
    [
        ("pigou", [0, 0.5], 0.75),
        ("pigou:toll=3", [0, 0.5], 0.75),
        ("braess", [0.5, 0, 0, 0.5, 0], 1.5),
        # The marginal costs 2 + 6 (x / 2)^2, 2 + 2 x and 5 + 3 x^2 are all 8 at the flows 2, 3 and 1.
        (
            [
                {"from": "s", "to": "t", "free_flow_time": 2, "capacity": 2, "b": 1, "power": 2, "toll": 9},
                {"from": "s", "to": "t", "cost": 2, "slope": 1},
                {"from": "s", "to": "t", "polynomial": [5, 0, 1]},
                {"from": "s", "to": "t", "free_flow_time": 30, "capacity": 1, "power": 0.5},
                {"from": "s", "to": "t", "slope": 1, "closed": True},
            ],
            [4, 3, 2, 0, 0],
            2 * 4 + 3 * 5 + 1 * 6,
        ),
    ],
)
def test_marginal_cost_tolls_give_the_optimum(network, tolls, total_time):
    network = arena.load_network(network) if isinstance(network, str) else arena.Network(network, demand=6)
    best = arena.wardrop(network, objective="system")
    assert best.tolls.to_dict() == pytest.approx(dict(zip(network.link_names, tolls, strict=True)), abs=1e-6)
    assert arena.wardrop(network.with_links(toll=best.tolls)).total_time == pytest.approx(total_time)


def test_marginal_cost_tolls_on_sioux_falls(data):
    network = tntp(data, "SiouxFalls").with_links("10>15", toll=20)
    best = arena.wardrop(network, objective="system")
    assert arena.wardrop(network.with_links(toll=best.tolls)).total_time == pytest.approx(7_194_256, rel=1e-6)


def test_a_user_equilibrium_has_no_tolls():
    with pytest.raises(arena.InputError, match='objective="system"'):
        _ = arena.wardrop("pigou").tolls
