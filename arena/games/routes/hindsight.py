"""A crowd's measures: relative gaps, and each seat's best route in hindsight in the whole network."""

import math

from arena.core.compiled import Floats, helper, signed
from arena.core.compiled.vectors import add, assign, dot, smallest
from arena.engine.state import MatchState
from arena.games.routes.roads import CongestionState, Pair, UserClass, has_drivers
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
def time_spent(roads: CongestionState, flow: Floats, share: float) -> float:
    """Everybody's time at that share of the flow. It leaves the links' times in `scratch_time`."""
    time = roads.scratch_time
    price_links(roads.latency, time, flow, share, 0.0)
    spent = 0.0
    for link in range(len(flow)):
        spent += flow[link] * time[link] if flow[link] else 0.0  # a closed link's time is infinite
    return share * spent


@helper
def least_paid(roads: CongestionState, users: UserClass) -> float:
    """What a class would pay on shortest paths, at the times in `scratch_time`."""
    assign(roads.scratch_cost, 1.0, roads.scratch_time)
    add(roads.scratch_cost, 1.0, users.toll)
    return demand_times_distance(users.demand, roads.scratch_cost, False)


@helper
def relative_gap(paid: float, least: float) -> float:
    """The share of what was paid that shortest paths would have saved."""
    return 1 - least / paid if paid > least else 0.0


@helper
def measure_flows(state: MatchState, roads: CongestionState) -> None:
    """Write the gaps and the total times, of the average flow and of the day's."""
    measures = state.measures
    share = 1 / state.weight
    paid = measures[TOTAL_TIME] = time_spent(roads, roads.flow_total, share)
    least = 0.0
    for k in range(roads.class_count):
        users = roads.classes[k].users
        paid += share * dot(users.flow_total, users.toll)
        least += least_paid(roads, users)
    measures[GAP] = relative_gap(paid, least)

    undrawn = has_drivers(roads) and not state.sampled
    spent = time_spent(roads, roads.flow, 1.0)
    tolls = least = expected = 0.0
    for k in range(roads.class_count):
        users = roads.classes[k].users
        tolls += dot(users.flow, users.toll)
        least += users.shortest if state.grows and not undrawn else least_paid(roads, users)
        expected += expected_payments(state, users) if undrawn else 0.0
    measures[LAST_GAP] = relative_gap(spent + tolls, least)
    measures[LAST_TOTAL_TIME] = expected - tolls if undrawn else spent


@helper
def expected_payments(state: MatchState, users: UserClass) -> float:
    """More than the mean flow would pay, since most drivers are on a link on its crowded days."""
    paid = 0.0
    for index in range(len(users.demand.amount)):
        pair = users.pairs[index]
        for place in range(pair.first_seat, pair.stop_seat):
            paid += pair.weight * state.seats[place].ledger.paid
    return paid


@helper
def find_best_routes(state: MatchState, roads: CongestionState, users: UserClass) -> None:
    """Write each seat's `best`, the total of its best route in hindsight."""
    demand = users.demand
    for origin in range(len(demand.origins)):
        if not roads.complete:
            search_from(demand, origin, users.cost_total, False)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair = users.pairs[index]
            target = demand.destination[index]
            for place in range(pair.first_seat, pair.stop_seat):
                seat = state.seats[place]
                if roads.complete:
                    seat.outcome.best = smallest(seat.ledger.total)
                elif has_drivers(roads):
                    best = best_for_driver(roads, users, pair, place, demand.origins[origin], target)
                    seat.outcome.best = best - seat.ledger.origin_total
                else:
                    seat.outcome.best = demand.graph.distance[target] - seat.ledger.origin_total


@helper
def own_total(roads: CongestionState, users: UserClass, joined: Floats, correction: Floats, link: int) -> float:
    """What one driver would have paid on a link, had it been there on each day of the period."""
    return float(joined[link] - correction[link] + roads.days * users.toll[link])


@helper
def follow_common_path(
    roads: CongestionState, users: UserClass, joined: Floats, correction: Floats, origin: int, target: int
) -> float:
    """One driver's total on the path that the last search found, whose links go into `exits`."""
    forward = users.demand.graph
    total = 0.0
    node = target
    while node != origin:
        link = forward.via[node]
        total += own_total(roads, users, joined, correction, signed(link))
        node = signed(forward.tail[link])
        roads.exits[node] = link
    return total


@helper
def best_for_driver(
    roads: CongestionState, users: UserClass, pair: Pair, place: int, origin: int, target: int
) -> float:
    """The length of the shortest path under one driver's own total costs. `exits` gives its link out of each node.

    They are at least the common totals, whose distances the last search left. So a search back from the target can
    drop every node that those distances show to be no better than the common shortest path, which is nearly all.
    """
    backward, exits = roads.backward, roads.exits
    joined = roads.joined_total[pair.kind]
    own_load_correction = roads.own_load_correction[place]
    lower = users.demand.graph.distance
    best = follow_common_path(roads, users, joined, own_load_correction, origin, target)
    onward = backward.distance
    queue = backward.order
    waiting = backward.place
    touched = backward.via
    onward[target] = 0.0
    queue[0] = target
    touched[0] = target
    count = 1
    start = 0
    end = 1
    while start != end:
        node = signed(queue[start])
        start = start + 1 if start + 1 < len(queue) else 0
        waiting[node] = 0
        for k in range(backward.first[node], backward.first[node + 1]):
            before = backward.next_node[k]
            link = backward.link[k]
            length = onward[node] + max(own_total(roads, users, joined, own_load_correction, signed(link)), 0.0)
            if length + lower[before] >= best or length >= onward[before]:
                continue
            if before == origin:
                best = length
                exits[before] = link
            elif backward.through[before]:
                if onward[before] == math.inf:
                    touched[count] = before
                    count += 1
                onward[before] = length
                exits[before] = link
                if not waiting[before]:
                    waiting[before] = 1
                    queue[end] = before
                    end = end + 1 if end + 1 < len(queue) else 0
    for k in range(count):
        onward[touched[k]] = math.inf
    return best
