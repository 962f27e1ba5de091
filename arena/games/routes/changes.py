"""The morning of a day on which a crowd's conditions change, or on which it takes up its start."""

import math

from arena.core.compiled import helper, invoke, kernel
from arena.core.compiled.vectors import assign, fill
from arena.engine.diversion import leave_out_closed
from arena.engine.requests import hand_over_strategy
from arena.engine.state import CHANGE, MatchState, SeatState
from arena.games.routes.admission import admit_to_pair, sum_shares
from arena.games.routes.growth import BETTER
from arena.games.routes.roads import CongestionState, Pair, UserClass, cheapest_held, price_routes, routes_held
from arena.games.routes.settling import price_closed, write_given_costs
from arena.networks.demand import search_from
from arena.networks.events import CAPACITY, CLOSED, DEMAND, TOLL
from arena.networks.latency import price_links
from arena.networks.routes import route_cost, shortest_route
from arena.networks.timeline import bring_to

OUT_OF_USE = 1e-3  # a route's share of its pair


@helper
def clear_totals(roads: CongestionState) -> None:
    roads.days = 0
    fill(roads.flow_total, 0.0)
    for kind in range(len(roads.driver_weights)):
        fill(roads.joined_total[kind], 0.0)
    for place in range(len(roads.own_load_correction)):
        fill(roads.own_load_correction[place], 0.0)
    for k in range(roads.class_count):
        users = roads.classes[k].users
        fill(users.flow_total, 0.0)
        fill(users.cost_total, 0.0)
        fill(users.routes.total[: users.routes.size], 0.0)


@helper
def take_up_conditions(roads: CongestionState) -> bool:
    """Set the links and the demand as `conditions` has them, and price the last flows so.

    Returns whether any link has closed or opened.
    """
    now = roads.conditions.now
    closes_or_opens = roads.any_closed = False
    for link in range(len(roads.closed)):
        closed = now[CLOSED, link] > 0
        closes_or_opens |= closed != (roads.closed[link] > 0)
        roads.any_closed |= closed
        roads.closed[link] = closed
        roads.latency.constant[link] = math.inf if closed else roads.free_time[link]
        roads.latency.per_reference[link] = 1 / now[CAPACITY, link]
    assign(roads.driver_weights, now[DEMAND, 0], roads.usual_weights)
    for k in range(roads.class_count):
        users = roads.classes[k].users
        amount = users.demand.amount
        assign(users.toll, 1 / users.value_of_time, now[TOLL])
        assign(amount, now[DEMAND, 0], users.usual_amount)
        for index in range(len(amount)):
            pair = users.pairs[index]
            pair.weight = amount[index] / (pair.stop_seat - pair.first_seat)
    price_links(roads.latency, roads.time, roads.flow, 1.0, 0.0)
    price_routes(roads)
    return closes_or_opens


@kernel
def change_conditions(call: int, state: MatchState, roads: CongestionState) -> None:
    """Answer CHANGE."""
    state.next_change = bring_to(roads.conditions, state.round + 1)
    clear_totals(roads)
    for place in range(state.count if roads.any_closed else 0):  # so that none is on a link on the day that it opens
        if adopts_on_links(state.seats[place]):
            invoke(roads.link_diverter, CHANGE, state.seats[place], state.seats[place].paths)
    closes_or_opens = take_up_conditions(roads)
    for k in range(roads.class_count):
        users = roads.classes[k].users
        demand = users.demand
        for origin in range(len(demand.origins)):
            if state.grows and closes_or_opens:
                search_from(demand, origin, users.cost, False)
            for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
                if state.round:
                    mark_dormant(state, roads, users, users.pairs[index])
                if closes_or_opens or is_starting(state, users):
                    reroute_pair(state, roads, users, origin, index)


@helper
def adopts_on_links(seat: SeatState) -> bool:
    return bool(seat.space) and seat.role.adopts and not seat.role.gives_lengths


@helper
def is_starting(state: MatchState, users: UserClass) -> bool:
    return not state.round and len(users.start) > 0


@helper
def mark_dormant(state: MatchState, roads: CongestionState, users: UserClass, pair: Pair) -> None:
    """What ruled a route out no longer holds. Unlearning it would take as long as learning it did."""
    seats = sum_shares(state, roads, pair)
    pair.has_dormant = False
    for slot in range(routes_held(state, pair)):
        dormant = roads.shares[slot] < OUT_OF_USE * seats or users.closed[pair.first_slot + slot] > 0
        users.dormant[pair.first_slot + slot] = dormant
        pair.has_dormant |= dormant
    pair.has_dormant &= seats > 0
    state.revisits |= pair.has_dormant


@helper
def reroute_pair(state: MatchState, roads: CongestionState, users: UserClass, origin: int, index: int) -> None:
    """Note which of a pair's routes are closed, and hand its agents the strategies that they are left with."""
    pair = users.pairs[index]
    target = users.demand.destination[index]
    is_affected = is_starting(state, users)
    closes = False
    for slot in range(pair.first_slot, pair.first_slot + routes_held(state, pair)):
        closed = users.routes.value[users.names[slot]] == math.inf
        is_affected |= closed != (users.closed[slot] > 0)
        closes |= closed and not users.closed[slot]
    if closes and pair.grows:
        admit_detour(state, roads, users, pair, origin, target)
    for place in range(pair.first_seat, pair.stop_seat):
        seat = state.seats[place]
        if seat.role.adopts and is_affected:
            write_opening(state, users, pair, seat)
    has_closed = mark_closed(state, users, pair)
    for place in range(pair.first_seat, pair.stop_seat):
        seat = state.seats[place]
        seat.outcome.has_closed = roads.any_closed if seat.space else has_closed
        seat.outcome.voids_bound |= seat.outcome.has_closed
        write_given_costs(users, seat)
        price_closed(seat)
        if adopts_on_links(seat):
            invoke(roads.link_diverter, CHANGE, seat, seat.paths)
            hand_over_strategy(seat)
        elif seat.role.adopts and is_affected and not seat.space:
            leave_out_closed(seat, seat.strategy)
            hand_over_strategy(seat)


@helper
def admit_detour(
    state: MatchState, roads: CongestionState, users: UserClass, pair: Pair, origin: int, target: int
) -> None:
    """The shortest open route at the last flows, so that no seat is left without one."""
    graph = users.demand.graph
    if graph.distance[target] < BETTER * cheapest_held(state, users, pair):
        pair.fresh = route = shortest_route(users.routes, graph, origin, users.demand.origins[origin], target)
        users.routes.value[route] = route_cost(users.routes, route, users.cost)
        admit_to_pair(state, roads, users, pair, True)


@helper
def write_opening(state: MatchState, users: UserClass, pair: Pair, seat: SeatState) -> None:
    """The match's start, or else the seat's own strategy with nothing on the routes that were closed yesterday."""
    strategy = seat.strategy
    routes = users.routes
    if not is_starting(state, users):
        for i in range(0 if seat.space else seat.n):
            strategy[i] = 0.0 if seat.outcome.closed[i] else strategy[i]
    elif not seat.space:
        assign(strategy, 1.0, users.start[pair.first_slot :])
    else:
        fill(strategy, 0.0)
        for slot in range(pair.first_slot, pair.first_slot + pair.listed):
            node = users.names[slot]
            while node >= routes.roots:
                strategy[routes.link[node]] += users.start[slot]
                node = routes.parent[node]


@helper
def mark_closed(state: MatchState, users: UserClass, pair: Pair) -> bool:
    """Returns whether any of the pair's routes is closed."""
    has_closed = False
    for slot in range(pair.first_slot, pair.first_slot + routes_held(state, pair)):
        closed = users.routes.value[users.names[slot]] == math.inf
        users.closed[slot] = closed
        has_closed |= closed
    return has_closed
