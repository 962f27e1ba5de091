"""Listing the shortest routes between two nodes, by Yen's method."""

import heapq
import math

from arena.networks.network import Network
from arena.networks.search import Searcher

MAX_ROUTES = 10_000


def shortest_routes(network: Network, searcher: Searcher, source: int, target: int, most: int) -> list[tuple[int, ...]]:
    """Up to `most` routes that visit no node twice, cheapest first. Fewer means that these are all."""
    cost, graph = searcher.cost, searcher.graph
    original, first = cost.copy(), searcher.path(source, target)
    # Each candidate is the best of the routes that share its first `fixed` links and go on by none in `barred`.
    candidates: list[tuple[float, tuple[int, ...], int, tuple[int, ...]]] = [(0.0, first, 0, ())] if first else []
    found: list[tuple[int, ...]] = []
    while candidates:
        _, route, fixed, barred = heapq.heappop(candidates)
        found.append(route)
        if len(found) == most:
            break
        for at, link in enumerate(route):
            node = network.tail[link]
            if at >= fixed:
                closed = (*barred, link) if at == fixed else (link,)
                cost[list(closed)] = math.inf
                if rest := searcher.path(node, target):
                    detour = route[:at] + rest
                    heapq.heappush(candidates, (math.fsum(original[list(detour)]), detour, at, closed))
            cost[graph.link[graph.first[node] : graph.first[node + 1]]] = math.inf
        cost[:] = original
    return found
