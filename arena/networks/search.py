"""Shortest paths by Dijkstra's method, starting from the tree that the last one found.

From day to day a tree changes little. So the search prices the old tree, tests every link in one pass with hardly a
branch taken, and scans only the nodes that this improves.
"""

import math
from typing import Any

import numpy as np

from arena.core.compiled import Floats, Indices, Ints, Struct, helper, kernel, signed
from arena.core.compiled.vectors import fill

NONE = 2**32 - 1
ONE = np.uint64(1)


class Graph(Struct):
    first: Indices  # node u's links are link[first[u]:first[u + 1]]
    link: Indices
    next_node: Indices  # beside `link`
    tail: Indices  # by link
    head: Indices
    through: Indices  # 0 for a node that may start or end a path, but not lie inside one
    distance: Floats
    via: Indices  # the link by which each node is reached
    order: Indices  # after a search, the nodes, each after its parent in the tree
    reached: int  # how many
    place: Indices  # in `order`
    heap: Indices
    keys: Floats
    rank: Indices  # in the heap, or NONE


def make_graph(nodes: int, tail: Ints, head: Ints, through: Ints, links: Ints | None = None) -> Graph:
    """A graph with its own scratch space, of all links or only those given."""
    links = np.arange(len(tail)) if links is None else links
    links = links[np.argsort(tail[links], kind="stable")]
    return Graph(
        first=np.searchsorted(tail[links], np.arange(nodes + 1)),
        link=links,
        next_node=head[links],
        tail=tail,
        head=head,
        through=through,
        distance=np.zeros(nodes),
        via=np.zeros(nodes, np.uint32),
        order=np.zeros(2 * nodes + 1, np.uint32),
        heap=np.zeros(nodes, np.uint32),
        keys=np.zeros(nodes),
        rank=np.full(nodes, NONE, np.uint32),
        place=np.zeros(nodes, np.uint32),
    )


def make_trees(origins: int, nodes: int) -> Indices:
    """Room to remember each origin's tree: its number of nodes (0 for none), then its links, parents first."""
    return np.zeros(origins * nodes, np.uint32)


@helper
def forget(trees: Indices) -> None:
    """Make the next searches start from nothing."""
    for i in range(len(trees)):
        trees[i] = 0


@helper
def reuse_tree(graph: Graph, cost: Floats, origin: int, tree: Indices) -> int:
    """Price the old tree, and put the nodes that some link improves in the heap. Returns the heap's size."""
    link, next_node, through = graph.link, graph.next_node, graph.through
    tail = graph.tail
    distance, via = graph.distance, graph.via
    order, place = graph.order, graph.place
    for k in range(np.uint64(1), np.uint64(tree[0])):
        by = tree[k]
        there = graph.head[by]
        distance[there] = distance[tail[by]] + cost[by]
        via[there] = by
        order[k] = there
        place[there] = k
    waiting = 0
    for k in range(np.uint64(len(link))):
        by, there = link[k], next_node[k]
        length = distance[tail[by]] + cost[by]
        if length < distance[there] and (through[tail[by]] or tail[by] == origin):
            distance[there], via[there] = length, by
            waiting = lift(graph, there, waiting)
    return waiting


@helper
def search(graph: Graph, cost: Floats, origin: int, tree: Indices, remember: bool) -> None:
    """Fill `distance`, `via` and `order`. Ties go to the old tree, so a search that only measures must not remember."""
    first, link, next_node = graph.first, graph.link, graph.next_node
    through = graph.through
    distance, via = graph.distance, graph.via
    order, place, heap = graph.order, graph.place, graph.heap
    fill(distance, math.inf)
    for i in range(len(via)):
        via[i] = NONE
    distance[origin] = 0.0
    order[0] = origin
    place[origin] = 0
    end = signed(tree[0])  # of `order`
    waiting = reuse_tree(graph, cost, origin, tree) if end else lift(graph, np.uint32(origin), 0)
    while waiting:
        if end == len(order):
            end = compact(order, place, end)
        node = heap[0]
        order[np.uint64(end)] = node
        place[node] = end
        end += 1
        waiting = drop_first(graph, waiting)
        if through[node] or node == origin:
            for k in range(first[node], first[node + 1]):
                by, there = link[k], next_node[k]
                length = distance[node] + cost[by]
                if length < distance[there] or via[there] == by:  # rounding can hide a parent's gain from its child
                    distance[there], via[there] = length, by
                    waiting = lift(graph, there, waiting)
    graph.reached = compact(order, place, end) if tree[0] and end > tree[0] else end
    if remember:
        tree[0] = graph.reached
        for k in range(np.uint64(1), np.uint64(graph.reached)):
            tree[k] = via[order[k]]


@helper
def lift(graph: Graph, node: Any, waiting: int) -> int:
    """Put a node in the heap, or move it up. Returns the heap's size."""
    heap = graph.heap
    keys = graph.keys
    rank = graph.rank
    key = graph.distance[node]
    new = rank[node] == NONE
    at = np.uint64(waiting if new else signed(rank[node]))
    while at and keys[(at - ONE) >> ONE] > key:
        parent = (at - ONE) >> ONE
        heap[at] = heap[parent]
        keys[at] = keys[parent]
        rank[heap[parent]] = at
        at = parent
    heap[at] = node
    keys[at] = key
    rank[node] = at
    return waiting + bool(new)  # arithmetic, to avoid a branch


@helper
def drop_first(graph: Graph, waiting: int) -> int:
    """Take the nearest node off the heap. Returns the heap's size."""
    heap = graph.heap
    keys = graph.keys
    rank = graph.rank
    size = np.uint64(waiting - 1)
    first = heap[0]
    node = heap[size]
    key = keys[size]
    at = np.uint64(0)
    child = ONE
    while child < size:
        # Arithmetic, to avoid a branch. At worst it looks at the entry that is being moved.
        child += np.uint64(keys[child + ONE] < keys[child])
        if keys[child] >= key:
            break
        heap[at] = heap[child]
        keys[at] = keys[child]
        rank[heap[child]] = at
        at = child
        child = (child << ONE) + ONE
    heap[at] = node
    keys[at] = key
    rank[node] = at
    rank[first] = NONE
    return waiting - 1


@helper
def compact(order: Indices, place: Indices, end: int) -> int:
    """Keep only each node's last entry, and return how many that leaves."""
    kept = 0
    for i in range(end):
        node = order[i]
        live = place[node] == i
        order[np.uint64(kept)] = node
        place[node] = kept if live else place[node]
        kept += live  # arithmetic, to avoid a branch
    return kept


class Query(Struct):
    cost: Floats
    tree: Indices


@kernel
def _search(origin: int, graph: Graph, query: Query) -> None:
    """One search, which leaves no tree for the next."""
    search(graph, query.cost, origin, query.tree, False)


class Searcher:
    """Searches from Python. `cost` may be changed in place between them; infinity closes a link."""

    def __init__(self, graph: Graph, cost: Floats) -> None:
        self._query = Query(cost=np.array(cost, np.float64), tree=make_trees(1, len(graph.distance)))
        self.graph = graph
        self.cost = self._query.cost

    def distances(self, origin: int) -> Floats:
        _search(int(origin), self.graph, self._query)
        return self.graph.distance

    def path(self, origin: int, target: int) -> tuple[int, ...] | None:
        """The links of a shortest path."""
        if self.distances(origin)[target] == math.inf:
            return None
        via = self.graph.via
        tail = self.graph.tail
        links = []
        while target != origin:
            links.append(via.item(target))
            target = tail.item(links[-1])
        return tuple(links[::-1])
