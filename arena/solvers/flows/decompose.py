"""Taking a flow apart into paths, and fitting those to the capacities."""

import math

import numpy as np

from arena.core.compiled import Floats, Ints, Struct, helper, kernel, signed
from arena.networks.demand import Demand
from arena.networks.network import Network
from arena.networks.routes import Routes, extend, flow_by_link, links_of, make_routes, reserve
from arena.networks.search import Graph
from arena.solvers.oracle_loop import ROUNDING


class Decomposition(Struct):
    demand: Demand
    backward: Graph
    amounts: Floats  # used up as paths are taken out
    order: Ints  # each origin's pairs, the smallest first, so that rounding falls on the largest
    routes: Routes
    depth: Ints  # by node: 1 + its place on the walk in hand, or 0
    pair: int  # how far along `order` the work has come


@helper
def walk_back(work: Decomposition, flow: Floats, source: int, node: int) -> tuple[int, int, bool]:
    """Follow the fullest links backwards, to the source or round a cycle. `routes.stack` gets the links.

    Returns the last node, the number of links, and whether the walk got stuck at a node that no flow enters.
    """
    backward, depth = work.backward, work.depth
    walk = work.routes.stack
    length = 0
    while node != source and not depth[node]:
        fullest = 0.0
        for k in range(backward.first[node], backward.first[node + 1]):
            if flow[backward.link[k]] > fullest:
                walk[length] = backward.link[k]
                fullest = flow[backward.link[k]]
        if fullest == 0:
            return node, length, True
        depth[node] = length + 1
        node = signed(work.demand.graph.tail[walk[length]])
        length += 1
    return node, length, False


@kernel
def split_into_paths(origin: int, work: Decomposition) -> int:
    """Take one origin's flow apart, cancelling any cycles. Returns 0 if `routes` needs room first."""
    demand, routes, depth = work.demand, work.routes, work.depth
    walk = routes.stack
    links = len(work.backward.tail)
    source = demand.origins[origin]
    flow = work.amounts[origin * links : (origin + 1) * links]
    delivered = work.amounts[len(demand.origins) * links :]
    while work.pair < demand.first_pair[origin + 1]:
        pair = work.order[work.pair]
        if routes.size + len(depth) > len(routes.parent):
            return 0
        if delivered[pair] <= 0:
            work.pair += 1
            continue
        node, length, stuck = walk_back(work, flow, source, demand.destination[pair])
        start = max(depth[node] - 1, 0)  # of the cycle, if the walk met itself
        amount = delivered[pair] if node == source else math.inf
        for at in range(length):
            depth[work.backward.tail[walk[at]]] = 0
            amount = min(amount, flow[walk[at]]) if at >= start else amount
        if stuck and length:  # a crumb of rounding that leads nowhere
            flow[walk[length - 1]] = 0.0
        elif stuck:
            work.pair += 1
        else:
            route = origin
            for at in range(length - 1, start - 1, -1):
                flow[walk[at]] -= amount
                route = extend(routes, route, walk[at]) if node == source else route
            if node == source:
                routes.flow[route] += amount
                delivered[pair] -= amount
    return 1


class BestFlow:
    """The best feasible flow so far: path k is links[starts[k]:starts[k + 1]], and carries flow[k]."""

    def __init__(self, network: Network, demand: Demand, concurrent: bool) -> None:
        self.network = network
        self.demand = demand
        self.concurrent = concurrent
        self.backward = network.graph(np.flatnonzero(network.costs.capacity), reverse=True)
        self.links, self.starts = np.zeros(0, np.int64), np.zeros(1, np.int64)
        self.flow = np.zeros(0)
        self.by_link = np.zeros(len(network.tail))
        self.value = 0.0

    def offer(self, amounts: Floats) -> None:
        """Scaling each path by the worst load on its own links loses far less than scaling all by the worst."""
        network = self.network
        trips = self.network.trips
        capacity = self.network.costs.capacity
        links, starts, flow = self._split(amounts.copy())
        if not len(flow):
            return
        for _ in range(1 if self.concurrent else 5):
            by_link = flow_by_link(links, starts, flow, len(capacity))
            worst = np.maximum.reduceat(by_link[links] / capacity[links], starts[:-1])
            flow = flow * (1 - ROUNDING) / (worst.max() if self.concurrent else worst)
        value = flow.sum()
        if self.concurrent:
            ends = network.tail[links[starts[:-1]]] << 32 | network.head[links[starts[1:] - 1]]
            pair = np.searchsorted(trips.origin << 32 | trips.destination, ends)
            value = (np.bincount(pair, flow, len(trips.demand)) / trips.demand).min()
        if value > self.value:
            self.links = links
            self.starts = starts
            self.flow = flow
            self.value = float(value)
            self.by_link = flow_by_link(links, starts, flow, len(capacity))

    def _split(self, amounts: Floats) -> tuple[Ints, Ints, Floats]:
        demand = self.demand
        nodes = len(self.network.nodes)
        routes = make_routes(len(demand.origins), nodes)[0]
        work = Decomposition(
            demand=demand, backward=self.backward, amounts=amounts, routes=routes, depth=np.zeros(nodes)
        )
        work.order = np.lexsort((amounts[-len(demand.amount) :], self.network.trips.origin))
        for origin in range(len(demand.origins)):
            while not split_into_paths(origin, work):
                reserve(routes, 2 * nodes)
        used = np.flatnonzero(routes.flow[: routes.size] > 0)
        return *links_of(routes, used), routes.flow[used]
