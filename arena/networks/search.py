"""Shortest paths by a label-correcting search that starts from the order in which the last one ended.

From day to day a shortest-path tree changes little, so in that order most nodes are scanned once.
"""

import math

import numpy as np

from arena_agents.core.native import Floats, Indices, Ints, Struct, helper, kernel, signed
from arena_agents.core.numerics import fill

NONE = 2**32 - 1


class Graph(Struct):
    first: Indices  # node u's links are link[first[u]:first[u + 1]]
    link: Indices
    next_node: Indices  # beside `link`
    tail: Indices  # by link
    through: Indices  # 0 for a node that may start or end a path, but not lie inside one
    distance: Floats
    via: Indices  # the link by which each node is reached
    queue: Indices  # after a search, the nodes, each after its parent in the tree
    reached: int  # how many
    place: Indices


def make_graph(nodes: int, tail: Ints, head: Ints, through: Ints, links: Ints | None = None) -> Graph:
    """A graph with its own scratch space, of all links or only those given."""
    links = np.arange(len(tail)) if links is None else links
    links = links[np.argsort(tail[links], kind="stable")]
    return Graph(
        first=np.searchsorted(tail[links], np.arange(nodes + 1)),
        link=links,
        next_node=head[links],
        tail=tail,
        through=through,
        distance=np.zeros(nodes),
        via=np.zeros(nodes, np.uint32),
        queue=np.zeros(4 * nodes + 2, np.uint32),
        place=np.zeros(nodes, np.uint32),
    )


def make_orders(origins: int, nodes: int) -> Indices:
    """Room to remember each origin's order. All zeros means that nothing is remembered."""
    return np.zeros(origins * (nodes + 1), np.uint32)


@helper
def forget(orders: Indices) -> None:
    for i in range(len(orders)):
        orders[i] = 0


@helper
def search(graph: Graph, cost: Floats, origin: int, order: Indices, remember: bool) -> None:
    """Fill `distance` and `via`. Ties depend on the order, so a search made only to measure must not remember."""
    first, link, next_node, through = graph.first, graph.link, graph.next_node, graph.through
    distance, via, queue, place = graph.distance, graph.via, graph.queue, graph.place
    nodes = len(distance)
    fill(distance, math.inf)
    for node in range(nodes):
        via[node], place[node] = NONE, 0
    distance[origin], queue[0], end = 0.0, origin, 1
    for at in range(1, signed(order[nodes])):
        queue[at], place[order[at]], end = order[at], at, at + 1
    at = 0
    while at < end:
        if end > 3 * nodes:
            end, at = compact(queue, place, end, at)
        node = queue[np.uint64(at)]
        if through[node] or at == 0:
            here = distance[node]
            for k in range(first[node], first[node + 1]):
                there, by = next_node[k], link[k]
                length = here + cost[by]
                if length < distance[there] or via[there] == by:  # rounding can hide a parent's gain from its child
                    distance[there], via[there] = length, by
                    if place[there] <= at:
                        queue[np.uint64(end)], place[there] = there, end
                        end += 1
        at += 1
    graph.reached = compact(queue, place, end, end)[0]
    if remember:
        for at in range(graph.reached):
            order[at] = queue[at]
        order[nodes] = graph.reached


@helper
def compact(queue: Indices, place: Indices, end: int, at: int) -> tuple[int, int]:
    """Keep only each node's last entry in the queue. Returns the new end, and the new position of `at`."""
    kept = scanned = 0
    for i in range(end):
        node = queue[i]
        live = place[node] == i
        queue[np.uint64(kept)] = node
        place[node] = kept if live else place[node]
        kept += live
        scanned += live and i < at
    return kept, scanned


class Query(Struct):
    cost: Floats
    order: Indices


@kernel
def _search(origin: int, graph: Graph, query: Query) -> None:
    search(graph, query.cost, origin, query.order, False)


class Searcher:
    """Searches from Python. `cost` may be changed in place between them; infinity closes a link."""

    def __init__(self, graph: Graph, cost: Floats) -> None:
        self.graph, self.cost = graph, np.array(cost, np.float64)
        self._query = Query(cost=self.cost, order=make_orders(1, len(graph.distance)))

    def distances(self, origin: int) -> Floats:
        _search(int(origin), self.graph, self._query)
        return self.graph.distance

    def path(self, origin: int, target: int) -> tuple[int, ...] | None:
        """The links of a shortest path."""
        if self.distances(origin)[target] == math.inf:
            return None
        via, tail, links = self.graph.via, self.graph.tail, []
        while target != origin:
            links.append(via.item(target))
            target = tail.item(links[-1])
        return tuple(links[::-1])
