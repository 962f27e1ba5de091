"""The state of a crowd's match, and one day of it."""

import math

from arena.engine.board import Board, Place, round_weight
from arena.games.routes.base import show_links
from arena.games.routes.growth import BETTER
from arena.games.routes.moments import Moments, add_driver, clear_links, expected_cost
from arena.games.routes.scale import clip_on
from arena.networks.demand import Demand, search_from
from arena.networks.latency import Latency, price_links
from arena.networks.routes import Routes, load, price, shortest_route
from arena.networks.search import Graph
from arena_agents.core.native import Floats, Indices, Ints, Matrix, Struct, helper
from arena_agents.core.numerics import add, assign, fill


class Pair(Struct):
    first_seat: int
    stop_seat: int
    weight: float  # the demand that each of its seats carries
    kind: int  # for drivers: pairs of one weight share a row of `joined`
    listed: int  # the routes that it starts with and always keeps
    grows: bool
    leader: int  # if it grows, a seat that holds all its routes
    fresh: int  # the route that it is about to admit, or 0


class Roads(Struct):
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
    twins: Ints  # by action, a seat of the pair in hand whose losses are known
    shortest: float  # today's demand times distance, where routes grow
    unit: float
    spare: int  # the most nodes that a day can add to `routes`
    complete: bool  # every seat lists every route
    kinds: Floats  # drivers' weights; empty for populations
    joined: Matrix  # kind, link: the cost with one more driver
    joined_total: Matrix
    relief: Matrix  # driver, link: what `joined_total` overstates, for the days on which the driver was there already
    backward: Graph
    exits: Indices


@helper
def has_drivers(roads: Roads) -> bool:
    return len(roads.kinds) > 0


@helper
def load_links(board: Board, roads: Roads, drawn: bool) -> None:
    """Turn the seats' strategies or drawn routes into link flows and costs."""
    routes, flow, by_route = roads.routes, roads.flow, roads.routes.flow
    fill(flow, 0.0)
    fill(by_route[: routes.size], 0.0)
    for index in range(len(roads.demand.amount)):
        pair = roads.pairs[index]
        for place in range(pair.first_seat, pair.stop_seat):
            seat = board.seats[place]
            if seat.space:
                add(flow, pair.weight, seat.played if drawn else seat.strategy)
            elif drawn:
                by_route[seat.names[seat.action]] += pair.weight
            else:
                for i in range(seat.n):
                    by_route[seat.names[i]] += pair.weight * seat.strategy[i]
    load(routes, by_route, flow)
    if has_drivers(roads) and not drawn:
        price_in_expectation(board, roads)
    else:
        price_links(roads.latency, roads.cost, flow, 1.0, 0.0)
        for kind in range(len(roads.kinds)):
            price_links(roads.latency, roads.joined[kind], flow, 1.0, roads.kinds[kind])
    price(routes, roads.cost)


@helper
def price_in_expectation(board: Board, roads: Roads) -> None:
    moments, latency = roads.moments, roads.latency
    clear_links(moments)
    for index in range(len(roads.demand.amount)):
        pair = roads.pairs[index]
        for place in range(pair.first_seat, pair.stop_seat):
            for link in roads.used[: mark_usage(roads, board.seats[place], False)]:
                load = pair.weight * latency.per_reference[link]
                add_driver(moments, moments.cumulants[link], load, roads.usage[link], 1.0)
                roads.usage[link] = 0.0
    for link in range(len(roads.cost)):
        roads.cost[link] = expected_cost(moments, latency, link, 0.0, 0.0)
        for kind in range(len(roads.kinds)):
            roads.joined[kind, link] = expected_cost(moments, latency, link, roads.kinds[kind], 0.0)


@helper
def mark_usage(roads: Roads, seat: Place, drawn: bool) -> int:
    """Fill `usage` and `used`, and return the number of links in use. The caller sets `usage` to zero again."""
    routes, usage, used = roads.routes, roads.usage, roads.used
    count = 0
    if seat.space:
        assign(usage, 1.0, seat.played if drawn else seat.strategy)
        for link in range(len(usage)):
            if usage[link]:
                used[count] = link
                count += 1
        return count
    for i in range(seat.action if drawn else 0, seat.action + 1 if drawn else seat.n):
        share = 1.0 if drawn else seat.strategy[i]
        node = seat.names[i]
        while share and node >= routes.roots:
            last = routes.link[node]
            if not usage[last]:
                used[count] = last
                count += 1
            usage[last] += share
            node = routes.parent[node]
    return count


@helper
def write_population_losses(roads: Roads, seat: Place) -> None:
    if seat.space:
        assign(seat.loss, 1.0, roads.cost)
    else:
        for i in range(seat.n):
            seat.loss[i] = roads.routes.value[seat.names[i]]


@helper
def write_driver_losses(board: Board, roads: Roads, pair: Pair, place: int, drawn: bool, commit: bool) -> None:
    """What each of a driver's actions would have cost, had the others done as they did."""
    seat = board.seats[place]
    routes, usage, own_cost = roads.routes, roads.usage, roads.own_cost
    joined = roads.joined[pair.kind]
    twin = roads.twins[seat.action] if drawn and not seat.space else -1
    known = pair.first_seat <= twin < place and board.seats[twin].n == seat.n
    if known:
        assign(seat.loss, 1.0, board.seats[twin].loss)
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
            seat.loss[i] = own_cost[i] if usage[i] else joined[i]
    elif not known:
        for i in range(seat.n):
            node, cost = seat.names[i], 0.0
            while node >= routes.roots:
                last = routes.link[node]
                cost += own_cost[last] if usage[last] else joined[last]
                node = routes.parent[node]
            seat.loss[i] = cost
        if drawn:
            roads.twins[seat.action] = place
    for link in used:
        usage[link] = 0.0
        if commit and not roads.complete:
            roads.relief[place, link] += joined[link] - own_cost[link]


@helper
def write_losses(board: Board, roads: Roads, pair: Pair, place: int, drawn: bool, commit: bool) -> None:
    if has_drivers(roads):
        write_driver_losses(board, roads, pair, place, drawn, commit)
    else:
        write_population_losses(roads, board.seats[place])


@helper
def settle_day(board: Board, roads: Roads, drawn: bool) -> None:
    demand, routes, graph = roads.demand, roads.routes, roads.demand.graph
    weight = round_weight(board, board.round + 1)
    clip = clip_on(board.round + 1)
    add(roads.flow_total, weight, roads.flow)
    add(routes.total[: routes.size], weight, routes.flow)
    add(roads.cost_total, 1.0, roads.cost)
    for kind in range(len(roads.kinds)):
        add(roads.joined_total[kind], 1.0, roads.joined[kind])
    for i in range(len(roads.twins)):
        roads.twins[i] = -1
    roads.shortest = 0.0
    for origin in range(len(demand.origins)):
        if board.grows:
            search_from(demand, origin, roads.cost, True)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair, target = roads.pairs[index], demand.destination[index]
            for place in range(pair.first_seat, pair.stop_seat):
                seat = board.seats[place]
                write_losses(board, roads, pair, place, drawn, True)
                seat.clip = clip
                if len(seat.context):
                    mark_usage(roads, seat, seat.draws)
                    show_links(seat, roads.cost, roads.unit, roads.usage)
                    fill(roads.usage, 0.0)
            roads.shortest += demand.amount[index] * graph.distance[target]
            if pair.grows and graph.distance[target] < BETTER * cheapest_held(board, roads, pair):
                pair.fresh = shortest_route(routes, graph, origin, demand.origins[origin], target)


@helper
def cheapest_held(board: Board, roads: Roads, pair: Pair) -> float:
    """Of a growing pair's routes, as they were last priced."""
    least = math.inf
    for route in board.seats[pair.leader].names:
        least = min(least, roads.routes.value[route])
    return least
