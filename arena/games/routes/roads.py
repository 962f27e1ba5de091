"""The state of a crowd's match, and one day of it."""

import math

from arena.engine.board import FULL, NEEDS_ROOM, Board, Place, round_weight
from arena.games.routes.base import show_links
from arena.networks.demand import Demand, search_from
from arena.networks.latency import Latency, cost_and_slope, price_links
from arena.networks.routes import Routes, load, price, shortest_route
from arena.networks.search import Graph
from arena_agents.core.native import Floats, Ints, Matrix, Struct, helper, invoke
from arena_agents.core.numerics import add, assign, dot, fill
from arena_agents.core.seat import ADMIT

TOLERANCE = 0.25  # a route this much slower than the day's fastest has loss 1
FREE_TRIP = 0.01  # for that purpose no trip is faster than this share of the day's mean
FIRST_DAYS, WIDENING, NARROWING = 50, 1.25, 0.998  # after its wild first days, a seat's scale follows its own excess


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
    toll: Floats
    flow: Floats
    cost: Floats
    flow_total: Floats
    cost_total: Floats
    scratch: Floats
    usage: Floats  # the links of the seat in hand; otherwise zero
    shares: Floats
    reach: Floats  # by seat, the least span of its scale
    twins: Ints  # by action, a seat of the pair in hand whose losses are known
    shortest: float  # today's demand times distance, where routes grow
    ceiling: float
    unit: float
    spare: int  # the most nodes that a day can add to `routes`
    complete: bool  # every seat lists every route
    kinds: Floats  # drivers' weights; empty for populations
    joined: Matrix  # kind, link: the cost with one more driver
    joined_total: Matrix
    relief: Matrix  # driver, link: what `joined_total` overstates, for the days on which the driver was there already
    backward: Graph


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
    price_links(roads.latency, roads.cost, flow, 1.0, 0.0)
    for kind in range(len(roads.kinds)):
        price_links(roads.latency, roads.joined[kind], flow, 1.0, roads.kinds[kind])
    price(routes, roads.cost)


@helper
def mark_usage(roads: Roads, seat: Place, drawn: bool) -> None:
    routes, usage = roads.routes, roads.usage
    if seat.space:
        assign(usage, 1.0, seat.played if drawn else seat.strategy)
        return
    for i in range(seat.action if drawn else 0, seat.action + 1 if drawn else seat.n):
        node, share = seat.names[i], 1.0 if drawn else seat.strategy[i]
        while node >= routes.roots:
            usage[routes.link[node]] += share
            node = routes.parent[node]


@helper
def driver_cost(roads: Roads, pair: Pair, link: int) -> float:
    """A link's cost if the driver in hand surely takes it, and the others do as they did."""
    usage = roads.usage[link]
    if usage == 0 or usage == 1:
        return float(roads.cost[link] if usage else roads.joined[pair.kind, link])
    return cost_and_slope(roads.latency, link, roads.flow[link] + pair.weight * (1 - usage))[0]


@helper
def release(roads: Roads, pair: Pair, place: int, link: int, commit: bool) -> None:
    if commit and len(roads.relief) and roads.usage[link]:
        roads.relief[place, link] += roads.joined[pair.kind, link] - driver_cost(roads, pair, link)
    roads.usage[link] = 0.0


@helper
def write_losses(board: Board, roads: Roads, pair: Pair, place: int, drawn: bool, commit: bool) -> None:
    """What each of a seat's actions would have cost."""
    seat, routes, drivers = board.seats[place], roads.routes, len(roads.kinds) > 0
    loss, watching = seat.loss, len(seat.context) > 0
    twin = roads.twins[seat.action] if drawn and not seat.space else -1
    known = pair.first_seat <= twin < place and board.seats[twin].n == seat.n
    marked = drivers and not (known and roads.complete)
    if marked:
        mark_usage(roads, seat, drawn)
    if known:
        assign(loss, 1.0, board.seats[twin].loss)
    else:
        for i in range(seat.n):
            if seat.space:
                loss[i] = driver_cost(roads, pair, i) if drivers else roads.cost[i]
            elif drivers:
                node, loss[i] = seat.names[i], 0.0
                while node >= routes.roots:
                    loss[i] += driver_cost(roads, pair, routes.link[node])
                    node = routes.parent[node]
            else:
                loss[i] = routes.value[seat.names[i]]
        if drawn and not seat.space:
            roads.twins[seat.action] = place
    if marked:
        for i in range(seat.n):
            if seat.space:
                release(roads, pair, place, i, commit)
            elif i == seat.action or not drawn:
                node = seat.names[i]
                while node >= routes.roots:
                    release(roads, pair, place, routes.link[node], commit)
                    node = routes.parent[node]
    if watching:
        mark_usage(roads, seat, seat.draws)
        show_links(seat, roads.cost, roads.unit, roads.usage)
        fill(roads.usage, 0.0)


@helper
def choose_scale(board: Board, roads: Roads, place: int, fastest: float, floor: float) -> None:
    """Congested costs have no handy limit, so each day has its own scale. A seat's scale tells it nothing hidden."""
    seat = board.seats[place]
    loss, least, most = seat.loss, fastest, 0.0
    for i in range(seat.n):
        least, most = loss[i] if loss[i] < least else least, loss[i] if loss[i] > most else most
    if roads.ceiling:
        seat.bounded = seat.bounded and most <= roads.ceiling * (1 + 1e-12)
    elif seat.feedback == FULL and not seat.space:
        # Where others keep swinging, the rare terrible days matter most, and clipping them would hide them for ever.
        seat.low, seat.span = least, max(TOLERANCE * max(least, floor), roads.reach[place])
        if board.round >= FIRST_DAYS:
            clipped = dot(seat.strategy, loss) - least > 0.5 * seat.span
            roads.reach[place] = WIDENING * seat.span if clipped else NARROWING * roads.reach[place]
    else:
        today = dot(seat.played, loss) if seat.space else loss[seat.action]
        mean = (seat.paid_total + today) / (board.round + 1)
        seat.span = 2 * mean if mean > 0 else 1.0


@helper
def settle_day(board: Board, roads: Roads, drawn: bool) -> None:
    demand, routes, graph = roads.demand, roads.routes, roads.demand.graph
    weight = round_weight(board, board.round + 1)
    add(roads.flow_total, weight, roads.flow)
    add(routes.total[: routes.size], weight, routes.flow)
    add(roads.cost_total, 1.0, roads.cost)
    for kind in range(len(roads.kinds)):
        add(roads.joined_total[kind], 1.0, roads.joined[kind])
    for i in range(len(roads.twins)):
        roads.twins[i] = -1
    everyone = 0.0
    for index in range(len(demand.amount)):
        everyone += demand.amount[index]
    floor, roads.shortest = FREE_TRIP * dot(roads.flow, roads.cost) / everyone + 1e-100, 0.0
    for origin in range(len(demand.origins)):
        if board.grows:
            search_from(demand, origin, roads.cost, True)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair, target = roads.pairs[index], demand.destination[index]
            fastest = graph.distance[target] if pair.grows and not len(roads.kinds) else math.inf
            for place in range(pair.first_seat, pair.stop_seat):
                write_losses(board, roads, pair, place, drawn, True)
                choose_scale(board, roads, place, fastest, floor)
            roads.shortest += demand.amount[index] * graph.distance[target]
            if pair.grows:
                known, least = board.seats[pair.leader].names, math.inf
                for i in range(len(known)):
                    least = routes.value[known[i]] if routes.value[known[i]] < least else least
                if least > graph.distance[target] * (1 + 1e-9):
                    pair.fresh = shortest_route(routes, graph, origin, demand.origins[origin], target)


@helper
def admits(pair: Pair, seat: Place) -> bool:
    return pair.grows and not seat.space and seat.capacity > pair.listed


@helper
def admit_routes(board: Board, roads: Roads) -> None:
    """Give each pair the route that it found today. In a full set it replaces the least likely one."""
    for index in range(len(roads.demand.amount)):
        pair = roads.pairs[index]
        if not pair.fresh:
            continue
        leader = board.seats[pair.leader]
        slot = leader.n
        if slot == leader.capacity:
            shares = roads.shares[:slot]
            fill(shares, 0.0)
            for place in range(pair.first_seat, pair.stop_seat):
                if admits(pair, board.seats[place]):
                    add(shares, 1.0, board.seats[place].strategy)
            slot = max(pair.listed, 1)  # action 0 stays too, for agents that are fixed on it
            for i in range(slot + 1, len(shares)):
                slot = i if shares[i] < shares[slot] else slot
        for place in range(pair.first_seat, pair.stop_seat):
            seat = board.seats[place]
            if admits(pair, seat):
                seat.n, seat.newcomer = max(seat.n, slot + 1), slot
                seat.names[slot], seat.average[slot] = pair.fresh, 0.0
                invoke(seat.kernel, ADMIT, seat, seat.own)
        pair.fresh = 0
    if roads.routes.size + roads.spare > len(roads.routes.parent):
        board.halted = NEEDS_ROOM
