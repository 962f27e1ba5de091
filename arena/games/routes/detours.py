"""Keeping a crowd off closed links."""

from arena.agent.seat import play_cheapest
from arena.core.compiled import Floats, helper
from arena.core.compiled.vectors import assign, fill, one_hot
from arena.engine.diversion import LEAST_OPEN_MASS, divert_draw, divert_strategy, restore_intention
from arena.engine.requests import draw_path_again
from arena.engine.state import MatchState, SeatState
from arena.games.routes.roads import CongestionState, UserClass
from arena.networks.search import Graph

SETTLED = 1e-13
MOST_SWEEPS = 10_000


@helper
def divert_crowd(state: MatchState, roads: CongestionState, has_drawn: bool) -> None:
    """Take every seat's strategy off the closed links, and with `has_drawn` its drawn route too."""
    for k in range(roads.class_count):
        users = roads.classes[k].users
        demand = users.demand
        for origin in range(len(demand.origins)):
            for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
                pair = users.pairs[index]
                for place in range(pair.first_seat, pair.stop_seat):
                    seat = state.seats[place]
                    if seat.outcome.has_closed and not seat.space:
                        divert_strategy(seat)
                        if has_drawn:
                            divert_draw(seat)
                    elif seat.outcome.has_closed:
                        divert_on_links(roads, users, seat, demand.origins[origin], demand.destination[index])
                        if has_drawn:
                            draw_path_again(seat)


@helper
def restore_intentions(state: MatchState) -> None:
    """After a preview, since the seats have yet to draw."""
    for place in range(state.count):
        seat = state.seats[place]
        if seat.outcome.has_closed and not seat.space:
            restore_intention(seat)


@helper
def divert_on_links(roads: CongestionState, users: UserClass, seat: SeatState, source: int, target: int) -> None:
    """Keep those of a seat's walks that meet no closed link. If there are none, it takes the shortest open path."""
    chances = seat.strategy
    blocked = 0.0
    for link in range(seat.n):
        blocked += chances[link] if roads.closed[link] else 0.0
    if not blocked:
        return
    graph = users.demand.graph
    survival = roads.by_node
    to_exit_chances(graph, chances)
    for link in range(seat.n):
        chances[link] = 0.0 if roads.closed[link] else chances[link]
    find_survival(graph, chances, target, survival)
    if not survival[source] > LEAST_OPEN_MASS:
        assign(chances, 1.0, users.cost)
        play_cheapest(seat)
        return
    for link in graph.link:
        roads.scratch_cost[link] = chances[link] * survival[graph.head[link]]
    to_exit_chances(graph, roads.scratch_cost)
    send_walkers(graph, roads.scratch_cost, source, roads.by_node, chances)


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
