"""Routes stored as a tree of prefixes, so that pricing or loading all of them is one pass.

A route's number is its node in the tree. The first nodes are the roots: the empty route at each origin.
"""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from arena.core.checks import within_limit
from arena.core.compiled import Floats, Indices, Ints, Struct, helper, signed
from arena.core.compiled.vectors import fill
from arena.networks.network import Network
from arena.networks.search import Graph

ARRAYS = {"parent": np.uint32, "link": np.uint32, "child": np.uint32, "sibling": np.uint32}
VALUES = ("flow", "total", "value")


class Routes(Struct):
    roots: int
    size: int
    listed: int  # the size before any route was added by a kernel
    parent: Indices
    link: Indices  # the last link
    child: Indices  # the first child, or 0
    sibling: Indices
    flow: Floats
    total: Floats  # flow summed over time
    value: Floats  # after `price`, each route's cost; `load` overwrites it
    stack: Indices


def make_routes(roots: int, nodes: int, paths: Sequence[tuple[int, Sequence[int]]] = ()) -> tuple[Routes, list[int]]:
    """A tree that holds the given (root, links) paths, and their numbers."""
    children: dict[tuple[int, int], int] = {}
    numbers = []
    for node, links in paths:
        for link in links:
            node = children.setdefault((node, link), roots + len(children))
        numbers.append(node)
    size = roots + len(children)
    routes = Routes(roots=roots, size=size, listed=size, stack=np.zeros(nodes))
    for name in (*ARRAYS, *VALUES):
        setattr(routes, name, np.zeros(size))
    routes.parent[roots:], routes.link[roots:] = np.array(list(children), np.int64).reshape(-1, 2).T
    return routes, numbers


def reserve(routes: Routes, spare: int) -> None:
    """Make room for at least that many more nodes."""
    size = routes.size
    if size + spare > len(routes.parent):
        within_limit("route prefixes", size + spare, 500_000_000)
        for name in (*ARRAYS, *VALUES):
            grown = np.zeros(2 * size + 2 * spare, ARRAYS.get(name, np.float64))
            grown[:size] = getattr(routes, name)[:size]
            setattr(routes, name, grown)


@helper
def clear(routes: Routes) -> None:
    """Forget the routes that kernels added, and all flows. Listed routes have no child entries to undo."""
    routes.size = routes.listed
    for node in range(routes.size):
        routes.child[node] = 0
        routes.flow[node] = 0.0
        routes.total[node] = 0.0


@helper
def extend(routes: Routes, route: int, link: int) -> int:
    """The route followed by one more link, added if it is new."""
    node = signed(routes.child[route])
    while node and routes.link[node] != link:
        node = signed(routes.sibling[node])
    if not node:
        node = routes.size
        routes.size += 1
        routes.parent[node] = route
        routes.link[node] = link
        routes.child[node] = 0
        routes.sibling[node] = routes.child[route]
        routes.child[route] = node
        routes.flow[node] = routes.total[node] = 0.0
    return node


@helper
def shortest_route(routes: Routes, graph: Graph, root: int, origin: int, target: int) -> int:
    """The number of the route that the last search found."""
    stack = routes.stack
    length = 0
    while target != origin:
        stack[length] = graph.via[target]
        target = signed(graph.tail[stack[length]])
        length += 1
    for at in range(length - 1, -1, -1):
        root = extend(routes, root, stack[at])
    return root


@helper
def price(routes: Routes, cost: Floats) -> None:
    """Write each route's cost into `value`. A parent comes before its children, so one pass does it."""
    parent, link, value = routes.parent, routes.link, routes.value
    fill(value[: routes.roots], 0.0)
    for node in range(np.uint64(routes.roots), np.uint64(routes.size)):
        value[node] = value[parent[node]] + cost[link[node]]


@helper
def route_cost(routes: Routes, route: int, cost: Floats) -> float:
    total = 0.0
    while route >= routes.roots:
        total += cost[routes.link[route]]
        route = signed(routes.parent[route])
    return total


@helper
def is_same_route(routes: Routes, one: int, other: int) -> bool:
    """A listed route that a kernel finds again gets a second number."""
    while one >= routes.roots and other >= routes.roots and routes.link[one] == routes.link[other]:
        one = signed(routes.parent[one])
        other = signed(routes.parent[other])
    return one == other


@helper
def load(routes: Routes, by_route: Floats, by_link: Floats) -> None:
    """Add each route's flow to its links."""
    parent = routes.parent
    link = routes.link
    below = routes.value
    fill(below[: routes.size], 0.0)
    for at in range(routes.size - 1, routes.roots - 1, -1):
        node = np.uint64(at)
        amount = below[node] + by_route[node]
        below[parent[node]] += amount
        by_link[link[node]] += amount


def links_of(routes: Routes, numbers: Ints | Indices) -> tuple[Ints, Ints]:
    """The routes' links laid end to end, and where each route begins (with the end of the last)."""
    steps = []
    owner = np.arange(len(numbers))
    node = np.asarray(numbers, np.int64)
    lengths = np.zeros(len(numbers), np.int64)
    while (alive := node >= routes.roots).any():
        node = node[alive]
        owner = owner[alive]
        lengths[owner] += 1
        steps.append((owner, routes.link[node]))
        node = routes.parent[node].astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    links = np.empty(starts[-1], np.int64)
    for back, (owner, link) in enumerate(steps, start=1):
        links[starts[owner + 1] - back] = link
    return links, starts


def flow_by_link(links: Ints, starts: Ints, by_route: Floats, count: int) -> Floats:
    return np.bincount(links, np.repeat(by_route, np.diff(starts)), count).astype(np.float64)


def route_names(network: Network, links: Ints, starts: Ints) -> Any:
    """Names such as s>a>t. A link with a parallel twin shows its own name: s>[bridge]>a>t."""
    nodes = [str(node) for node in network.nodes]
    ends = list(zip(network.tail.tolist(), network.head.tolist(), strict=True))
    twins = Counter(ends)
    steps = [
        f">[{name}]>{nodes[v]}" if twins[u, v] > 1 else f">{nodes[v]}"
        for name, (u, v) in zip(network.link_names, ends, strict=True)
    ]
    text = pa.large_string()
    nothing = pa.scalar("", pa.large_string())
    rest = pc.binary_join(pa.LargeListArray.from_arrays(starts, pa.array(steps, text).take(links)), nothing)
    origins = pa.array(nodes, text).take(network.tail[links[starts[:-1]]])
    return pc.binary_join_element_wise(origins, rest, nothing).to_pandas()


def route_table(network: Network, links: Ints, starts: Ints, **columns: Any) -> pd.DataFrame:
    """A row for each route. `links` holds its links' positions in the link table."""
    nodes = network.node_column()
    return pd.DataFrame(
        {
            "origin": nodes[network.tail[links[starts[:-1]]]],
            "destination": nodes[network.head[links[starts[1:] - 1]]],
            "route": route_names(network, links, starts),
            **columns,
            "links": pa.LargeListArray.from_arrays(starts, links.astype(np.int32)).to_pandas(),
        }
    )


class RouteNames(Sequence[str]):
    """`route_names`, put off until one is read."""

    def __init__(self, network: Network, routes: Sequence[Sequence[int]]) -> None:
        self._network = network
        self._routes = routes

    @functools.cached_property
    def _names(self) -> list[str]:
        starts = np.cumsum([0, *map(len, self._routes)])
        return list(route_names(self._network, np.concatenate(self._routes), starts))

    def __getitem__(self, index: Any) -> Any:
        return self._names[index]

    def __len__(self) -> int:
        return len(self._routes)
