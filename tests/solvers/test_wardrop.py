import numpy as np
import pandas as pd
import pytest

import arena
from tests.support import distance, random_links, tntp


def test_braess_and_pigou():
    assert arena.wardrop("braess").flows == pytest.approx([1, 0, 0, 1, 1], abs=1e-4)
    assert arena.wardrop("braess", objective="system").total_time == pytest.approx(1.5)
    assert arena.price_of_anarchy("pigou") == pytest.approx(4 / 3)
    assert arena.price_of_anarchy("pigou:power=4") == pytest.approx(1 / (1 - 4 * 5**-1.25))


@pytest.mark.parametrize("seed", range(15))
def test_no_driver_can_do_better_on_random_networks(seed):
    random = np.random.default_rng(seed)
    ends, count = random_links(random, 12, 30)
    costs = {
        "free_flow_time": random.integers(4, size=count),
        "capacity": random.uniform(0.2, 2, count),
        "b": random.choice([0, 0.15, 2], count),
    }
    links = pd.DataFrame(
        {**ends, **costs, "power": random.choice([0, 0.5, 1, 2.7, 4, 8], count), "toll": random.integers(2, size=count)}
    )
    network = arena.Network(links, np.c_[random.integers(12, size=(10, 2)), random.integers(1, 4, 10)].tolist())
    found, trips = arena.wardrop(network), network.trips
    cost = network.time(found.flows) + links["toll"].to_numpy()
    least = sum(amount * distance(network, cost, o, d) for o, d, amount in zip(*trips[:3], strict=True))
    assert found.summary["status"] == "solved" and found.flows @ cost == pytest.approx(least, rel=2e-10)
    summed = sum(
        np.bincount(path, minlength=count) * flow
        for path, flow in zip(found.routes["links"], found.routes["flow"], strict=True)
    )
    np.testing.assert_allclose(found.flows, summed, atol=1e-10)
    assert sorted(found.routes.groupby(["origin", "destination"])["flow"].sum()) == pytest.approx(sorted(trips.demand))
    assert arena.wardrop(network, objective="system").total_time <= found.total_time * (1 + 1e-9)


def test_it_says_when_it_stops_early():
    assert arena.wardrop("city", max_sweeps=2).summary["status"] == "work_limit"


def test_reference_networks(data):
    for row in pd.read_csv(data / "networks" / "reference.csv").itertuples():
        found = arena.wardrop(tntp(data, row.network, toll_weight=row.toll_weight, distance_weight=row.distance_weight))
        assert found.gap <= 1e-10 and found.beckmann == pytest.approx(row.beckmann, rel=1e-9)
        assert found.total_time == pytest.approx(row.total_time, rel=1e-7)


def test_flows_are_in_the_files_order(data):
    known = np.loadtxt(data / "networks" / "SiouxFalls" / "SiouxFalls_flow.tntp", skiprows=1)
    found = arena.wardrop(tntp(data, "SiouxFalls"))
    np.testing.assert_allclose(found.links[["from", "to", "flow"]], known[:, :3], rtol=1e-6)
