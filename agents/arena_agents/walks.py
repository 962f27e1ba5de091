"""The walks from a source to a target as an acyclic graph, on which weights can be pushed."""

import math
from typing import NamedTuple

import numpy as np

from arena.agent.setting import PathGraph
from arena.core.checks import within_limit
from arena.core.compiled import Ints
from arena.core.errors import InputError

ARCS_BY_DEFAULT = 200_000
MAX_ARCS = 50_000_000


class Walks(NamedTuple):
    """Nodes are numbered from the source (0) to the target (last). An arc is a use of a link."""

    first: Ints  # node u's arcs are first[u] to first[u + 1]
    head: Ints
    link: Ints
    longest: int  # the most links in a walk, or 0 for any number
    covers: bool  # every path is among the walks
    step_cost: float  # each link of a walk takes this off the logarithm of its prior weight


def unroll(graph: PathGraph, hops: int | None) -> Walks:
    """The walks have at most `hops` links, which where there are cycles has a default."""
    link = graph.usable
    tail, head = graph.tail[link], graph.head[link]
    if graph.acyclic and not hops:
        return Walks(*_numbered(tail, head, graph.target), link, longest=0, covers=True, step_cost=0.0)
    fewest = fewest_links(graph)
    needed = len(np.unique(tail))
    longest = int(min(needed, hops or max(3 * fewest, ARCS_BY_DEFAULT // len(link))))
    if longest < fewest:
        raise InputError(f"the target is {fewest} links away, so hops must be at least that")
    within_limit("hops times links", longest * len(link), MAX_ARCS, "use perturbed-leader")
    step_cost = 0.0 if graph.acyclic else math.log(2 * np.bincount(tail).max())
    link, tail, head = _layers(graph, longest)
    return Walks(*_numbered(tail, head, -1), link, longest, longest == needed, step_cost)


def _numbered(tail: Ints, head: Ints, target: int) -> tuple[Ints, Ints]:
    """Each node's first arc, and each arc's head, with the nodes numbered in the order of their arcs."""
    first = np.flatnonzero(np.diff(tail, prepend=-1))
    names = np.append(tail[first], target)
    order = np.argsort(names)
    return np.append(first, len(tail)), order[np.searchsorted(names[order], head)]


def fewest_links(graph: PathGraph) -> int:
    tail, head = graph.tail[graph.usable], graph.head[graph.usable]
    reached = np.arange(graph.nodes) == graph.source
    steps = 0
    while not reached[graph.target]:
        reached[head[reached[tail]]] = True
        steps += 1
    return steps


def _layers(graph: PathGraph, hops: int) -> tuple[Ints, Ints, Ints]:
    """The arcs (link, tail, head) of the graph with a copy of each node for each step. The target is node -1."""
    links = graph.usable[np.argsort(graph.tail[graph.usable], kind="stable")]
    tail, head = graph.tail[links], graph.head[links]
    to_go = np.where(np.arange(graph.nodes) == graph.target, 0, hops + 1)
    for steps in range(hops):
        np.minimum.at(to_go, tail[to_go[head] == steps], steps + 1)
    here = np.array([graph.source])
    arcs = []
    for step in range(hops):
        taken = np.isin(tail, here) & (to_go[head] < hops - step)
        here = head[taken]
        onward = np.where(here == graph.target, -1, here + (step + 1) * graph.nodes)
        arcs.append([links[taken], tail[taken] + step * graph.nodes, onward])
    link, tail, head = np.concatenate(arcs, axis=1)
    return link, tail, head
