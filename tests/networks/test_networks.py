import itertools
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import arena
from arena.core.compiled import Floats, Struct, kernel
from arena.networks.demand import Demand, make_demand, search_from
from arena.networks.listing import Lister
from tests.support import distance, random_links


class Costs(Struct):
    values: Floats


@kernel
def search_again(demand: Demand, costs: Costs) -> None:
    search_from(demand, 0, costs.values, True)


@pytest.mark.parametrize("seed", range(12))
def test_a_search_from_the_last_tree_finds_the_shortest_paths(seed):
    random = np.random.default_rng(seed)
    ends, count = random_links(random, 25, 50)
    network = arena.Network(pd.DataFrame(ends), source=0, target=1, nodes=range(25), zones=[0, 1, 7][: seed % 4])
    demand = make_demand(network, np.arange(count))
    for day in range(12):
        # Ties, free cycles, and lengths so far apart that sums round the small ones away.
        cost = [random.integers(3, size=count), random.random(count), np.exp(random.normal(0, 40, count))][
            day % 3
        ] * 1.0
        search_again(demand, Costs(values=cost))
        graph = demand.graph
        np.testing.assert_allclose(graph.distance, [distance(network, cost, 0, node) for node in range(25)], rtol=1e-14)
        order = graph.order[: graph.reached].tolist()
        assert sorted(order) == np.flatnonzero(np.isfinite(graph.distance)).tolist()
        assert all(order.index(network.tail[graph.via[node]]) < at for at, node in enumerate(order) if at)


@pytest.mark.parametrize("seed", range(6))
def test_routes_are_listed_cheapest_first_and_all_are_found(seed):
    random = np.random.default_rng(seed)
    ends, count = random_links(random, 7, 12)
    network, cost = arena.Network(pd.DataFrame(ends), nodes=range(7)), random.integers(4, size=count) * 1.0
    graph = nx.MultiDiGraph([(u, v, key, {}) for key, (u, v) in enumerate(zip(*ends.values(), strict=True))])
    expected = {tuple(key for _, _, key in path) for path in nx.all_simple_edge_paths(graph, 0, 4)}
    found = Lister(network, np.arange(len(cost)), cost).shortest(0, 4, 10_000)
    assert set(found) == expected and len(found) == len(expected)
    assert all(cost[list(a)].sum() <= cost[list(b)].sum() for a, b in itertools.pairwise(found))


def test_every_kind_of_latency():
    links = [
        {"cost": 3},
        {"cost": 1, "slope": 0.5},
        {"polynomial": [1, 0, 2, 1e-3]},
        {"free_flow_time": 10, "b": 0.15, "power": 4, "capacity": 100},
        {"free_flow_time": 10, "capacity": 100},
        {"weight": 7},
        {"free_flow_time": 2, "b": 1, "power": 0, "capacity": 0},
    ]
    network = arena.Network([{"from": "s", "to": "t", **link} for link in links])
    times = [network.time(np.full(7, flow)).tolist() for flow in (0, 100, 200)]
    np.testing.assert_allclose(
        times, [[3, 1, 1, 10, 10, 7, 4], [3, 51, 21001, 11.5, 11.5, 7, 4], [3, 101, 88001, 34, 34, 7, 4]]
    )


def test_node_ids_are_names_and_not_indices():
    network = arena.Network([{"from": 387, "to": 1067, "cost": 1}, {"from": 1067, "to": 5, "cost": 1}])
    routes = arena.wardrop(network).routes
    assert routes[["origin", "destination", "route", "cost"]].to_numpy().tolist() == [[387, 5, "387>1067>5", 2]]


def test_a_zero_cost_link_is_a_link():
    graph = nx.DiGraph([("s", "a", {"cost": 0}), ("a", "t", {"cost": 1}), ("s", "t", {"cost": 2})])
    assert arena.wardrop(graph).total_time == 1
    assert arena.play(graph, "best-response", 3).summary["trip_time"] == 1


def test_an_undirected_graph_with_any_node_names(tmp_path):
    graph = nx.grid_2d_graph(3, 3)
    nx.set_edge_attributes(graph, 1.0, "slope")
    run = arena.play(
        arena.RouteChoice(graph, source=(2, 2), target=(0, 0), drivers=20), "hedge", 50, out=tmp_path / "run"
    )
    assert len(run.links) == 24 and arena.replay(tmp_path / "run")["same"]


def test_routes_keep_their_order_under_any_hash_seed():
    code = (
        "import arena, networkx as nx; g = nx.DiGraph();"
        "[g.add_edge(u, v, cost=1) for m in 'ant bee cat dog'.split() for u, v in (('s', m), (m, 't'))];"
        "print(arena.play(arena.RouteChoice(g, drivers=3), 'hedge', 1).strategies['label'].tolist())"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second and b"s>cat>t" in first


@pytest.mark.parametrize(
    "links, options, message",
    [
        ([{"from": "s", "to": "a", "cost": 1}, {"from": "b", "to": "t", "cost": 1}], {}, "no route from 's' to 't'"),
        ([{"from": "s", "to": "a", "cost": 1}, {"from": "a", "to": "t", "cost": 1}], {"zones": ["a"]}, "no route"),
        ([{"from": "s", "to": "t", "cost": np.inf}], {}, "no route"),
        ([{"from": "s", "to": "t", "cost": -1}], {}, r"\(s>t\) has a negative cost"),
        ([{"from": "s", "to": "t", "cost": "far"}], {}, "not a number"),
        ([{"from": "s", "to": "t", "free_flow_time": 1, "capacity": 0}], {}, r"\(s>t\) has zero capacity under BPR"),
        ([{"from": "s", "to": "t", "cost": 1, "b": 1}], {}, "needs free_flow_time and capacity"),
        ([{"from": "s", "to": "t", "polynomial": [1, -1]}], {}, "none negative"),
        ([{"from": "s", "to": "t", "polynomial": [1], "slope": 1}], {}, "choose one"),
        ([{"from": "s", "to": "t", "free_flow_time": 1, "capacity": 1e-90}], {}, "overflows"),
        ([{"from": "s", "to": "t"}], {}, "s>t of network has no cost"),
        ([{"from": "s", "cost": 1}], {}, "no column 'to'"),
        ([{"from": "s", "to": "t", "cost": 1}], {"trips": {("s", "x"): 1}}, "node 'x' is not in"),
        (
            [{"from": "s", "to": "t", "cost": 1}],
            {"trips": {("s", "t"): -1}},
            "from 's' to 't' has a negative demand: -1",
        ),
        ([{"from": 1, "to": 2, "cost": 1}, {"from": 2, "to": 1, "cost": 1}], {}, "has no trips"),
        ([], {}, "no links"),
    ],
)
@pytest.mark.parametrize("use", ["RouteChoice", "wardrop"])
def test_a_bad_network_is_refused_by_link_or_pair(links, options, message, use):
    with pytest.raises(arena.InputError, match=message):
        getattr(arena, use)(arena.Network(links, **options))


def test_parallel_links_without_names_are_not_found_by_their_ends_and_a_number_may_be_a_float():
    network = arena.Network([{"from": 1, "to": 2, "cost": 1, "name": name} for name in (None, None, 10)])
    assert [network.find_link(link) for link in ("1>2", "1>2 #2", 10, 10.0)] == [0, 1, 2, 2]
    with pytest.raises(arena.InputError, match="several links run 1>2"):
        network.find_link((1, 2))


def test_a_link_is_found_by_its_name_or_by_its_ends():
    ends = [("s", "a", "ramp"), ("a", "t", "bridge"), ("a", "t", "tunnel"), ("s", "t", None)]
    network = arena.Network([{"from": u, "to": v, "name": name, "cost": 1} for u, v, name in ends])
    assert [network.find_link(link) for link in ("tunnel", "s>a", ("s", "a"), "s>t")] == [2, 0, 0, 3]
    with pytest.raises(arena.InputError, match="several links run a>t; name one of 'bridge', 'tunnel'"):
        network.find_link("a>t")
    with pytest.raises(arena.InputError, match=r"unknown link 'brige'\. Did you mean 'bridge'"):
        network.find_link("brige")
