"""The state of a crowd's match, and how its choices load and price the links."""

import math

from arena.core.compiled import Floats, Indices, Ints, Kernel, Matrix, Struct, helper, invoke, kernel
from arena.core.compiled.vectors import add, assign, fill
from arena.engine.state import PLAY, MatchState, SeatState
from arena.games.routes.moments import Moments, add_driver, clear_links, expected_cost
from arena.networks.demand import Demand
from arena.networks.latency import Latency, price_links
from arena.networks.routes import Routes, load, price
from arena.networks.search import Graph
from arena.networks.timeline import Conditions


class Pair(Struct):
    """The seats of one class that travel between the same two nodes, and share their routes."""

    first_seat: int
    stop_seat: int
    weight: float  # the demand that each of its seats carries
    kind: int  # for drivers: pairs of one weight share a row of `joined`
    first_slot: int  # in its class's arrays by slot
    listed: int  # the routes that it starts with and always keeps
    grows: bool
    leader: int  # if it grows, a seat that holds all its routes
    fresh: int  # the route that it is about to admit, or 0
    has_dormant: bool


class UserClass(Struct):
    """One class of driver. A crowd without classes is one. Its costs are in units of time, tolls included."""

    demand: Demand
    pairs: Pair
    routes: Routes
    value_of_time: float
    usual_amount: Floats  # by pair, before any event
    shortest: float  # today's demand times distance, where routes grow

    # By link.
    toll: Floats
    flow: Floats
    cost: Floats
    flow_total: Floats  # like every total here, over the present period
    cost_total: Floats

    # By slot, one pair's after another's.
    names: Indices
    closed: Indices
    dormant: Indices  # out of use when the conditions last changed, and so to be met as new
    start: Floats  # the shares with which the match begins; empty if it has none


class Member(Struct):
    users: UserClass


class CongestionState(Struct):
    classes: Member
    class_count: int
    conditions: Conditions
    # Kernels of their own, so that a match which has no use for them need not wait for them to compile.
    grower: Kernel
    previewer: Kernel
    expecter: Kernel
    changer: Kernel
    diverter: Kernel
    link_diverter: Kernel
    first_change: int  # the first day that the game must prepare, or 0
    days: int  # played in the present period
    latency: Latency  # of time alone, which is infinite on a closed link
    free_time: Floats
    moments: Moments  # for drivers whose routes are not drawn
    closed: Indices
    any_closed: bool
    flow: Floats
    time: Floats
    flow_total: Floats
    scratch_time: Floats
    scratch_cost: Floats
    usage: Floats  # the chance that the seat in hand takes each link; otherwise zero
    used: Indices  # the links where that is not zero
    own_time: Floats  # there, the time if it surely takes the link
    shares: Floats
    same_route_seat: Ints  # by action, a seat of the pair in hand whose losses are known
    unit: float
    spare: int  # the most nodes that a day can add to a class's `routes`
    complete: bool  # every seat lists every route
    driver_weights: Floats  # drivers' weights; empty for populations
    usual_weights: Floats
    joined: Matrix  # kind, link: the time with one more driver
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
def is_settled(state: MatchState, users: UserClass) -> bool:
    """Whether the wild first days are behind a class: it had a start, or has met an event since."""
    return state.period > 0 or len(users.start) > 0


@helper
def routes_held(state: MatchState, pair: Pair) -> int:
    return state.seats[pair.leader].n if pair.grows else pair.listed


@helper
def cheapest_held(state: MatchState, users: UserClass, pair: Pair) -> float:
    """Of a growing pair's routes that are not dormant, as they were last priced."""
    names = state.seats[pair.leader].outcome.names
    least = math.inf
    for slot in range(len(names)):
        if not (pair.has_dormant and users.dormant[pair.first_slot + slot]):
            least = min(least, users.routes.value[names[slot]])
    return least


@helper
def load_links(state: MatchState, roads: CongestionState, drawn: bool) -> None:
    """Turn the seats' strategies or drawn routes into link flows and times."""
    fill(roads.flow, 0.0)
    for k in range(roads.class_count):
        load_class(state, roads.classes[k].users, drawn)
        add(roads.flow, 1.0, roads.classes[k].users.flow)
    if has_drivers(roads) and not drawn:
        invoke(roads.expecter, PLAY, state, roads)
    else:
        price_links(roads.latency, roads.time, roads.flow, 1.0, 0.0)
        for kind in range(len(roads.driver_weights)):
            price_links(roads.latency, roads.joined[kind], roads.flow, 1.0, roads.driver_weights[kind])
    price_routes(roads)


@helper
def load_class(state: MatchState, users: UserClass, drawn: bool) -> None:
    routes = users.routes
    flow = users.flow
    by_route = routes.flow
    fill(flow, 0.0)
    fill(by_route[: routes.size], 0.0)
    for index in range(len(users.demand.amount)):
        pair = users.pairs[index]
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


@helper
def price_routes(roads: CongestionState) -> None:
    """From the links' times, write what each link and route costs each class."""
    for k in range(roads.class_count):
        users = roads.classes[k].users
        assign(users.cost, 1.0, roads.time)
        add(users.cost, 1.0, users.toll)
        price(users.routes, users.cost)


@kernel
def time_in_expectation(call: int, state: MatchState, roads: CongestionState) -> None:
    """Each link's expected time, as it is and with one more driver of each weight."""
    moments, latency = roads.moments, roads.latency
    clear_links(moments)
    for k in range(roads.class_count):
        users = roads.classes[k].users
        for index in range(len(users.demand.amount)):
            pair = users.pairs[index]
            for place in range(pair.first_seat, pair.stop_seat):
                for link in roads.used[: mark_usage(roads, users.routes, state.seats[place], False)]:
                    load = pair.weight * latency.per_reference[link]
                    add_driver(moments, moments.cumulants[link], load, roads.usage[link], 1.0)
                    roads.usage[link] = 0.0
    for link in range(len(roads.time)):
        roads.time[link] = expected_cost(moments, latency, link, 0.0, 0.0)
        for kind in range(len(roads.driver_weights)):
            roads.joined[kind, link] = expected_cost(moments, latency, link, roads.driver_weights[kind], 0.0)


@helper
def mark_usage(roads: CongestionState, routes: Routes, seat: SeatState, drawn: bool) -> int:
    """Fill `usage` and `used`, and return the number of links in use. The caller sets `usage` to zero again."""
    usage, used = roads.usage, roads.used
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
