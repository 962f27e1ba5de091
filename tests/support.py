"""Helpers for the tests. None of them uses arena's own algorithms."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

import arena

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "arena"]
NOT_SQUARE = [[3, -1, 0], [-2, 4, 1]]


def needs(module):
    """Import an optional package. Without it the test is skipped, unless all tests were asked for."""
    return importlib.import_module(module) if os.environ.get("ARENA_TEST_ALL") else pytest.importorskip(module)


def command(*words, cwd, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, words)], cwd=cwd, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done


def command_json(*words, cwd, status=0):
    return json.loads(command(*words, "--json", cwd=cwd, status=status).stdout, parse_constant=pytest.fail)


def game_value(payoff):
    payoff = np.asarray(payoff, float)
    rows, columns = payoff.shape
    bounds = [(0, None)] * rows + [(None, None)]
    return -linprog(
        [0] * rows + [-1], np.c_[-payoff.T, np.ones(columns)], np.zeros(columns), [[1] * rows + [0]], [1], bounds
    ).fun


def duality_gap(payoff, x, y):
    return (np.asarray(payoff) @ y).max() - (x @ np.asarray(payoff)).min()


def strategies(run, seat, column="probability"):
    """A row a logged round, a column an action."""
    own = run.strategies[run.strategies["seat"] == seat]
    return own.pivot(index="round", columns="action", values=column).to_numpy()


def tntp(data, name, **options):
    folder = data / "networks" / name
    return arena.load_network(next(folder.glob("*_net.tntp")), trips=next(folder.glob("*_trips.tntp")), **options)


def distance(network, lengths, source, target):
    """By NetworkX, between positions in `network.nodes`, and never through a zone."""
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(len(network.nodes)))
    for tail, head, length in zip(network.tail, network.head, lengths, strict=True):
        if network.through[tail] or tail == source:
            graph.add_edge(tail, head, weight=length)
    return nx.single_source_dijkstra_path_length(graph, source).get(target, np.inf)


def random_links(random, nodes, count):
    """Ends of links with cycles, loops and parallel twins, on a ring so that every node reaches every other."""
    ring = np.c_[np.arange(nodes), np.roll(np.arange(nodes), -1)]
    ends = np.r_[ring, random.integers(nodes, size=(count, 2)), ring[:2]]
    return {"from": ends[:, 0], "to": ends[:, 1]}, len(ends)
