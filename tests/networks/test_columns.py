"""A column that could change the answer is used or refused, alike in every form that links and trips come in."""

import datetime
import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import arena

FIVE_MINUTES = pd.Timedelta(minutes=5)
BPR = {"free_flow_time": 10, "capacity": 100}


@pytest.fixture(params=["dicts", "frame", "graph", "file"])
def parallel(request, write):
    """Makes a network of links from s to t with these attributes."""

    def make(*attributes, ignore=(), demand=1):
        links = [{"from": "s", "to": "t", **link} for link in attributes]
        if request.param == "file":
            path = write("links.csv", pd.DataFrame(links).to_csv(index=False))
            return arena.load_network(f"{path}:ignore=[{','.join(ignore)}]", demand=demand)
        graph = nx.MultiDiGraph([("s", "t", link) for link in attributes])
        forms = {"dicts": links, "frame": pd.DataFrame(links), "graph": graph}
        return arena.Network(forms[request.param], ignore=ignore, demand=demand)

    return make


def times(network, flow=100):
    return network.time(np.full(len(network.tail), flow)).tolist()


def advised(error):
    """The list that a refusal says to write."""
    written = re.search(r"ignore=(\[.*\])", str(error.value))[1]
    return json.loads(written) if '"' in written else written[1:-1].split(",")


def test_vdf_columns_are_the_times_and_a_zero_cost_is_not(write):
    links = write(
        "links.csv",
        "link_id,from_node,to_node,length,capacity,cost,VDF_fftt1,VDF_cap1,VDF_alpha1,VDF_beta1\n"
        "1,1,2,5,100,0,10,100,1,1\n2,1,3,4,100,0,5,100,1,1\n3,3,2,4,100,0,5,100,1,1\n",
    )
    found = arena.wardrop(arena.load_network(links, write("trips.csv", "origin,destination,demand\n1,2,200\n")))
    assert found.total_time == pytest.approx(4000) and found.flows == pytest.approx([100, 100, 100])


@pytest.mark.parametrize("name", ["travel_time", "time", "Travel Time (min)", "FreeFlowTime", "time \uff08min\uff09"])
def test_a_time_beside_a_capacity_is_bpr(parallel, name):
    assert arena.wardrop(parallel({name: 10, "capacity": 100}, demand=300)).total_time == pytest.approx(300 * 131.5)


def test_durations_are_minutes(parallel):
    network = parallel({"travel_time": FIVE_MINUTES, "toll": FIVE_MINUTES / 10}, {"travel_time": FIVE_MINUTES * 300})
    assert times(network) == [5, 1500] and network.costs.toll.tolist() == [0.5, 0]


@pytest.mark.parametrize("duration", [datetime.timedelta(seconds=90), np.timedelta64(90, "s")])
def test_other_kinds_of_duration(duration):
    assert times(arena.Network([{"from": "s", "to": "t", "time": duration, "toll": 0}])) == [1.5]


@pytest.mark.parametrize(
    "extra",
    [
        {"link_id": 7, "OBJECTID": 3, "osmid": 99, "Unnamed: 0": 4, "toll_id": 5, "link_type": 2, "from_x": 1.5},
        {"street": "66", "notes": "closed on Sundays", "surface": "asphalt", "geometry": "LINESTRING (0 0, 1 1)"},
        {"length": 900, "speed_kph": 50, "distance_km": 0.9, "weight": 3},
        {"lanes": 1, "directed": True, "oneway": "yes", "two_way": False, "closed": 0, "status": "Open", "VDF_PHF1": 1},
        {"cost": 0, "fare": 0, "grade": 0, "toll ($)": 0, "mode": "car", "period": 2, "spare": None},
        {"travel_time": 10, "VDF_cap1": 100},
        {"source": "survey", "surveyed": pd.Timestamp("2020-01-02")},
    ],
)
def test_columns_that_cannot_change_the_answer_need_no_option(parallel, extra):
    assert times(parallel(BPR | extra, BPR | extra)) == [11.5, 11.5]


ONLY_TIMES = [
    {"cost": 3},
    {"travel_time": 14},
    {"VDF_fftt2": 12},
    {"fare": 2},
    {"Toll_AM": "$2"},
    {"grade": 0.04},
    {"tol": 2},
    {"usable": False},
    {"wait": FIVE_MINUTES},
    {"toll": FIVE_MINUTES},
]
FLOWS_TOO = [
    {"lanes": 2},
    {"NumLanes": "2;3"},
    {"directed": False},
    {"oneway": "no"},
    {"two_way": 1},
    {"dir_flag": -1},
    {"blocked": True},
    {"status": "planned"},
    {"allowed_uses": "bus"},
    {"VDF_cap1": 50},
    {"VDF_cap2": 50},
    {"lower_bound": 5},
    {"VDF_PHF1": 0.9},
]


@pytest.mark.parametrize("extra", ONLY_TIMES + FLOWS_TOO, ids=str)
def test_a_column_that_could_is_refused_with_an_option_that_works(parallel, extra):
    with pytest.raises(arena.InputError) as error:
        arena.wardrop(parallel(BPR, BPR | extra))
    assert advised(error) == list(extra)
    assert times(parallel(BPR, BPR | extra, ignore=advised(error))) == [11.5, 11.5]


@pytest.mark.parametrize("extra", [*ONLY_TIMES, {"slope": 1}, {"weight": -4}], ids=str)
def test_a_doubt_about_times_does_not_stop_flows(parallel, extra):
    network = parallel(BPR, BPR | extra)
    assert arena.max_flow(network).upper == pytest.approx(200)
    assert arena.FlowGame(network).network.costs.capacity.tolist() == [100, 100]


@pytest.mark.parametrize("extra", FLOWS_TOO, ids=str)
def test_a_doubt_about_capacities_does(parallel, extra):
    with pytest.raises(arena.InputError, match=next(iter(extra))):
        arena.max_flow(parallel(BPR, BPR | extra))


def test_an_unknown_column_may_be_the_missing_capacity(parallel):
    with pytest.raises(arena.InputError, match="'bandwidth' is unknown"):
        arena.FlowGame(parallel({"bandwidth": 5}))


@pytest.mark.parametrize(
    "links, column, settled",
    [
        ([{"time": 4, "cost": 9}], "cost", [4]),
        ([{"weight": 4, "length": 9}], "length", [4]),
        ([{"length": 4, "speed": 2}], "speed", [4]),
        ([{"weight": 4, "distance": 2}], "distance", [4]),
        ([{"cost": 0, "length": 4}], "cost", [4]),
        ([{"time (min)": 4, "toll (s)": 30}], "toll (s)", [4]),
        ([{"time [min]": 4, "toll [$]": 3}], "toll", [4]),
        ([{"time (min)": 4, "time (s)": 240}], "time (s)", [4]),
        ([{"time": FIVE_MINUTES, "slope": 2}], "slope", [5]),
        ([{"cost": 4, "capacity": 10}], "capacity", [4]),
        ([{"weight": 4, "capacity": 10}], "capacity", [4]),
        ([{"time": 4, "slope": 1, "capacity": 10}], "capacity", [104]),
        ([{"polynomial": 4, "capacity": 10}], "capacity", [4]),
    ],
)
def test_columns_that_do_not_fit_together(parallel, links, column, settled):
    with pytest.raises(arena.InputError, match=re.escape(column)) as error:
        arena.RouteChoice(parallel(*links))
    assert times(parallel(*links, ignore=advised(error))) == settled


@pytest.mark.parametrize(
    "links, message",
    [
        ([{"travel_time": 60, "length": 500}, {"length": 800}], r"link 2 .* its 'length' may be in another unit"),
        ([{"travel_time": 60}, {"length": 800}], r"link 2 .* its 'length' may be in another unit"),
        ([{"cost": 60, "weight": 500}, {"weight": 800}], r"link 2 .* its 'weight' may be in another unit"),
        ([{"time (min)": 1}, {"travel_time (s)": 30}], "different units"),
        ([{"time": FIVE_MINUTES}, {"time": 3}], "mixes durations with plain numbers|is not a number"),
        ([{"time": pd.Timestamp("2020-01-02")}], "holds dates|is not a number"),
        ([{"time": 1, "toll": True}], "holds true or false|is not a number"),
        ([{"time": 1, "capacity": FIVE_MINUTES}], "holds durations"),
        ([{"cost": 2, "polynomial": 3}], "another in its polynomial"),
    ],
)
def test_times_that_cannot_be_read(parallel, links, message):
    with pytest.raises(arena.InputError, match=message):
        times(parallel(*links))


def test_one_unit_may_be_spelt_two_ways(parallel):
    assert times(parallel({"time (Minutes)": 4, "slope (min/veh)": 1, "toll (min)": 2, "length (km)": 9})) == [104]


def test_a_second_refusal_repeats_what_is_already_ignored(parallel):
    with pytest.raises(arena.InputError) as error:
        times(parallel(BPR | {"lanes": 2, "fare": 3}, ignore=["lanes"]))
    assert advised(error) == ["lanes", "fare"]
    with pytest.raises(arena.InputError, match=r"unknown column to ignore 'lane'\. Did you mean 'lanes'"):
        parallel(BPR | {"lanes": 2}, ignore=["lane"])


def test_daily_costs_need_no_times_but_keep_closed_links(parallel):
    network = parallel({"cost": np.inf, "capacity": 1}, {"cost": 1, "capacity": 1})
    assert arena.RouteChoice(network, traffic=[[1, 2]]).links.tolist() == [1]


def test_two_columns_for_one_end():
    links = [{"from": "s", "to": "a", "tail": "s", "cost": 1}, {"from": "a", "to": "t", "tail": "s", "cost": 1}]
    with pytest.raises(arena.InputError, match="row 2 has one node in 'from' and another in 'tail'"):
        arena.Network(links)
    assert arena.Network(links, ignore=["tail"]).link_names == ["s>a", "a>t"]


def test_what_only_a_graph_can_say():
    two_way = nx.Graph([("s", "t", {"cost": 1, "oneway": False, "source": "s", "target": "t"})])
    assert arena.Network(two_way, nodes=["x", "t"]).nodes == ["x", "t", "s"]
    with pytest.raises(arena.InputError, match="'oneway' gives directions"):
        arena.Network(nx.Graph([("s", "t", {"cost": 1, "oneway": True})]))
    two_way.nodes["t"].update(demand=5, x=1.5)
    with pytest.raises(arena.InputError, match="node demand") as error:
        arena.wardrop(two_way)
    assert arena.wardrop(arena.Network(two_way, ignore=advised(error))).total_time == 1


def ring(nodes, /, **options):
    links = [{"from": u, "to": v, "time": 1} for u, v in zip(nodes, [*nodes[1:], nodes[0]], strict=True)]
    return arena.Network(links, **options)


def demands(network):
    pairs = zip(*network.trips[:3], strict=True)
    return {(network.nodes[origin], network.nodes[destination]): demand for origin, destination, demand in pairs}


@pytest.fixture(params=["dicts", "frame", "file", "constructor"])
def two_trips(request, write):
    """Makes a network with two trips, which have these further columns."""

    def make(extra, ignore=()):
        table = pd.DataFrame({"origin": [1, 2], "destination": [2, 3], "demand": [5, 7], **extra})
        if request.param == "file":
            path = write("trips.csv", table.to_csv(index=False))
            return arena.load_network(ring([1, 2, 3]), f"{path}:ignore=[{','.join(ignore)}]")
        if request.param == "constructor":
            return ring([1, 2, 3], trips=table, ignore=ignore)
        return ring([1, 2, 3]).with_trips(
            table if request.param == "frame" else table.to_dict("records"), ignore=ignore
        )

    return make


@pytest.mark.parametrize(
    "extra",
    [
        {"vot": 20},
        {"pce": [1, 2.5]},
        {"mode": ["car", "bus"]},
        {"class_id": [1, 2]},
        {"period": ["am", "pm"]},
        {"volume": [5, 8]},
        {"elasticity": -0.3},
    ],
    ids=str,
)
def test_a_column_of_trips_is_refused_with_an_option_that_works(two_trips, extra):
    with pytest.raises(arena.InputError) as error:
        two_trips(extra)
    assert advised(error) == list(extra)
    assert demands(two_trips(extra, advised(error))) == {(1, 2): 5, (2, 3): 7}


def test_columns_of_trips_that_change_nothing(two_trips):
    extra = {
        "id": [8, 9],
        "pce": 1,
        "mode": ["v\u00e9lo", "Ve\u0301lo"],
        "period": 3,
        "note": ["a", "b"],
        "volume": [5, 7],
    }
    assert demands(two_trips(extra)) == {(1, 2): 5, (2, 3): 7}


def test_demands_and_capacities_are_for_one_period():
    network = arena.Network([{"from": 1, "to": 2, "time": 1, "capacity (veh/h)": 9}])
    assert demands(network.with_trips([{"o": 1, "d": 2, "demand (trips per hour)": 4}])) == {(1, 2): 4}
    with pytest.raises(arena.InputError, match="different units"):
        network.with_trips([{"o": 1, "d": 2, "demand (veh/day)": 4}])


def test_a_demand_that_would_have_no_effect():
    with pytest.raises(arena.InputError, match="trips or demand, but not both"):
        arena.RouteChoice(ring([1, 2]), trips={(1, 2): 3}, demand=2)
    with pytest.raises(arena.InputError, match="give both a source and a target"):
        ring([1, 2], demand=2)


def lopsided(size):
    matrix = np.zeros((size, size))
    matrix[0, 1] = 5
    matrix[-1, 0] = 7
    matrix[1, 1] = 2
    return matrix


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, pd.DataFrame])
@pytest.mark.parametrize("size, first", [(2, 1), (4, 0), (24, 1)])
def test_a_matrix_has_a_row_for_each_node_by_number(form, size, first):
    last = first + size - 1
    network = ring(list(range(last, first - 1, -1))).with_trips(form(lopsided(size)))
    assert demands(network) == {(first, first + 1): 5, (last, first): 7} and network.trips.internal == 2


def test_a_matrix_of_zones_or_of_listed_nodes():
    assert demands(ring([9, 2, 8, 1], zones=[2, 1], trips=lopsided(2))) == {(1, 2): 5, (2, 1): 7}
    assert demands(ring(list("abcd"), nodes="dcab", trips=lopsided(4))) == {("d", "c"): 5, ("b", "d"): 7}


def test_a_labelled_matrix_is_matched_by_label():
    table = pd.DataFrame(lopsided(3), index=list("dob"), columns=list("dob"))[list("bdo")]
    assert demands(ring(list("abod")).with_trips(table)) == {("d", "o"): 5, ("b", "d"): 7}


def test_a_3x3_array_is_ambiguous_and_both_ways_out_work():
    network = ring([0, 1, 2])
    array = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1]])
    with pytest.raises(arena.InputError, match=r"array\.tolist\(\).*DataFrame\(matrix, index=nodes, columns=nodes\)"):
        network.with_trips(array)
    assert demands(network.with_trips(array.tolist())) == {(0, 1): 2, (2, 0): 1}
    matrix = network.with_trips(pd.DataFrame(array, index=[0, 1, 2], columns=[0, 1, 2]))
    assert demands(matrix) == {(0, 1): 1, (0, 2): 2, (1, 0): 1, (2, 0): 2}
    assert demands(network.with_trips(array[:2])) == {(0, 1): 2}


@pytest.mark.parametrize(
    "network, trips, message",
    [
        (ring(list("abcd")), lopsided(4), "unclear which node"),
        (ring([1, 2, 3, 4, 5]), lopsided(4), "unclear which node"),
        (ring([1, 2, 3, 4], nodes=[2, 1, 3, 4]), lopsided(4), "order that the nodes were given"),
        (arena.Network(nx.DiGraph([(1, 0)])), lopsided(2), "order that the nodes were given"),
        (ring([1, 2, 3, 4]), np.ones((2, 4)), "square matrix"),
        (ring([1, 2, 3, 4]), [(1, 2, 5, 20)] * 4, "list of triples"),
        (ring([1, 2]), -lopsided(2), "from 1 to 2 has a negative demand"),
        (ring([1, 2]), np.array([[0, np.nan], [1, 0]]), "from 1 to 2 has no demand"),
        (ring([1, 2]), pd.DataFrame(lopsided(2), [1, 9], [1, 9]), "node 9 is not in"),
        (ring([0, 1, 2]), pd.DataFrame(lopsided(2), columns=[1, 2]), "the same nodes"),
    ],
)
def test_a_matrix_that_is_unclear_or_bad(network, trips, message):
    with pytest.raises(arena.InputError, match=message):
        network.with_trips(trips)
