"""Published GMNS folders."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import arena


def test_sioux_falls_gives_the_tntp_files_total_time(data):
    assert arena.wardrop(data / "gmns" / "sioux_falls").total_time == pytest.approx(7_480_225, abs=1)


@pytest.fixture(scope="module")
def lima(data):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        network = arena.load_network(data / "gmns" / "lima")
    assert "they are in feet" in str(caught[0].message)
    return network


def test_lima_solves_to_a_gap_that_scipy_confirms(data, lima):
    links, trips = (pd.read_csv(data / "gmns" / "lima" / f"{name}.csv") for name in ("link", "demand"))
    flows = arena.wardrop(lima, gap=1e-8).flows
    free = 60 * links["length"] / 5280 / links["free_speed"]
    times = free * (1 + 0.15 * (flows / (links["capacity"] * links["lanes"])) ** 4)
    nodes = pd.Index(np.unique(links[["from_node_id", "to_node_id"]]))
    tail, head = (nodes.get_indexer(links[end]).astype(np.int32) for end in ("from_node_id", "to_node_id"))
    origin, destination = (nodes.get_indexer(trips[end]) for end in ("orig_taz", "dest_taz"))
    starts, start_of = np.unique(origin, return_inverse=True)
    least = trips["total"] @ dijkstra(csr_array((times, (tail, head))), indices=starts)[start_of, destination]
    assert -1e-12 < 1 - least / (flows @ times) <= 1e-8
    sent = np.bincount(origin, trips["total"], len(nodes)) - np.bincount(destination, trips["total"], len(nodes))
    assert np.bincount(tail, flows) - np.bincount(head, flows) == pytest.approx(sent, abs=1e-6)


def test_limas_drivers_learn(lima):
    gaps = arena.play(arena.RouteChoice(lima), "hedge", rounds=30, seed=0).rounds["last_gap"]
    assert gaps.iloc[-1] < 0.7 * gaps.iloc[0]
