"""The paths between two nodes as a seat's actions, without listing them."""

import graphlib
import math

import numpy as np

from arena.agent.seat import CHEAPEST, REACH, Seat
from arena.agent.setting import PathGraph
from arena.core.compiled import Floats, Indices, Ints, Struct, helper, kernel, signed
from arena.core.compiled.draws import derive, uniform
from arena.core.compiled.vectors import assign, fill
from arena.networks.network import Network
from arena.networks.search import Graph, Searcher, make_trees, search


class Paths(Struct):
    graph: Graph
    source: int
    target: int
    tree: Indices  # remembers nothing, so that a tie is broken the same way whatever came before
    closed: Indices  # by link, or empty if none can close


@helper
def distance_within(paths: Paths, cost: Floats, hops: int) -> float:
    """The least cost of a path with at most that many links, by Bellman and Ford's method."""
    graph = paths.graph
    distance = graph.distance
    before = graph.keys
    fill(distance, math.inf)
    distance[paths.source] = 0.0
    for _ in range(hops):
        assign(before, 1.0, distance)
        for link in graph.link:
            tail, head = graph.tail[link], graph.head[link]
            if graph.through[tail] or tail == paths.source:
                distance[head] = min(distance[head], before[tail] + cost[link])
    return float(distance[paths.target])


@kernel
def path_space(call: int, seat: Seat, paths: Paths) -> None:
    """Answer a seat's CHEAPEST, REACH and DRAW."""
    if call == CHEAPEST:
        take_shortest(paths, seat.strategy)
    elif call == REACH:
        seat.preview[0] = distance_within(paths, seat.preview, seat.hops)
    elif seat.opaque:
        assign(seat.path, 1.0, seat.strategy)
    else:
        walk(paths, seat.strategy, derive(seat.key, -2 - seat.round), seat.path)


@helper
def take_shortest(paths: Paths, lengths: Floats) -> None:
    """Replace the lengths by 1 on their shortest path, and 0 elsewhere."""
    graph = paths.graph
    for link in range(len(paths.closed)):
        lengths[link] = math.inf if paths.closed[link] else lengths[link]
    search(graph, lengths, paths.source, paths.tree, False)
    fill(lengths, 0.0)
    node = paths.target
    while node != paths.source and graph.via[node] < len(lengths):
        lengths[graph.via[node]] = 1.0
        node = signed(graph.tail[graph.via[node]])


@helper
def walk(paths: Paths, chances: Floats, key: int, path: Floats) -> None:
    """Draw a path by the link probabilities. Keeping only the last exit from each node erases the loops."""
    graph = paths.graph
    exits = graph.via
    node = paths.source
    step = 0
    while node != paths.target:
        arcs = range(signed(graph.first[node]), signed(graph.first[node + 1]))
        mass = 0.0
        for k in arcs:
            mass += chances[graph.link[k]]
        level = mass * uniform(key, step)
        for k in arcs:
            if level >= 0 and chances[graph.link[k]] > 0:
                exits[node] = k
            level -= chances[graph.link[k]]
        node = signed(graph.next_node[exits[node]])
        step += 1
    fill(path, 0.0)
    node = paths.source
    while node != paths.target:
        path[graph.link[exits[node]]] = 1.0
        node = signed(graph.next_node[exits[node]])


def make_paths(graph: Graph, sources: Ints, targets: Ints) -> Paths:
    """A row for each pair. The rows share the graph's scratch space."""
    return Paths(len(sources), graph=graph, source=sources, target=targets, tree=make_trees(1, len(graph.distance)))


def path_graph(network: Network, links: Ints, source: int, target: int) -> PathGraph:
    """What an agent is told about the paths that use these links."""
    tail, head = network.tail, network.head
    links = links[(tail[links] != target) & (head[links] != source) & (tail[links] != head[links])]
    free = np.zeros(len(tail))
    after = np.isfinite(Searcher(network.graph(links), free).distances(source))
    before = np.isfinite(Searcher(network.graph(links, reverse=True), free).distances(target))
    inside = after & before & (network.through > 0)
    inside[[source, target]] = True
    links = links[inside[tail[links]] & inside[head[links]]]
    sorter: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    for u, v in zip(tail[links].tolist(), head[links].tolist(), strict=True):
        sorter.add(v, u)
    try:
        order = list(sorter.static_order())
    except graphlib.CycleError:
        return PathGraph(len(network.nodes), tail, head, links, False, source, target)
    rank = np.zeros(len(network.nodes), np.int64)
    rank[order] = np.arange(len(order))
    links = links[np.argsort(rank[tail[links]], kind="stable")]
    return PathGraph(len(network.nodes), tail, head, links, True, source, target)
