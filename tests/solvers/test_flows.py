import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import arena
from tests.support import distance, tntp


def check_certificates(network, flow):
    """Both bounds, from the returned paths and lengths alone."""
    capacity, trips, concurrent = network.costs.capacity, network.trips, flow.summary["problem"] == "concurrent flow"
    loads, sent = np.zeros(len(capacity)), dict.fromkeys(zip(trips.origin, trips.destination, strict=True), 0.0)
    for path, amount in zip(flow.paths["links"], flow.paths["flow"], strict=True):
        assert (network.head[path[:-1]] == network.tail[path[1:]]).all() and network.through[
            network.head[path[:-1]]
        ].all()
        loads[path] += amount
        sent[network.tail[path[0]], network.head[path[-1]]] += amount
    assert (loads <= capacity).all() and np.allclose(loads, flow.flows) and (flow.lengths >= 0).all()
    assert flow.lower == pytest.approx(
        (np.array(list(sent.values())) / trips.demand).min() if concurrent else sum(sent.values())
    )
    apart = np.array([distance(network, flow.lengths, *pair) for pair in sent])
    assert (trips.demand @ apart if concurrent else apart.min()) >= 1 and capacity @ flow.lengths == pytest.approx(
        flow.upper
    )


def exact(network, concurrent):
    """A flow for each pair and link, then each pair's delivery, then their common multiple."""
    (origin, destination, demand, _), links, nodes = network.trips, len(network.tail), len(network.nodes)
    pairs, incidence = len(demand), np.eye(nodes)[:, network.head] - np.eye(nodes)[:, network.tail]
    supply = np.zeros((pairs, nodes, pairs + 1))
    supply[range(pairs), origin, range(pairs)], supply[range(pairs), destination, range(pairs)] = 1, -1
    shares = np.c_[np.zeros((pairs, pairs * links)), -np.eye(pairs), demand]
    barred = [not network.through[tail] and tail != source for source in origin for tail in network.tail]
    return -linprog(
        np.r_[np.zeros(pairs * links), np.full(pairs, concurrent - 1.0), -1.0 * concurrent],
        np.r_[np.c_[np.tile(np.eye(links), pairs), np.zeros((links, pairs + 1))], shares],
        np.r_[network.costs.capacity, np.zeros(pairs)],
        np.c_[np.kron(np.eye(pairs), incidence), supply.reshape(-1, pairs + 1)],
        np.zeros(pairs * nodes),
        [(0, 0 if closed else None) for closed in barred] + [(0, None)] * (pairs + 1),
    ).fun


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("method", ["max_flow", "total_flow", "concurrent_flow"])
def test_random_networks_against_scipy(seed, method):
    random = np.random.default_rng(seed)
    count = random.integers(10, 50)
    capacity = 10 ** random.uniform(-1, 2, count) * (random.random(count) < 0.9)
    links = pd.DataFrame(
        {"from": random.integers(8, size=count), "to": random.integers(8, size=count), "capacity": capacity}
    )
    trips = {(0, 7): 3.0} if method == "max_flow" else {(0, 7): 3.0, (0, 2): 0.01, (5, 1): 20.0, (6, 7): 1.0}
    network = arena.Network(links, trips, nodes=range(8), zones=[0, 3] * (seed % 2))
    flow, best = getattr(arena, method)(network, epsilon=0.03), exact(network, method == "concurrent_flow")
    assert flow.status == "solved" and 0.97 * flow.upper <= flow.lower <= best + 1e-9 and best <= flow.upper + 1e-9
    check_certificates(network, flow)
    if method == "max_flow":
        assert distance(network, 1.0 * flow.links["cut"], 0, 7) >= 1 and flow.cut["capacity"].sum() <= flow.upper + 1e-9


def test_a_networkx_graph():
    graph = nx.DiGraph([("x", "a", {"capacity": 3}), ("a", "y", {"capacity": 2}), ("x", "y", {"capacity": 0.5})])
    flow = arena.max_flow(graph, "x", "y", epsilon=0.01)
    assert flow.upper == pytest.approx(2.5) and sorted(flow.cut["link"]) == ["a>y", "x>y"]
    assert (np.diff(flow.steps["upper"]) <= 1e-9).all()
    with pytest.raises(arena.InputError, match="needs a capacity"):
        arena.max_flow(nx.DiGraph([("s", "t")]))


def test_lengths_stay_in_range_on_10000_edges_at_one_per_cent():
    random = np.random.default_rng(0)
    ends = random.integers(400, size=(10_000, 2))
    links = pd.DataFrame({"from": ends[:, 0], "to": ends[:, 1], "capacity": 10 ** random.uniform(-3, 3, 10_000)})
    network = arena.Network(links, {(0, 1): 1, (2, 3): 2})
    long_run = arena.concurrent_flow(network, epsilon=0.01, max_steps=100_000)
    assert long_run.status == "work_limit" and long_run.summary["steps"] == 100_000
    assert np.isfinite(long_run.lengths).all() and long_run.lengths.min() > 1e-300
    check_certificates(network, long_run)
    single = network.with_trips(source=0, target=1)
    flow = arena.max_flow(single, epsilon=0.01)
    assert flow.status == "solved"
    check_certificates(single, flow)


def test_a_wide_cut_closes():
    random, tail = np.random.default_rng(0), np.repeat(np.arange(1900), 5)
    inner = pd.DataFrame({"from": tail, "to": tail // 100 * 100 + 100 + random.integers(100, size=len(tail))})
    outer = pd.DataFrame({"from": np.r_[[-1] * 100, 1900:2000], "to": np.r_[:100, [-2] * 100], "capacity": 1e4})
    links = pd.concat([inner.assign(capacity=random.uniform(1, 100, len(tail))), outer])
    assert arena.max_flow(links, -1, -2, epsilon=0.01).status == "solved"


def test_reference_files(data):
    for file, value in pd.read_csv(data / "flows" / "reference.csv").to_numpy():
        flow = arena.max_flow(data / "flows" / file)
        assert flow.lower <= value <= flow.upper and flow.status == "solved"


def test_reference_networks(data):
    for row in pd.read_csv(data / "networks" / "reference.csv").dropna().itertuples():
        flow = arena.concurrent_flow(tntp(data, row.network), epsilon=0.01)
        assert 0.99 * flow.upper <= flow.lower <= row.concurrent_flow <= flow.upper
    flow = arena.concurrent_flow(tntp(data, "Chicago-Sketch"), epsilon=0.01)
    assert flow.status == "solved" and flow.lower <= 0.4203565 and flow.upper >= 0.4203555


def test_links_without_a_limit(write):
    links = write("links.csv", "from,to,capacity\ns,a,inf\ns,b,inf\na,t,5\nb,t,2\n")
    flow = arena.max_flow(links, epsilon=0.01)
    assert 6.93 <= flow.lower <= 7 and flow.upper == pytest.approx(7) and flow.cut["link"].tolist() == ["a>t", "b>t"]
    assert flow.lengths[:2].tolist() == [0, 0]
    shared = arena.concurrent_flow(links, {("s", "a"): 1e6, ("s", "t"): 2}, epsilon=0.01)
    assert shared.status == "solved" and shared.lower <= 3.5 <= shared.upper
    with pytest.raises(arena.InputError, match="unbounded, since no link of a route from 's' to 'a'"):
        arena.total_flow(links, {("s", "a"): 1, ("s", "t"): 2})


@pytest.mark.parametrize("seed", range(5))
def test_edges_without_a_capacity_are_as_networkx_takes_them(seed):
    random = np.random.default_rng(seed)
    graph = nx.gnp_random_graph(12, 0.4, seed, directed=True)
    for tail, head, attributes in graph.edges(data=True):
        attributes["weight"] = random.normal()
        if tail < 6 <= head or random.random() < 0.5:
            attributes["capacity"] = random.uniform(1, 9)
    flow = arena.max_flow(graph, 0, 11, epsilon=0.02)
    exact = nx.maximum_flow_value(graph, 0, 11)
    assert flow.status == "solved" and flow.lower <= exact <= flow.upper * (1 + 1e-12)
