"""The state of a crowd's match, and one day of it."""

import math

from arena.core.compiled import Floats, Indices, Ints, Matrix, Struct, helper
from arena.core.compiled.vectors import add, assign, fill
from arena.engine.state import MatchState, SeatState, round_weight
from arena.games.routes.base import show_links
from arena.games.routes.growth import BETTER
from arena.games.routes.moments import Moments, add_driver, clear_links, expected_cost
from arena.games.routes.scale import clip_on
from arena.networks.demand import Demand, search_from
from arena.networks.latency import Latency, price_links
from arena.networks.routes import Routes, load, price, shortest_route
from arena.networks.search import Graph


class Pair(Struct):
    first_seat: int
    stop_seat: int
    weight: float  # the demand that each of its seats carries
    kind: int  # for drivers: pairs of one weight share a row of `joined`
    listed: int  # the routes that it starts with and always keeps
    grows: bool
    leader: int  # if it grows, a seat that holds all its routes
    fresh: int  # the route that it is about to admit, or 0


class CongestionState(Struct):
    demand: Demand
    pairs: Pair
    latency: Latency
    routes: Routes
    moments: Moments  # for drivers whose routes are not drawn
    toll: Floats
    flow: Floats
    cost: Floats
    flow_total: Floats
    cost_total: Floats
    scratch: Floats
    usage: Floats  # the chance that the seat in hand takes each link; otherwise zero
    used: Indices  # the links where that is not zero
    own_cost: Floats  # there, the cost if it surely takes the link
    shares: Floats
    same_route_seat: Ints  # by action, a seat of the pair in hand whose losses are known
    shortest: float  # today's demand times distance, where routes grow
    unit: float
    spare: int  # the most nodes that a day can add to `routes`
    complete: bool  # every seat lists every route
    driver_weights: Floats  # drivers' weights; empty for populations
    joined: Matrix  # kind, link: the cost with one more driver
    joined_total: Matrix
    # driver, link: what `joined_total` overstates, for the days on which the driver was there already
    own_load_correction: Matrix
    backward: Graph
    exits: Indices


@helper
def has_drivers(roads: CongestionState) -> bool:
    """Whether the seats are drivers, and not populations."""
    return len(roads.driver_weights) > 0


@helper
def load_links(state: MatchState, roads: CongestionState, drawn: bool) -> None:
    """Turn the seats' strategies or drawn routes into link flows and costs."""
    routes = roads.routes
    flow = roads.flow
    by_route = roads.routes.flow
    fill(flow, 0.0)
    fill(by_route[: routes.size], 0.0)
    for index in range(len(roads.demand.amount)):
        pair = roads.pairs[index]
        for place in range(pair.first_seat, pair.stop_seat):
            seat = state.seats[place]
            if seat.space:
                add(flow, pair.weight, seat.path if drawn else seat.strategy)
            elif drawn:
                by_route[seat.outcome.names[seat.action]] += pair.weight
            else:
                for i in range(seat.n):
                    by_route[seat.outcome.names[i]] += pair.weight * seat.strategy[i]
    load(routes, by_route, flow)
    if has_drivers(roads) and not drawn:
        price_in_expectation(state, roads)
    else:
        price_links(roads.latency, roads.cost, flow, 1.0, 0.0)
        for kind in range(len(roads.driver_weights)):
            price_links(roads.latency, roads.joined[kind], flow, 1.0, roads.driver_weights[kind])
    price(routes, roads.cost)


@helper
def price_in_expectation(state: MatchState, roads: CongestionState) -> None:
    """Each link's expected cost, as it is and with one more driver of each weight."""
    moments, latency = roads.moments, roads.latency
    clear_links(moments)
    for index in range(len(roads.demand.amount)):
        pair = roads.pairs[index]
        for place in range(pair.first_seat, pair.stop_seat):
            for link in roads.used[: mark_usage(roads, state.seats[place], False)]:
                load = pair.weight * latency.per_reference[link]
                add_driver(moments, moments.cumulants[link], load, roads.usage[link], 1.0)
                roads.usage[link] = 0.0
    for link in range(len(roads.cost)):
        roads.cost[link] = expected_cost(moments, latency, link, 0.0, 0.0)
        for kind in range(len(roads.driver_weights)):
            roads.joined[kind, link] = expected_cost(moments, latency, link, roads.driver_weights[kind], 0.0)


@helper
def mark_usage(roads: CongestionState, seat: SeatState, drawn: bool) -> int:
    """Fill `usage` and `used`, and return the number of links in use. The caller sets `usage` to zero again."""
    routes, usage, used = roads.routes, roads.usage, roads.used
    count = 0
    if seat.space:
        assign(usage, 1.0, seat.path if drawn else seat.strategy)
        for link in range(len(usage)):
            if usage[link]:
                used[count] = link
                count += 1
        return count
    for i in range(seat.action if drawn else 0, seat.action + 1 if drawn else seat.n):
        share = 1.0 if drawn else seat.strategy[i]
        node = seat.outcome.names[i]
        while share and node >= routes.roots:
            last = routes.link[node]
            if not usage[last]:
                used[count] = last
                count += 1
            usage[last] += share
            node = routes.parent[node]
    return count


@helper
def write_population_losses(roads: CongestionState, seat: SeatState) -> None:
    """A population takes the day's costs as given."""
    if seat.space:
        assign(seat.outcome.cost, 1.0, roads.cost)
    else:
        for i in range(seat.n):
            seat.outcome.cost[i] = roads.routes.value[seat.outcome.names[i]]


@helper
def write_driver_losses(
    state: MatchState, roads: CongestionState, pair: Pair, place: int, drawn: bool, commit: bool
) -> None:
    """What each of a driver's actions would have cost, had the others done as they did."""
    seat = state.seats[place]
    routes, usage, own_cost = roads.routes, roads.usage, roads.own_cost
    joined = roads.joined[pair.kind]
    twin = roads.same_route_seat[seat.action] if drawn and not seat.space else -1
    known = pair.first_seat <= twin < place and state.seats[twin].n == seat.n
    if known:
        assign(seat.outcome.cost, 1.0, state.seats[twin].outcome.cost)
        if roads.complete:
            return
    used = roads.used[: mark_usage(roads, seat, drawn)]
    for link in used:
        if drawn:
            own_cost[link] = roads.cost[link]
        else:
            own_cost[link] = expected_cost(roads.moments, roads.latency, link, pair.weight, usage[link])
    if seat.space:
        for i in range(seat.n):
            seat.outcome.cost[i] = own_cost[i] if usage[i] else joined[i]
    elif not known:
        for i in range(seat.n):
            node = seat.outcome.names[i]
            cost = 0.0
            while node >= routes.roots:
                last = routes.link[node]
                cost += own_cost[last] if usage[last] else joined[last]
                node = routes.parent[node]
            seat.outcome.cost[i] = cost
        if drawn:
            roads.same_route_seat[seat.action] = place
    for link in used:
        usage[link] = 0.0
        if commit and not roads.complete:
            roads.own_load_correction[place, link] += joined[link] - own_cost[link]


@helper
def write_losses(state: MatchState, roads: CongestionState, pair: Pair, place: int, drawn: bool, commit: bool) -> None:
    """Write a seat's costs. `commit` says that the day is played, and not only foreseen."""
    if has_drivers(roads):
        write_driver_losses(state, roads, pair, place, drawn, commit)
    else:
        write_population_losses(roads, state.seats[place])


@helper
def settle_day(state: MatchState, roads: CongestionState, drawn: bool) -> None:
    """Add the day to the totals, tell each seat its outcome, and note the shortest routes that pairs lack."""
    demand = roads.demand
    routes = roads.routes
    graph = roads.demand.graph
    weight = round_weight(state, state.round + 1)
    clip = clip_on(state.round + 1)
    add(roads.flow_total, weight, roads.flow)
    add(routes.total[: routes.size], weight, routes.flow)
    add(roads.cost_total, 1.0, roads.cost)
    for kind in range(len(roads.driver_weights)):
        add(roads.joined_total[kind], 1.0, roads.joined[kind])
    for i in range(len(roads.same_route_seat)):
        roads.same_route_seat[i] = -1
    roads.shortest = 0.0
    for origin in range(len(demand.origins)):
        if state.grows:
            search_from(demand, origin, roads.cost, True)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair = roads.pairs[index]
            target = demand.destination[index]
            for place in range(pair.first_seat, pair.stop_seat):
                seat = state.seats[place]
                write_losses(state, roads, pair, place, drawn, True)
                seat.outcome.clip = clip
                if len(seat.outcome.context):
                    mark_usage(roads, seat, seat.role.draws)
                    show_links(seat, roads.cost, roads.unit, roads.usage)
                    fill(roads.usage, 0.0)
            roads.shortest += demand.amount[index] * graph.distance[target]
            if pair.grows and graph.distance[target] < BETTER * cheapest_held(state, roads, pair):
                pair.fresh = shortest_route(routes, graph, origin, demand.origins[origin], target)


@helper
def cheapest_held(state: MatchState, roads: CongestionState, pair: Pair) -> float:
    """Of a growing pair's routes, as they were last priced."""
    least = math.inf
    for route in state.seats[pair.leader].outcome.names:
        least = min(least, roads.routes.value[route])
    return least
