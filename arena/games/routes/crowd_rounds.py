"""The kernel of a crowd's match."""

from arena.core.compiled import helper, invoke, kernel
from arena.core.compiled.vectors import assign, fill
from arena.engine.diversion import restore_intention
from arena.engine.requests import begin_with
from arena.engine.state import CHANGE, FORESEE, GROW, MEASURE, PLAY, RESET, MatchState
from arena.games.routes.admission import admits
from arena.games.routes.changes import clear_totals, take_up_conditions
from arena.games.routes.hindsight import find_best_routes, measure_flows
from arena.games.routes.roads import CongestionState, UserClass, has_drivers, load_links
from arena.games.routes.settling import add_to_totals, settle_class, write_costs
from arena.networks.demand import search_from
from arena.networks.routes import clear, shortest_route
from arena.networks.search import forget
from arena.networks.timeline import bring_to


@helper
def begin(state: MatchState, roads: CongestionState) -> None:
    """Clear what the last match left. Day 1 is prepared like any other, from the network as it is without events."""
    state.next_change = roads.first_change
    state.revisits = False
    bring_to(roads.conditions, 0)
    fill(roads.flow, 0.0)
    clear_totals(roads)
    take_up_conditions(roads)


@helper
def begin_class(state: MatchState, roads: CongestionState, users: UserClass) -> None:
    """A pair with no listed route starts on the shortest in an empty network."""
    demand, routes = users.demand, users.routes
    clear(routes)
    forget(demand.trees)
    for origin in range(len(demand.origins)):
        if state.grows:
            search_from(demand, origin, users.cost, True)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair = users.pairs[index]
            target = demand.destination[index]
            pair.fresh = 0
            pair.has_dormant = False
            for slot in range(pair.first_slot, pair.first_slot + max(pair.listed, pair.grows)):
                users.closed[slot] = users.dormant[slot] = 0
            if pair.grows and not pair.listed:
                users.names[pair.first_slot] = shortest_route(
                    routes, demand.graph, origin, demand.origins[origin], target
                )
            for place in range(pair.first_seat, pair.stop_seat):
                seat = state.seats[place]
                fill(seat.outcome.context, 0.0)
                seat.outcome.has_closed = roads.any_closed if seat.space else False
                seat.outcome.voids_bound = False
                if admits(pair, seat):
                    begin_with(seat, max(pair.listed, 1))


@kernel
def write_preview(call: int, state: MatchState, roads: CongestionState) -> None:
    """Show the seat that looks ahead what its actions would cost against the others' strategies."""
    seat = state.seats[state.focus]
    for k in range(roads.class_count):
        users = roads.classes[k].users
        for index in range(len(users.demand.amount)):
            pair = users.pairs[index]
            if pair.first_seat <= state.focus < pair.stop_seat:
                write_costs(state, roads, users, pair, state.focus, False, False)
    assign(seat.preview, 1.0, seat.outcome.cost)
    for place in range(state.count if roads.any_closed else 0):  # the seats have yet to draw
        if state.seats[place].outcome.has_closed and not state.seats[place].space:
            restore_intention(state.seats[place])


@kernel
def congestion(call: int, state: MatchState, roads: CongestionState) -> None:
    """Answer the engine's calls."""
    if call == RESET:
        begin(state, roads)
        for k in range(roads.class_count):
            begin_class(state, roads, roads.classes[k].users)
    elif call == CHANGE:
        invoke(roads.changer, call, state, roads)
    elif call == GROW:
        invoke(roads.grower, call, state, roads)
    elif call == MEASURE:
        measure_flows(state, roads)
        for k in range(roads.class_count):
            find_best_routes(state, roads, roads.classes[k].users)
    elif call in (PLAY, FORESEE):
        drawn = call == PLAY and state.sampled and has_drivers(roads)
        if roads.any_closed:
            invoke(roads.diverter, call, state, roads)
        load_links(state, roads, drawn)
        if call == PLAY:
            add_to_totals(state, roads)
            for k in range(roads.class_count):
                settle_class(state, roads, roads.classes[k].users, drawn)
        else:
            invoke(roads.previewer, call, state, roads)
