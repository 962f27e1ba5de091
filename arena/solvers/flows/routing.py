"""The oracles of the flow solvers.

`amounts` holds each origin's flow on each link, then each pair's delivered flow.
"""

import math

import numpy as np

from arena.core.compiled import Floats, Indices, Struct, helper, kernel, signed
from arena.core.compiled.vectors import exp, fill, inverse, position, scale, smallest
from arena.networks.demand import Demand, demand_times_distance, search_from
from arena.networks.search import Graph
from arena.solvers.packing import Packing, begin_step, end_step, offer_bound

SLACK = 0.5  # a path counts as short within this many steps of the shortest


class Routing(Struct):
    demand: Demand
    origin: int  # whose turn it is
    left: float  # concurrent flow: the multiple of its demand that this origin has yet to send in this pass
    batch: float  # and the multiple that each sends
    nearest: Floats  # total flow: no path from an origin is shorter than this
    below: Floats
    backward: Graph
    tried: Indices
    walk: Indices
    on_walk: Indices


def make_routing(demand: Demand, backward: Graph) -> Routing:
    routing = Routing(demand=demand, backward=backward, nearest=np.zeros(len(demand.origins)))
    for name in "tried", "walk", "on_walk", "below":
        setattr(routing, name, np.zeros(len(backward.distance)))
    return routing


@helper
def fill_short_paths(packing: Packing, routing: Routing, target: int, bar: float) -> float:
    """Send to the target along paths no longer than the bar, until each has a full link. Returns the amount.

    It walks backwards, depth first, and never tries again a link that led nowhere.
    """
    graph = routing.demand.graph
    backward = routing.backward
    tried = routing.tried
    walk = routing.walk
    distance = graph.distance
    lengths = packing.lengths
    loss = packing.seat.loss
    per_capacity = packing.per_capacity
    source = routing.demand.origins[routing.origin]
    flow = packing.amounts[routing.origin * len(loss) :]
    node = target
    depth = 0
    length = 0.0
    sent = 0.0
    on_walk = routing.on_walk
    while depth or tried[node] < backward.first[node + 1]:
        if node == source:
            amount = math.inf
            for link in walk[:depth]:
                amount = min(amount, (1 + loss[link]) / per_capacity[link])
            for link in walk[:depth]:
                loss[link] -= amount * per_capacity[link]
                flow[link] += amount
                on_walk[graph.head[link]] = 0
            node = target
            depth = 0
            length = 0.0
            sent += amount
        elif tried[node] == backward.first[node + 1]:
            depth -= 1
            node = signed(graph.head[walk[depth]])
            length -= lengths[walk[depth]]
            tried[node] += 1
            on_walk[node] = 0
        else:
            link, before = backward.link[tried[node]], signed(backward.next_node[tried[node]])
            free = before != node and not on_walk[before] and loss[link] > 1e-9 - 1
            short = length + lengths[link] + distance[before] <= bar
            if short and free and (graph.through[before] or before == source):
                on_walk[node] = 1
                walk[depth] = link
                node = before
                depth += 1
                length += lengths[link]
            else:
                tried[node] += 1
    return sent


@helper
def rescale_nearest(packing: Packing, nearest: Floats, step: float) -> None:
    """Shrink the origins' bounds as the learner is about to shrink its weights. A lone origin needs no bound."""
    seat = packing.seat
    weights = seat.strategy
    loss = seat.loss
    growth = 0.0
    for i in range(seat.n if len(nearest) > 1 else 0):
        growth += weights[i] * exp(-step * loss[i])
    scale(nearest, inverse(growth))


@kernel
def send_nearest(call: int, packing: Packing, routing: Routing) -> None:
    """Total flow: from one origin, fill the paths that are nearly as short as any pair's.

    Lengths only grow, so an origin's last distance bounds its next from below, and most origins need no new search.
    """
    demand = routing.demand
    seat = packing.seat
    nearest = routing.nearest
    step = packing.eta[0]
    distance = demand.graph.distance
    destination = demand.destination
    begin_step(packing)
    while True:
        routing.origin = origin = position(nearest, smallest(nearest))
        search_from(demand, origin, packing.lengths, True)
        pairs = range(demand.first_pair[origin], demand.first_pair[origin + 1])
        nearest[origin] = math.inf
        for pair in pairs:
            nearest[origin] = min(nearest[origin], distance[destination[pair]])
        bar = smallest(nearest) * (1 + SLACK * step)
        if nearest[origin] * (1 + 1e-9) <= bar:
            break
    offer_bound(packing, smallest(nearest))
    for node in range(len(distance)):
        routing.tried[node] = routing.backward.first[node]
    for pair in pairs:
        if distance[destination[pair]] <= bar:
            sent = fill_short_paths(packing, routing, destination[pair], bar)
            packing.amounts[len(nearest) * seat.n + pair] += sent
            packing.value += sent
    rescale_nearest(packing, nearest, step)
    end_step(packing, True)
    if packing.eta[0] != step:  # the weights have been evened out
        fill(nearest, 0.0)


@helper
def send_on_tree(packing: Packing, routing: Routing, most: float) -> float:
    """Send a multiple of `below` to each node along the last search's tree: `most`, or what the bottleneck allows."""
    graph = routing.demand.graph
    below = routing.below
    loss = packing.seat.loss
    per_capacity = packing.per_capacity
    order = graph.order
    via = graph.via
    tail = graph.tail
    tightest = 0.0
    for at in range(graph.reached - 1, 0, -1):
        node = order[np.uint64(at)]
        below[tail[via[node]]] += below[node]
        tightest = max(tightest, below[node] * per_capacity[via[node]])
    sent = min(most, 1 / tightest)
    flow = packing.amounts[routing.origin * len(loss) :]
    for node in order[1 : graph.reached]:
        flow[via[node]] += sent * below[node]
        loss[via[node]] = -sent * below[node] * per_capacity[via[node]]
    return sent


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
    if balanced:
        packing.value += routing.batch
    end_step(packing, balanced)
