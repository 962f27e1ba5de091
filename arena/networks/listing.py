"""Listing the shortest routes between two nodes, by Yen's method.

One search back from the target bounds every detour from below. Most detours then follow that search's tree, or are
never looked at again, so few need a search of their own.
"""

import functools
import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

from arena.core.compiled import Floats, Ints
from arena.networks.network import Network
from arena.networks.search import Searcher

MAX_ROUTES = 10_000
Route = tuple[int, ...]  # its links


class Candidate(NamedTuple):
    """The best of the routes that share their first `fixed` links, and go on by none that is `barred`."""

    cost: float
    guessed: bool  # `links` ends with the first link of the detour, and `cost` is a lower bound
    links: Route
    fixed: int
    barred: tuple[int, ...]


class Lister:
    """Lists routes on the given links. It is quickest when pairs with one target come together."""

    def __init__(self, network: Network, links: Ints, cost: Floats) -> None:
        self._forward = Searcher(network.graph(links), cost)
        self._backward = Searcher(network.graph(links, reverse=True), cost)
        self._cost: list[float] = cost.tolist()
        self._tail: list[int] = network.tail.tolist()
        self._head: list[int] = network.head.tolist()
        self._through: list[int] = network.through.tolist()
        self._first: list[int] = self._forward.graph.first.tolist()
        self._exits: list[int] = self._forward.graph.link.tolist()
        self._tree = functools.lru_cache(1)(self._search_back)

    def cost(self, route: Route) -> float:
        return math.fsum(map(self._cost.__getitem__, route))

    def in_order(self, routes: set[Route] | list[Route]) -> list[Route]:
        return sorted(routes, key=lambda route: (self.cost(route), route))

    def shortest(self, source: int, target: int, most: int) -> list[Route]:
        """Up to `most` routes that visit no node twice, cheapest first. Fewer means that these are all."""
        candidates = list(self._best_exit((), source, {source}, (), 0.0, target))
        found: list[Route] = []
        while candidates and len(found) < most:
            best = heapq.heappop(candidates)
            if best.guessed:
                more = self._completed(best, source, target)
            else:
                found.append(best.links)
                more = self._detours(best, source, target)
            for candidate in more:
                heapq.heappush(candidates, candidate)
        return self.in_order(found)

    def _search_back(self, target: int) -> tuple[list[float], list[int]]:
        """Each node's distance to the target, and its first link on the way."""
        return self._backward.distances(target).tolist(), self._backward.graph.via.tolist()

    def _leaving(self, node: int) -> list[int]:
        return self._exits[self._first[node] : self._first[node + 1]]

    def _detours(self, route: Candidate, source: int, target: int) -> Iterator[Candidate]:
        visited = {source}
        cost = 0.0
        for at, link in enumerate(route.links):
            if at >= route.fixed:
                barred = (*route.barred, link) if at == route.fixed else (link,)
                yield from self._best_exit(route.links[:at], self._tail[link], visited, barred, cost, target)
            visited.add(self._head[link])
            cost += self._cost[link]

    def _best_exit(
        self, start: Route, node: int, visited: set[int], barred: tuple[int, ...], cost: float, target: int
    ) -> Iterator[Candidate]:
        distance = self._tree(target)[0]
        least = math.inf
        best = -1
        for link in self._leaving(node):
            there = self._head[link]
            allowed = link not in barred and there not in visited and (self._through[there] or there == target)
            if allowed and (length := self._cost[link] + distance[there]) < least:
                least = length
                best = link
        if best >= 0:
            yield Candidate(cost + least, True, (*start, best), len(start), barred)

    def _completed(self, guess: Candidate, source: int, target: int) -> Iterator[Candidate]:
        via = self._tree(target)[1]
        start = guess.links[:-1]
        visited = {source, *map(self._head.__getitem__, start)}
        rest = [guess.links[-1]]
        while (node := self._head[rest[-1]]) != target and node not in visited:
            rest.append(via[node])
        if node == target:
            yield guess._replace(guessed=False, links=(*start, *rest))
            return
        closed = [*guess.barred, *(link for taken in start for link in self._leaving(self._tail[taken]))]
        cost = self._forward.cost
        original = cost[closed]
        cost[closed] = math.inf
        detour = self._forward.path(self._tail[rest[0]], target)
        cost[closed] = original
        if detour:
            yield guess._replace(cost=self.cost(start + detour), guessed=False, links=start + detour)
