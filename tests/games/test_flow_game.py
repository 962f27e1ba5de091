import networkx as nx
import numpy as np
import pytest

import arena
from arena.scenarios.games import make_game


def unit_graph(seed):
    graph = nx.gnp_random_graph(9, 0.4, seed=seed, directed=True)
    nx.set_edge_attributes(graph, 1, "capacity")
    return graph, nx.maximum_flow_value(graph, 0, 8)


@pytest.mark.parametrize("seed", [1, 3, 5, 6])
def test_the_unit_capacity_theorem(seed):
    (graph, most), epsilon = unit_graph(seed), 0.1
    rounds = int(np.ceil(8 * most**2 * np.log(graph.number_of_edges()) / epsilon**2))
    links = arena.play(arena.FlowGame(graph, source=0, target=8), ["best-response", "mwu"], rounds, mode="mixed").links
    flow = (1 - epsilon) * most * links["average_flow"]
    net = np.bincount(links["to"], flow, 9) - np.bincount(links["from"], flow, 9)
    assert most >= 1 and flow.max() <= 1
    np.testing.assert_allclose(net, np.r_[-1, np.zeros(7), 1] * (1 - epsilon) * most, atol=1e-9)


@pytest.mark.parametrize("mode", ["sampled", "mixed"])
@pytest.mark.parametrize("path", ["best-response", "path-hedge"])
def test_the_value_is_one_over_the_max_flow_and_the_edges_find_the_cut(mode, path):
    links = [("s", "a", 5), ("s", "b", 4), ("a", "b", 9), ("b", "a", 9), ("a", "t", 1), ("b", "t", 2), ("s", "t", 0)]
    game = arena.FlowGame([{"from": u, "to": v, "capacity": capacity} for u, v, capacity in links])
    run = arena.play(game, [path, "mwu"], 200_000, seed=0, mode=mode)
    assert (run.rounds["lower"] <= 1 / 3 + 1e-12).all() and (run.rounds["upper"] >= 1 / 3 - 1e-12).all()
    assert run.summary["gap"] < 0.02 and run.summary["seats"]["edge_0"]["mean_reward"] == pytest.approx(1 / 3, abs=0.02)
    np.testing.assert_allclose(run.links["picked"], [0, 0, 0, 0, 1 / 3, 2 / 3, 0], atol=0.03)


def test_a_table_of_capacities_is_the_flow_game(tmp_path):
    links = [{"from": u, "to": v, "capacity": c} for u, v, c in [("A", "B", 3), ("B", "D", 2), ("D", "A", 9)]]
    path = tmp_path / "g.csv"
    path.write_text("from,to,capacity\nA,B,3\nB,D,2\nD,A,9\n")
    ends = {"source": "A", "target": "D"}
    games = [arena.FlowGame(network, "A", "D") for network in (links, path, str(path))]
    games += [make_game(table | ends, tmp_path) for table in ({"file": "g.csv"}, {"links": links})]
    for game in games:
        assert arena.play(game, ["best-response", "mwu"], 5, mode="mixed").summary["upper"] == pytest.approx(1 / 2)
    with pytest.raises(arena.InputError, match="no cost"):
        arena.load_game(path, drivers=3, **ends)


def test_a_closed_link_is_not_in_the_flow_game():
    pipes = arena.Network([{"from": "s", "to": "t", "capacity": capacity} for capacity in (5, 2)])
    game = arena.load_game(pipes.with_links("s>t", closed=True))
    assert arena.play(game, ["best-response", "mwu"], 20, mode="mixed").links["average_flow"].tolist() == [0, 1]
