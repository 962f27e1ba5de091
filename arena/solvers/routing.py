"""The oracles of the flow solvers, and the splitting of their answer into paths.

`amounts` holds each origin's flow on each link, then each pair's delivered flow.
"""

import math

import numpy as np

from arena.networks.demand import Demand, demand_times_distance, search_from
from arena.networks.routes import Routes, extend
from arena.networks.search import Graph
from arena.solvers.packing import Packing, begin_step, end_step, offer_bound
from arena_agents.core.native import Floats, Ints, Struct, helper, kernel
from arena_agents.core.numerics import exp, fill, inverse, one_hot, position, scale, smallest


class Routing(Struct):
    demand: Demand
    origin: int  # whose turn it is
    left: float  # concurrent flow: the multiple of its demand that this origin has yet to send in this pass
    batch: float  # and the multiple that each sends
    nearest: Floats  # total flow: no path from an origin is shorter than this
    below: Floats


@helper
def send_on_tree(packing: Packing, routing: Routing, most: float) -> float:
    """Send a multiple of `below` to each node along the last search's tree: `most`, or what the bottleneck allows."""
    graph, below, signal, per_capacity = routing.demand.graph, routing.below, packing.seat.signal, packing.per_capacity
    order, via, tail, tightest = graph.order, graph.via, graph.tail, 0.0
    for at in range(graph.reached - 1, 0, -1):
        node = order[np.uint64(at)]
        below[tail[via[node]]] += below[node]
        tightest = max(tightest, below[node] * per_capacity[via[node]])
    sent, flow = min(most, 1 / tightest), packing.amounts[routing.origin * len(signal) :]
    for node in order[1 : graph.reached]:
        flow[via[node]] += sent * below[node]
        signal[via[node]] = -sent * below[node] * per_capacity[via[node]]
    return sent


@kernel
def send_nearest(call: int, packing: Packing, routing: Routing) -> None:
    """Total flow: fill a path that is nearly the shortest of any pair's.

    Lengths only grow, so an origin's last distance bounds its next from below, and most origins need no new search.
    """
    demand, seat, nearest = routing.demand, packing.seat, routing.nearest
    distance, destination, step = demand.graph.distance, demand.destination, packing.rate.eta
    begin_step(packing)
    while True:
        routing.origin = origin = position(nearest, smallest(nearest))
        search_from(demand, origin, packing.lengths, True)
        best = demand.first_pair[origin]
        for pair in range(best + 1, demand.first_pair[origin + 1]):
            best = pair if distance[destination[pair]] < distance[destination[best]] else best
        nearest[origin] = distance[destination[best]]
        if nearest[origin] <= smallest(nearest) * (1 + step / 2):
            break
    offer_bound(packing, smallest(nearest))
    one_hot(routing.below, destination[best])
    sent = send_on_tree(packing, routing, math.inf)
    packing.amounts[len(nearest) * seat.n + best] += sent
    packing.value += sent
    weights, signal, growth = seat.strategy, seat.signal, 0.0
    for i in range(seat.n if len(nearest) > 1 else 0):
        growth += weights[i] * exp(-step * signal[i])
    scale(nearest, inverse(growth))  # as the learner is about to normalise its weights
    end_step(packing, True)


@kernel
def send_in_turn(call: int, packing: Packing, routing: Routing) -> None:
    """Concurrent flow: each origin in turn sends the same multiple of its demand, over as many steps as that takes."""
    demand, below, origin = routing.demand, routing.below, routing.origin
    pairs = range(demand.first_pair[origin], demand.first_pair[origin + 1])
    begin_step(packing)
    if routing.left == 0:
        if origin == 0:
            offer_bound(packing, demand_times_distance(demand, packing.lengths, True))
            # The first upper bound can be as many times too high as there are links, and the pass as many too long.
            routing.batch = min(packing.upper, 2 * packing.lower) if packing.lower else packing.upper / packing.seat.n
        routing.left = routing.batch
    search_from(demand, origin, packing.lengths, True)
    fill(below, 0.0)
    for pair in pairs:
        below[demand.destination[pair]] = demand.amount[pair]
    routing.left -= send_on_tree(packing, routing, routing.left)
    if routing.left == 0:
        for pair in pairs:
            packing.amounts[len(demand.origins) * packing.seat.n + pair] += routing.batch * demand.amount[pair]
        routing.origin = (origin + 1) % len(demand.origins)
    balanced = routing.left == 0 and routing.origin == 0
    packing.value += routing.batch * balanced
    end_step(packing, balanced)


class Splitting(Struct):
    demand: Demand
    backward: Graph
    amounts: Floats  # used up as paths are taken out
    order: Ints  # each origin's pairs, the smallest first, so that rounding falls on the largest
    routes: Routes
    depth: Ints  # by node: 1 + its place on the walk in hand, or 0
    pair: int  # how far along `order` the work has come


@kernel
def split_into_paths(origin: int, work: Splitting) -> int:
    """Take one origin's flow apart, cancelling any cycles. Returns 0 if `routes` needs room first."""
    demand, backward, routes, depth, walk = work.demand, work.backward, work.routes, work.depth, work.routes.stack
    links, source, tail = len(backward.tail), demand.origins[origin], demand.graph.tail
    flow, delivered = work.amounts[origin * links : (origin + 1) * links], work.amounts[len(demand.origins) * links :]
    while work.pair < demand.first_pair[origin + 1]:
        pair = work.order[work.pair]
        if routes.size + len(depth) > len(routes.parent):
            return 0
        node, length, stuck = demand.destination[pair], 0, delivered[pair] <= 0
        while node != source and not depth[node] and not stuck:  # backwards, by the fullest link
            depth[node], fullest = length + 1, 0.0
            for k in range(backward.first[node], backward.first[node + 1]):
                if flow[backward.link[k]] > fullest:
                    walk[length], fullest = backward.link[k], flow[backward.link[k]]
            stuck = fullest == 0
            depth[node] *= not stuck
            if not stuck:
                node, length = tail[walk[length]], length + 1
        start = max(depth[node] - 1, 0)
        amount = delivered[pair] if node == source else math.inf
        for at in range(length):
            depth[backward.tail[walk[at]]] = 0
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
