"""A crowd's measures: relative gaps, and each seat's best route in hindsight in the whole network."""

import math

from arena.engine.board import Board
from arena.games.routes.roads import Pair, Roads
from arena.networks.demand import demand_times_distance, search_from
from arena.networks.latency import price_links
from arena_agents.core.native import helper, signed
from arena_agents.core.numerics import dot, smallest

MEASURES = ("gap", "last_gap", "total_time", "last_total_time")


@helper
def measure_flows(board: Board, roads: Roads) -> None:
    for last in range(2):
        flow, share = (roads.flow, 1.0) if last else (roads.flow_total, 1 / board.weight)
        price_links(roads.latency, roads.scratch, flow, share, 0.0)
        paid = share * dot(flow, roads.scratch)
        least = roads.shortest if last and board.grows else demand_times_distance(roads.demand, roads.scratch, False)
        board.measures[last] = 1 - least / paid if paid > least else 0.0
        board.measures[2 + last] = paid - share * dot(flow, roads.toll)


@helper
def find_best_routes(board: Board, roads: Roads) -> None:
    demand = roads.demand
    for origin in range(len(demand.origins)):
        if not roads.complete:
            search_from(demand, origin, roads.cost_total, False)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair, target = roads.pairs[index], demand.destination[index]
            for place in range(pair.first_seat, pair.stop_seat):
                seat = board.seats[place]
                if roads.complete:
                    seat.best = smallest(seat.total)
                elif len(roads.kinds):
                    seat.best = best_for_driver(roads, pair, place, demand.origins[origin], target) - seat.low_total
                else:
                    seat.best = demand.graph.distance[target] - seat.low_total


@helper
def best_for_driver(roads: Roads, pair: Pair, place: int, origin: int, target: int) -> float:
    """The shortest path under one driver's own total costs.

    They are at least the common totals, whose distances the last search left. So a search back from the target can
    drop every node that those distances show to be no better than the common shortest path, which is nearly all.
    """
    forward, backward = roads.demand.graph, roads.backward
    joined, relief, lower = roads.joined_total[pair.kind], roads.relief[place], forward.distance
    best, node = 0.0, target
    while node != origin:
        best += joined[forward.via[node]] - relief[forward.via[node]]
        node = signed(forward.tail[forward.via[node]])
    onward, queue, waiting, touched = backward.distance, backward.order, backward.place, backward.via
    onward[target], queue[0], touched[0], count, start, end = 0.0, target, target, 1, 0, 1
    while start != end:
        node, start = signed(queue[start]), start + 1 if start + 1 < len(queue) else 0
        waiting[node] = 0
        for k in range(backward.first[node], backward.first[node + 1]):
            before, link = backward.next_node[k], backward.link[k]
            length = onward[node] + max(joined[link] - relief[link], 0.0)
            if length + lower[before] >= best or length >= onward[before]:
                continue
            if before == origin:
                best = length
            elif backward.through[before]:
                if onward[before] == math.inf:
                    touched[count], count = before, count + 1
                onward[before] = length
                if not waiting[before]:
                    waiting[before], queue[end], end = 1, before, end + 1 if end + 1 < len(queue) else 0
    for k in range(count):
        onward[touched[k]] = math.inf
    return best
