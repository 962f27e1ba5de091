"""Which routes a crowd's pairs admit at the end of a day."""

import math

from arena.core.compiled import helper, signed
from arena.core.compiled.vectors import add, fill
from arena.engine.state import MatchState, SeatState
from arena.games.routes.growth import BETTER, admit, ask_for_room, is_review_day, least_likely
from arena.games.routes.hindsight import best_for_driver
from arena.games.routes.roads import CongestionState, Pair, cheapest_held, has_drivers
from arena.networks.demand import search_from
from arena.networks.routes import extend, price, shortest_route


@helper
def admits(pair: Pair, seat: SeatState) -> bool:
    """Whether this seat takes the routes that its pair admits."""
    return pair.grows and not seat.space and seat.role.capacity > pair.listed


@helper
def admit_routes(state: MatchState, roads: CongestionState) -> None:
    """Give each pair the day's shortest route if that is new, and now and then its best in hindsight."""
    admit_fresh(state, roads, True)
    if is_review_day(state.round):
        find_leaders(state, roads)
        admit_fresh(state, roads, False)
    ask_for_room(state, roads.routes, roads.spare)


@helper
def admit_fresh(state: MatchState, roads: CongestionState, best_today: bool) -> None:
    """Give each pair's `fresh` route to its seats, all in the same slot."""
    for index in range(len(roads.demand.amount)):
        pair = roads.pairs[index]
        if pair.fresh:
            slot = free_slot(state, roads, pair)
            for place in range(pair.first_seat, pair.stop_seat):
                if admits(pair, state.seats[place]):
                    admit(state.seats[place], slot, pair.fresh, best_today)
            pair.fresh = 0


@helper
def free_slot(state: MatchState, roads: CongestionState, pair: Pair) -> int:
    """The first unused slot; in a full set, that of the route which the pair's seats play least."""
    leader = state.seats[pair.leader]
    if leader.n < leader.role.capacity:
        return leader.n
    shares = roads.shares[: leader.n]
    fill(shares, 0.0)
    for place in range(pair.first_seat, pair.stop_seat):
        if admits(pair, state.seats[place]):
            add(shares, 1.0, state.seats[place].strategy)
    return least_likely(shares, max(pair.listed, 1))  # action 0 stays too, for agents that are fixed on it


@helper
def find_leaders(state: MatchState, roads: CongestionState) -> None:
    """Set each growing pair's `fresh` to its best route in hindsight, if it holds none as good."""
    demand = roads.demand
    routes = roads.routes
    graph = roads.demand.graph
    last_node = routes.size + roads.spare // 2 - len(graph.distance)  # a pair that would pass it waits its turn
    price(routes, roads.cost_total)
    for origin in range(len(demand.origins)):
        search_from(demand, origin, roads.cost_total, False)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair = roads.pairs[index]
            target = demand.destination[index]
            if not pair.grows or routes.size > last_node:
                continue
            if has_drivers(roads):
                pair.fresh = leader_for_driver(state, roads, pair, origin, target)
            elif graph.distance[target] < BETTER * cheapest_held(state, roads, pair):
                pair.fresh = shortest_route(routes, graph, origin, demand.origins[origin], target)


@helper
def leader_for_driver(state: MatchState, roads: CongestionState, pair: Pair, root: int, target: int) -> int:
    """The best route in hindsight of the driver whose turn it is, or 0 if the pair holds one as good."""
    routes = roads.routes
    place = pair.first_seat + int(math.sqrt(state.round)) % (pair.stop_seat - pair.first_seat)
    joined = roads.joined_total[pair.kind]
    own_load_correction = roads.own_load_correction[place]
    node = roads.demand.origins[root]
    best = best_for_driver(roads, pair, place, node, target)
    for route in state.seats[pair.leader].outcome.names:
        cost = 0.0
        while route >= routes.roots:
            cost += joined[routes.link[route]] - own_load_correction[routes.link[route]]
            route = routes.parent[route]
        if best >= BETTER * cost:
            return 0
    leader = root
    while node != target:
        leader = extend(routes, leader, roads.exits[node])
        node = signed(roads.demand.graph.head[roads.exits[node]])
    return leader
