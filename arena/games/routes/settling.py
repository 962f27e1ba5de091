"""Settling a crowd's day: what each seat's actions cost, and the totals."""

import math

from arena.core.compiled import helper, signed
from arena.core.compiled.vectors import add, assign, fill
from arena.engine.state import MatchState, SeatState, round_weight
from arena.games.routes.base import show_links
from arena.games.routes.growth import BETTER
from arena.games.routes.moments import expected_cost
from arena.games.routes.roads import (
    CongestionState,
    Pair,
    UserClass,
    cheapest_held,
    has_drivers,
    is_settled,
    mark_usage,
)
from arena.games.routes.scale import clip_on
from arena.networks.demand import search_from
from arena.networks.routes import shortest_route


@helper
def write_given_costs(users: UserClass, seat: SeatState) -> None:
    """A population takes the day's costs as given."""
    if seat.space:
        assign(seat.outcome.cost, 1.0, users.cost)
    else:
        for i in range(seat.n):
            seat.outcome.cost[i] = users.routes.value[seat.outcome.names[i]]


@helper
def write_driver_costs(
    state: MatchState, roads: CongestionState, users: UserClass, pair: Pair, place: int, drawn: bool, commit: bool
) -> None:
    """What each of a driver's actions would have cost, had the others done as they did."""
    seat = state.seats[place]
    routes, toll = users.routes, users.toll
    usage, own_time = roads.usage, roads.own_time
    joined = roads.joined[pair.kind]
    twin = roads.same_route_seat[seat.action] if drawn and not seat.space else -1
    known = pair.first_seat <= twin < place and state.seats[twin].n == seat.n
    if known:
        assign(seat.outcome.cost, 1.0, state.seats[twin].outcome.cost)
        if roads.complete:
            return
    used = roads.used[: mark_usage(roads, routes, seat, drawn)]
    for link in used:
        if drawn:
            own_time[link] = roads.time[link]
        else:
            own_time[link] = expected_cost(roads.moments, roads.latency, link, pair.weight, usage[link])
    if seat.space:
        for i in range(seat.n):
            seat.outcome.cost[i] = (own_time[i] if usage[i] else joined[i]) + toll[i]
    elif not known:
        for i in range(seat.n):
            node = seat.outcome.names[i]
            cost = 0.0
            while node >= routes.roots:
                last = routes.link[node]
                cost += (own_time[last] if usage[last] else joined[last]) + toll[last]
                node = routes.parent[node]
            seat.outcome.cost[i] = cost
        if drawn:
            roads.same_route_seat[seat.action] = place
    for link in used:
        usage[link] = 0.0
        if commit and not roads.complete:
            roads.own_load_correction[place, link] += joined[link] - own_time[link]


@helper
def price_closed(seat: SeatState) -> None:
    """A closed action is shown as worse than the dearest open one, by a loss of 1. Infinity would stop all learning."""
    cost = seat.outcome.cost
    closed = seat.outcome.closed
    dearest = -math.inf
    for i in range(seat.n):
        dearest = dearest if closed[i] else max(dearest, cost[i])
    for i in range(seat.n):
        cost[i] = dearest + seat.role.span if closed[i] else cost[i]


@helper
def write_costs(
    state: MatchState, roads: CongestionState, users: UserClass, pair: Pair, place: int, drawn: bool, commit: bool
) -> None:
    """Write a seat's costs. `commit` says that the day is played, and not only foreseen."""
    seat = state.seats[place]
    if has_drivers(roads):
        write_driver_costs(state, roads, users, pair, place, drawn, commit)
    else:
        write_given_costs(users, seat)
    if seat.outcome.has_closed:
        price_closed(seat)


@helper
def add_to_totals(state: MatchState, roads: CongestionState) -> None:
    """Those that the classes share."""
    roads.days += 1
    add(roads.flow_total, round_weight(state, state.round + 1), roads.flow)
    for kind in range(len(roads.driver_weights)):
        add(roads.joined_total[kind], 1.0, roads.joined[kind])


@helper
def settle_class(state: MatchState, roads: CongestionState, users: UserClass, drawn: bool) -> None:
    """Add the day to the totals, tell each seat its outcome, and note the shortest routes that pairs lack."""
    demand = users.demand
    routes = users.routes
    graph = demand.graph
    weight = round_weight(state, state.round + 1)
    clip = clip_on(roads.days)
    link_clip = math.inf if is_settled(state, users) else clip  # clipped link by link, short paths would look cheap
    add(users.flow_total, weight, users.flow)
    add(routes.total[: routes.size], weight, routes.flow)
    add(users.cost_total, 1.0, users.cost)
    for i in range(len(roads.same_route_seat)):
        roads.same_route_seat[i] = -1
    users.shortest = 0.0
    for origin in range(len(demand.origins)):
        if state.grows:
            search_from(demand, origin, users.cost, True)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair = users.pairs[index]
            target = demand.destination[index]
            for place in range(pair.first_seat, pair.stop_seat):
                seat = state.seats[place]
                write_costs(state, roads, users, pair, place, drawn, True)
                seat.outcome.clip = link_clip if seat.space else clip
                if len(seat.outcome.context):
                    mark_usage(roads, routes, seat, seat.role.draws)
                    show_links(seat, users.cost, roads.unit, roads.usage)
                    fill(roads.usage, 0.0)
            users.shortest += demand.amount[index] * graph.distance[target]
            if pair.grows and graph.distance[target] < BETTER * cheapest_held(state, users, pair):
                pair.fresh = shortest_route(routes, graph, origin, demand.origins[origin], target)
            elif pair.has_dormant and not pair.grows:
                pair.fresh = cheapest_if_dormant(users, pair)


@helper
def cheapest_if_dormant(users: UserClass, pair: Pair) -> int:
    """The day's cheapest route of a fixed list if that is dormant, and otherwise 0."""
    value = users.routes.value
    cheapest = pair.first_slot
    for slot in range(pair.first_slot, pair.first_slot + pair.listed):
        cheapest = slot if value[users.names[slot]] < value[users.names[cheapest]] else cheapest
    return signed(users.names[cheapest]) if users.dormant[cheapest] else 0
