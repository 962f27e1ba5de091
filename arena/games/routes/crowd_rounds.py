"""The kernel of a crowd's match."""

from arena.core.compiled import helper, kernel
from arena.core.compiled.vectors import assign, fill
from arena.engine.requests import begin_with
from arena.engine.state import FORESEE, GROW, MEASURE, PLAY, RESET, MatchState
from arena.games.routes.admission import admit_routes, admits
from arena.games.routes.hindsight import find_best_routes, measure_flows
from arena.games.routes.roads import CongestionState, has_drivers, load_links, settle_day, write_losses
from arena.networks.demand import search_from
from arena.networks.latency import price_links
from arena.networks.routes import clear, shortest_route
from arena.networks.search import forget


@helper
def begin(state: MatchState, roads: CongestionState) -> None:
    """Clear what the last match left. A pair with no listed route starts on the shortest in an empty network."""
    demand, routes = roads.demand, roads.routes
    clear(routes)
    forget(demand.trees)
    fill(roads.flow_total, 0.0)
    fill(roads.cost_total, 0.0)
    for kind in range(len(roads.driver_weights)):
        fill(roads.joined_total[kind], 0.0)
    for place in range(len(roads.own_load_correction)):
        fill(roads.own_load_correction[place], 0.0)
    price_links(roads.latency, roads.cost, roads.flow_total, 0.0, 0.0)
    for origin in range(len(demand.origins)):
        if state.grows:
            search_from(demand, origin, roads.cost, True)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair = roads.pairs[index]
            target = demand.destination[index]
            pair.fresh = 0
            if pair.grows and not pair.listed:
                state.seats[pair.leader].outcome.names[0] = shortest_route(
                    routes, demand.graph, origin, demand.origins[origin], target
                )
            for place in range(pair.first_seat, pair.stop_seat):
                seat = state.seats[place]
                fill(seat.outcome.context, 0.0)
                if admits(pair, seat):
                    begin_with(seat, max(pair.listed, 1))


@helper
def write_preview(state: MatchState, roads: CongestionState) -> None:
    """Show the seat that looks ahead what its actions would cost against the others' strategies."""
    seat = state.seats[state.focus]
    index = 0
    while roads.pairs[index].stop_seat <= state.focus:
        index += 1
    write_losses(state, roads, roads.pairs[index], state.focus, False, False)
    assign(seat.preview, 1.0, seat.outcome.cost)


@kernel
def congestion(call: int, state: MatchState, roads: CongestionState) -> None:
    """Answer the engine's calls."""
    if call == RESET:
        begin(state, roads)
    elif call == GROW:
        admit_routes(state, roads)
    elif call == MEASURE:
        measure_flows(state, roads)
        find_best_routes(state, roads)
    elif call in (PLAY, FORESEE):
        drawn = call == PLAY and state.sampled and has_drivers(roads)
        load_links(state, roads, drawn)
        if call == PLAY:
            settle_day(state, roads, drawn)
        else:
            write_preview(state, roads)
