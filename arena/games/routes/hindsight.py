"""A crowd's measures: relative gaps, and each seat's best route in hindsight in the whole network."""

import math

from arena.core.compiled import Floats, helper, signed
from arena.core.compiled.vectors import dot, smallest
from arena.engine.state import MatchState
from arena.games.routes.roads import CongestionState, Pair, has_drivers
from arena.networks.demand import demand_times_distance, search_from
from arena.networks.latency import price_links

MEASURES = {
    "gap": "Relative gap of the average flow",
    "last_gap": "Relative gap of the day's flow",
    "total_time": "Total time at the average flow",
    "last_total_time": "Total time on the day",
}
GAP, LAST_GAP, TOTAL_TIME, LAST_TOTAL_TIME = range(4)


@helper
def cost_paid(roads: CongestionState, flow: Floats, share: float) -> float:
    """Everybody's cost at that share of the flow. It leaves the links' costs in `scratch`."""
    price_links(roads.latency, roads.scratch, flow, share, 0.0)
    return share * dot(flow, roads.scratch)


@helper
def relative_gap(paid: float, least: float) -> float:
    return 1 - least / paid if paid > least else 0.0


@helper
def measure_flows(state: MatchState, roads: CongestionState) -> None:
    measures = state.measures
    share = 1 / state.weight
    paid = cost_paid(roads, roads.flow_total, share)
    measures[GAP] = relative_gap(paid, demand_times_distance(roads.demand, roads.scratch, False))
    measures[TOTAL_TIME] = paid - share * dot(roads.flow_total, roads.toll)

    undrawn = has_drivers(roads) and not state.sampled
    paid = cost_paid(roads, roads.flow, 1.0)
    searched = state.grows and not undrawn
    least = roads.shortest if searched else demand_times_distance(roads.demand, roads.scratch, False)
    measures[LAST_GAP] = relative_gap(paid, least)
    measures[LAST_TOTAL_TIME] = (expected_payments(state, roads) if undrawn else paid) - dot(roads.flow, roads.toll)


@helper
def expected_payments(state: MatchState, roads: CongestionState) -> float:
    """More than the mean flow would pay, since most drivers are on a link on its crowded days."""
    paid = 0.0
    for index in range(len(roads.demand.amount)):
        pair = roads.pairs[index]
        for place in range(pair.first_seat, pair.stop_seat):
            paid += pair.weight * state.seats[place].ledger.paid
    return paid


@helper
def find_best_routes(state: MatchState, roads: CongestionState) -> None:
    demand = roads.demand
    for origin in range(len(demand.origins)):
        if not roads.complete:
            search_from(demand, origin, roads.cost_total, False)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair, target = roads.pairs[index], demand.destination[index]
            for place in range(pair.first_seat, pair.stop_seat):
                seat = state.seats[place]
                if roads.complete:
                    seat.outcome.best = smallest(seat.ledger.total)
                elif has_drivers(roads):
                    seat.outcome.best = (
                        best_for_driver(roads, pair, place, demand.origins[origin], target) - seat.ledger.origin_total
                    )
                else:
                    seat.outcome.best = demand.graph.distance[target] - seat.ledger.origin_total


@helper
def best_for_driver(roads: CongestionState, pair: Pair, place: int, origin: int, target: int) -> float:
    """The length of the shortest path under one driver's own total costs. `exits` gives its link out of each node.

    They are at least the common totals, whose distances the last search left. So a search back from the target can
    drop every node that those distances show to be no better than the common shortest path, which is nearly all.
    """
    forward, backward, exits = roads.demand.graph, roads.backward, roads.exits
    joined, own_load_correction, lower = (
        roads.joined_total[pair.kind],
        roads.own_load_correction[place],
        forward.distance,
    )
    best, node = 0.0, target
    while node != origin:
        link = forward.via[node]
        best += joined[link] - own_load_correction[link]
        node = signed(forward.tail[link])
        exits[node] = link
    onward, queue, waiting, touched = backward.distance, backward.order, backward.place, backward.via
    onward[target], queue[0], touched[0], count, start, end = 0.0, target, target, 1, 0, 1
    while start != end:
        node, start = signed(queue[start]), start + 1 if start + 1 < len(queue) else 0
        waiting[node] = 0
        for k in range(backward.first[node], backward.first[node + 1]):
            before, link = backward.next_node[k], backward.link[k]
            length = onward[node] + max(joined[link] - own_load_correction[link], 0.0)
            if length + lower[before] >= best or length >= onward[before]:
                continue
            if before == origin:
                best = length
                exits[before] = link
            elif backward.through[before]:
                if onward[before] == math.inf:
                    touched[count], count = before, count + 1
                onward[before] = length
                exits[before] = link
                if not waiting[before]:
                    waiting[before], queue[end], end = 1, before, end + 1 if end + 1 < len(queue) else 0
    for k in range(count):
        onward[touched[k]] = math.inf
    return best
