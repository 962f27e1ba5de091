"""The oracles of the flow solvers, and the splitting of their answer into paths.

`amounts` holds each origin's flow on each link, then each pair's delivered flow.
"""

import math

from arena.networks.demand import Demand, demand_times_distance, search_from
from arena.networks.routes import Routes, extend
from arena.networks.search import Graph
from arena.solvers.packing import Packing, begin_step, end_step, offer_bound
from arena_agents.core.native import Floats, Ints, Struct, helper, kernel
from arena_agents.core.numerics import fill, position, scale, smallest


class Routing(Struct):
    demand: Demand
    origin: int  # whose turn it is
    left: float  # concurrent flow: the multiple of its demand that this origin has yet to send in this pass
    batch: float  # and the multiple that each sends
    nearest: Floats  # total flow: no path from an origin is shorter than this
    below: Floats


@helper
def nearest_pair(demand: Demand, origin: int) -> int:
    distance, best = demand.graph.distance, demand.first_pair[origin]
    for pair in range(best + 1, demand.first_pair[origin + 1]):
        best = pair if distance[demand.destination[pair]] < distance[demand.destination[best]] else best
    return int(best)


@kernel
def send_path(call: int, packing: Packing, routing: Routing) -> None:
    """Fill a nearly shortest path of any pair.

    Lengths only grow, so an origin's last distance bounds its next from below, and most origins need no new search.
    """
    demand, graph, lengths, seat = routing.demand, routing.demand.graph, packing.lengths, packing.seat
    origins, links, nearest = len(demand.origins), len(lengths), routing.nearest
    begin_step(packing)
    while True:
        routing.origin = position(nearest, smallest(nearest))
        search_from(demand, routing.origin, lengths, True)
        pair = nearest_pair(demand, routing.origin)
        target = demand.destination[pair]
        nearest[routing.origin] = graph.distance[target]
        if graph.distance[target] <= smallest(nearest) * (1 + packing.rate.eta / 2):
            break
    offer_bound(packing, smallest(nearest))
    source, node, tightest, growth = demand.origins[routing.origin], target, 0.0, 1.0
    while node != source:
        tightest, node = max(tightest, packing.per_capacity[graph.via[node]]), graph.tail[graph.via[node]]
    node = target
    while node != source:
        link, node = graph.via[node], graph.tail[graph.via[node]]
        seat.signal[link] = -packing.per_capacity[link] / tightest
        packing.amounts[routing.origin * links + link] += 1 / tightest
        growth += seat.strategy[link] * math.expm1(-packing.rate.eta * seat.signal[link])
    scale(nearest, 1 / growth)  # the learner is about to normalise its weights
    packing.amounts[origins * links + pair] += 1 / tightest
    packing.value += 1 / tightest
    end_step(packing, True)


@kernel
def send_tree(call: int, packing: Packing, routing: Routing) -> None:
    """Send one origin's demand along its shortest-path tree, as far as the bottleneck allows."""
    demand, graph, lengths, below = routing.demand, routing.demand.graph, packing.lengths, routing.below
    origins, links, signal = len(demand.origins), len(lengths), packing.seat.signal
    begin_step(packing)
    if routing.left == 0:
        if routing.origin == 0:
            offer_bound(packing, demand_times_distance(demand, lengths, True))
            routing.batch = packing.upper
        routing.left = routing.batch
    origin, queue, via, tail = routing.origin, graph.queue, graph.via, graph.tail
    search_from(demand, origin, lengths, True)
    fill(below, 0.0)
    for pair in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
        below[demand.destination[pair]] = demand.amount[pair]
    tightest = 0.0
    for at in range(graph.reached - 1, 0, -1):
        node = queue[at]
        below[tail[via[node]]] += below[node]
        tightest = max(tightest, below[node] * packing.per_capacity[via[node]])
    sent = min(routing.left, 1 / tightest)
    flow = packing.amounts[origin * links : (origin + 1) * links]
    for at in range(1, graph.reached):
        node = queue[at]
        flow[via[node]] += sent * below[node]
        signal[via[node]] = -sent * below[node] * packing.per_capacity[via[node]]
    routing.left -= sent
    if routing.left == 0:
        for pair in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            packing.amounts[origins * links + pair] += routing.batch * demand.amount[pair]
        routing.origin = (origin + 1) % origins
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
