"""Which routes a crowd's pairs admit at the end of a day."""

import math

from arena.core.compiled import Floats, helper, kernel, signed
from arena.core.compiled.vectors import add, assign, fill, normalise_positive
from arena.engine.requests import hand_over_strategy, introduce
from arena.engine.state import MatchState, SeatState
from arena.games.routes.growth import BETTER, admit, ask_for_room, is_review_day, least_likely
from arena.games.routes.hindsight import best_for_driver, own_total
from arena.games.routes.roads import (
    CongestionState,
    Pair,
    UserClass,
    cheapest_held,
    has_drivers,
    is_settled,
    routes_held,
)
from arena.networks.demand import search_from
from arena.networks.routes import extend, is_same_route, price, route_cost, shortest_route

TRIAL_SHARE = 0.01


@helper
def admits(pair: Pair, seat: SeatState) -> bool:
    """Whether this seat takes the routes that its pair admits; or on a fixed list, tries dormant ones again."""
    takes_routes = seat.role.capacity > pair.listed if pair.grows else seat.role.admits and seat.role.adopts
    return takes_routes and not seat.space


@kernel
def admit_routes(call: int, state: MatchState, roads: CongestionState) -> None:
    """Give each pair the day's shortest route if that is new, and now and then its best in hindsight."""
    for k in range(roads.class_count):
        users = roads.classes[k].users
        for turn in range(2 if state.grows and is_review_day(roads.days) else 1):
            if turn:
                find_leaders(state, roads, users)
            for index in range(len(users.demand.amount)):
                if users.pairs[index].fresh:
                    admit_to_pair(state, roads, users, users.pairs[index], not turn)
        ask_for_room(state, users.routes, roads.spare)


@helper
def admit_to_pair(state: MatchState, roads: CongestionState, users: UserClass, pair: Pair, best_today: bool) -> None:
    """Give a pair's `fresh` route to its seats, all in the same slot. A dormant route has its slot already."""
    slot = dormant_slot(state, users, pair) if pair.has_dormant else -1
    is_new = slot < 0
    if is_new:
        slot = free_slot(state, roads, pair)
    users.closed[pair.first_slot + slot] = 0
    users.dormant[pair.first_slot + slot] = 0
    cost = route_cost(users.routes, pair.fresh, users.cost)
    for place in range(pair.first_seat, pair.stop_seat):
        seat = state.seats[place]
        if not admits(pair, seat):
            continue
        gently = is_settled(state, users) and seat.role.adopts
        if gently:
            fill(roads.shares[: seat.n + 1], 0.0)
            assign(roads.shares[: seat.n], 1.0, seat.strategy)
        if is_new:
            admit(seat, slot, pair.fresh, cost, best_today)
        elif not gently:
            introduce(seat, slot, best_today)
        if gently:
            try_out(seat, slot, roads.shares)
    pair.fresh = 0


@helper
def try_out(seat: SeatState, slot: int, before: Floats) -> None:
    """Give a route a small share, from which it must grow by learning.

    A learner's own way is to give a newcomer as much as any other route, which would throw a settled crowd into days
    as wild as its first.
    """
    strategy = seat.strategy
    assign(strategy, 1.0, before)
    strategy[slot] = TRIAL_SHARE
    normalise_positive(strategy)
    hand_over_strategy(seat)


@helper
def dormant_slot(state: MatchState, users: UserClass, pair: Pair) -> int:
    """Where the `fresh` route lies dormant, or -1."""
    for slot in range(pair.first_slot, pair.first_slot + routes_held(state, pair)):
        if users.dormant[slot] and is_same_route(users.routes, signed(users.names[slot]), pair.fresh):
            return slot - pair.first_slot
    return -1


@helper
def sum_shares(state: MatchState, roads: CongestionState, pair: Pair) -> float:
    """Sum the strategies of a pair's admitting seats in `shares`, and return their number."""
    shares = roads.shares[: routes_held(state, pair)]
    fill(shares, 0.0)
    seats = 0.0
    for place in range(pair.first_seat, pair.stop_seat):
        if admits(pair, state.seats[place]):
            add(shares, 1.0, state.seats[place].strategy)
            seats += 1
    return seats


@helper
def free_slot(state: MatchState, roads: CongestionState, pair: Pair) -> int:
    """The first unused slot; in a full set, that of the route which the pair's seats play least."""
    leader = state.seats[pair.leader]
    if leader.n < leader.role.capacity:
        return leader.n
    sum_shares(state, roads, pair)
    return least_likely(roads.shares[: leader.n], max(pair.listed, 1))  # action 0 stays, for agents fixed on it


@helper
def find_leaders(state: MatchState, roads: CongestionState, users: UserClass) -> None:
    """Set each growing pair's `fresh` to its best route in hindsight, if it holds none as good."""
    demand = users.demand
    routes = users.routes
    graph = demand.graph
    last_node = routes.size + roads.spare // 3 - len(graph.distance)  # a pair that would pass it waits its turn
    price(routes, users.cost_total)
    for origin in range(len(demand.origins)):
        search_from(demand, origin, users.cost_total, False)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair = users.pairs[index]
            target = demand.destination[index]
            if not pair.grows or routes.size > last_node:
                continue
            if has_drivers(roads):
                pair.fresh = leader_for_driver(state, roads, users, pair, origin, target)
            elif graph.distance[target] < BETTER * cheapest_held(state, users, pair):
                pair.fresh = shortest_route(routes, graph, origin, demand.origins[origin], target)


@helper
def leader_for_driver(
    state: MatchState, roads: CongestionState, users: UserClass, pair: Pair, root: int, target: int
) -> int:
    """The best route in hindsight of the driver whose turn it is, or 0 if the pair holds one as good."""
    routes = users.routes
    place = pair.first_seat + int(math.sqrt(roads.days)) % (pair.stop_seat - pair.first_seat)
    joined = roads.joined_total[pair.kind]
    correction = roads.own_load_correction[place]
    node = users.demand.origins[root]
    best = best_for_driver(roads, users, pair, place, node, target)
    names = state.seats[pair.leader].outcome.names
    for slot in range(len(names)):
        route = names[slot]
        cost = 0.0
        while route >= routes.roots:
            cost += own_total(roads, users, joined, correction, signed(routes.link[route]))
            route = routes.parent[route]
        if best >= BETTER * cost and not users.dormant[pair.first_slot + slot]:
            return 0
    leader = root
    while node != target:
        leader = extend(routes, leader, roads.exits[node])
        node = signed(users.demand.graph.head[roads.exits[node]])
    return leader
