"""Keeping a crowd off closed links."""

from arena.core.compiled import Floats, helper, invoke, kernel
from arena.core.compiled.vectors import assign, fill, one_hot
from arena.engine.diversion import LEAST_OPEN_MASS, divert_draw, divert_strategy
from arena.engine.requests import draw_path_again
from arena.engine.state import PLAY, MatchState, SeatState
from arena.games.routes.roads import CongestionState
from arena.networks.paths import Paths, take_shortest
from arena.networks.search import Graph

SETTLED = 1e-13
MOST_SWEEPS = 10_000


@kernel
def divert_crowd(call: int, state: MatchState, roads: CongestionState) -> None:
    """Take every seat's strategy off the closed links, and on PLAY its drawn route too."""
    for place in range(state.count):
        seat = state.seats[place]
        if seat.outcome.has_closed and seat.space:
            invoke(roads.link_diverter, call, seat, seat.paths)
            if call == PLAY:
                draw_path_again(seat)
        elif seat.outcome.has_closed:
            divert_strategy(seat)
            if call == PLAY:
                divert_draw(seat)


@kernel
def divert_on_links(call: int, seat: SeatState, paths: Paths) -> None:
    """Keep those of a seat's walks that meet no closed link. If there are none, it takes the cheapest open path."""
    flow = seat.strategy
    blocked = 0.0
    for link in range(seat.n):
        blocked += flow[link] if paths.closed[link] else 0.0
    if not blocked:
        return
    graph = paths.graph
    chances = seat.intention
    survival = graph.distance
    assign(chances, 1.0, flow)
    to_exit_chances(graph, chances)
    for link in range(seat.n):
        chances[link] = 0.0 if paths.closed[link] else chances[link]
    find_survival(graph, chances, paths.target, survival)
    if not survival[paths.source] > LEAST_OPEN_MASS:
        assign(flow, 1.0, seat.outcome.cost)
        take_shortest(paths, flow)
        return
    for link in graph.link:
        chances[link] *= survival[graph.head[link]]
    to_exit_chances(graph, chances)
    send_walkers(graph, chances, paths.source, graph.distance, flow)


@helper
def to_exit_chances(graph: Graph, weights: Floats) -> None:
    """Scale the weights of each node's exits to sum to 1."""
    for node in range(len(graph.distance)):
        exits = graph.link[graph.first[node] : graph.first[node + 1]]
        mass = 0.0
        for link in exits:
            mass += weights[link]
        for link in exits:
            weights[link] = weights[link] / mass if mass else 0.0


@helper
def find_survival(graph: Graph, chances: Floats, target: int, survival: Floats) -> None:
    """From each node, the chance that a walk reaches the target."""
    one_hot(survival, target)
    for _ in range(MOST_SWEEPS):
        gained = 0.0
        for node in range(len(survival)):
            chance = 0.0
            for k in range(graph.first[node], graph.first[node + 1]):
                chance += chances[graph.link[k]] * survival[graph.next_node[k]]
            if node != target and chance > survival[node]:
                gained = max(gained, 1 - survival[node] / chance)
                survival[node] = chance
        if gained < SETTLED:
            break


@helper
def send_walkers(graph: Graph, chances: Floats, source: int, waiting: Floats, flow: Floats) -> None:
    """Each link's flow when one unit leaves the source, and takes each exit by its chance."""
    one_hot(waiting, source)
    fill(flow, 0.0)
    for _ in range(MOST_SWEEPS):
        moved = 0.0
        for node in range(len(waiting)):
            here = waiting[node]
            waiting[node] = 0.0
            moved += here
            for k in range(graph.first[node], graph.first[node + 1]):
                link = graph.link[k]
                flow[link] += here * chances[link]
                waiting[graph.next_node[k]] += here * chances[link]
        if moved < SETTLED:
            break
