"""Drivers and populations, who congest the links that they share."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arena.engine.board import FORESEE, GROW, MEASURE, PLAY, RESET, Board
from arena.engine.game import Layout
from arena.engine.match import Match
from arena.games.routes.base import RouteChoice, cost_unit
from arena.games.routes.hindsight import MEASURES, find_best_routes, measure_flows
from arena.games.routes.roads import Pair, Roads, admit_routes, admits, load_links, settle_day, write_losses
from arena.networks.demand import make_demand, search_from
from arena.networks.latency import price_links
from arena.networks.paths import make_paths, path_graph, path_space
from arena.networks.routes import (
    RouteNames,
    clear,
    links_of,
    make_routes,
    reserve,
    route_names,
    route_table,
    shortest_route,
)
from arena.networks.search import forget
from arena_agents.core.agent import Agent, Setting
from arena_agents.core.errors import InputError, number, whole, within_limit
from arena_agents.core.native import Ints, Kernel, Struct, helper, kernel
from arena_agents.core.numerics import assign, fill

MAX_DRIVERS = 2_000_000
FEW_ROUTES = 16  # on a small network, a pair with no more than this lists them all
SMALL_NETWORK = 2000  # pairs times links
LISTED_BY_DEFAULT, MAX_LISTED = 8, 200_000  # for an agent that cannot admit routes; and over all pairs
ADMITS, KEEPS, ON_LINKS = range(3)  # a seat's routes grow, or stay as listed, or are any path of the graph


@helper
def begin(board: Board, roads: Roads) -> None:
    demand, routes = roads.demand, roads.routes
    clear(routes)
    forget(demand.trees)
    fill(roads.flow_total, 0.0)
    fill(roads.cost_total, 0.0)
    fill(roads.reach, 0.0)
    for kind in range(len(roads.kinds)):
        fill(roads.joined_total[kind], 0.0)
    for place in range(len(roads.relief)):
        fill(roads.relief[place], 0.0)
    price_links(roads.latency, roads.cost, roads.flow_total, 0.0, 0.0)
    for origin in range(len(demand.origins)):
        if board.grows:
            search_from(demand, origin, roads.cost, True)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            pair, target = roads.pairs[index], demand.destination[index]
            pair.fresh = 0
            if pair.grows and not pair.listed:
                board.seats[pair.leader].names[0] = shortest_route(
                    routes, demand.graph, origin, demand.origins[origin], target
                )
            for place in range(pair.first_seat, pair.stop_seat):
                seat = board.seats[place]
                seat.bounded = roads.ceiling > 0 and roads.complete and not board.noise
                fill(seat.context, 0.0)
                seat.n = max(pair.listed, 1) if admits(pair, seat) else seat.n


@kernel
def congestion(call: int, board: Board, roads: Roads) -> None:
    if call == RESET:
        begin(board, roads)
    elif call == GROW:
        admit_routes(board, roads)
    elif call == MEASURE:
        measure_flows(board, roads)
        find_best_routes(board, roads)
    elif call in (PLAY, FORESEE):
        drawn = call == PLAY and board.sampled and len(roads.kinds) > 0
        load_links(board, roads, drawn)
        if call == PLAY:
            settle_day(board, roads, drawn)
            return
        index, seat = 0, board.seats[board.focus]
        while roads.pairs[index].stop_seat <= board.focus:
            index += 1
        write_losses(board, roads, roads.pairs[index], board.focus, False, False)
        assign(seat.signal, 1.0, seat.loss)


class Plan(NamedTuple):
    listed: dict[int, list[tuple[int, ...]]]  # by pair, the routes that are there from the start
    capacity: int  # of a set that grows
    complete: bool
    manners: Ints  # by seat


class Crowd(RouteChoice, alone=False):
    """Made by `RouteChoice(network)` or `RouteChoice(network, drivers=...)`."""

    measures = MEASURES
    preview = "losses"

    def set_up(self, drivers: int | None, traffic: Any, ceiling: float | None) -> None:
        network, demand = self.network, self.network.trips.demand
        self.links = network.open_links()
        self.usual_cost = network.costs.free + network.costs.toll
        self.drivers = None if drivers is None else whole("drivers", drivers, 1, MAX_DRIVERS)
        self.ceiling = None if ceiling is None else number("ceiling", ceiling, strict=True)
        self.splits = drivers is None
        self._counts = np.ones(len(demand), np.int64) if self.drivers is None else self._share_out(self.drivers)
        self.pair_of = np.repeat(np.arange(len(demand)), self._counts)
        self.weights = (demand / self._counts)[self.pair_of]
        self.seats = [f"{'pair' if self.splits else 'driver'}_{seat}" for seat in range(len(self.pair_of))]
        network.require_finite_costs()

    def _share_out(self, drivers: int) -> Ints:
        """Drivers for each pair: one at least, and the rest by demand."""
        demand = self.network.trips.demand
        if drivers < len(demand):
            raise InputError(f"{drivers:,} drivers cannot serve {len(demand):,} pairs; give more, or leave drivers out")
        within_limit(
            "drivers times links", drivers * len(self.links), 300_000_000, "leave drivers out, for populations"
        )
        wanted = np.maximum(demand * (drivers / (demand.sum() or 1)) - 1, 1e-12)
        further = np.round(np.cumsum(wanted) * (drivers - len(demand)) / wanted.sum())
        counts: Ints = 1 + np.diff(further, prepend=0).astype(np.int64)
        return counts

    def _plan(self, agents: Sequence[Agent]) -> Plan:
        pairs, pair_of, kinds = len(self._counts), self.pair_of, dict(zip(map(id, agents), agents, strict=True))
        manner = {
            key: ON_LINKS if agent.space == "links" else ADMITS if agent.admits_actions() else KEEPS
            for key, agent in kinds.items()
        }
        manners = np.array([manner[id(agent)] for agent in agents])
        listings = {}
        if pairs * len(self.links) <= SMALL_NETWORK and not self.routes:
            listings = {pair: found for pair in range(pairs) if (found := self.listing(pair, FEW_ROUTES))[1]}
        wanted = set(range(pairs) if self.routes else pair_of[manners == KEEPS].tolist()) - set(listings)
        most = self.routes or LISTED_BY_DEFAULT
        within_limit("listed routes", len(wanted) * most, MAX_LISTED, "let the route sets grow")
        listings |= {pair: self.listing(pair, most) for pair in wanted}
        settled = np.full(pairs, self.routes is not None)
        settled[[pair for pair, (_, complete) in listings.items() if complete]] = True
        manners[(manners == ADMITS) & settled[pair_of]] = KEEPS
        complete = len(listings) == pairs and all(found[1] for found in listings.values()) and ON_LINKS not in manners
        capacity = min(max(500_000 // len(agents), FEW_ROUTES), 128)
        return Plan({pair: listings[pair][0] for pair in sorted(listings)}, capacity, complete, manners)

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        network, trips, plan = self.network, self.network.trips, self._plan(agents)
        growing = Setting(plan.capacity, rounds)

        @functools.cache
        def setting(pair: int, manner: int) -> Setting:
            if manner == ON_LINKS:
                graph = path_graph(network, self.links, trips.origin.item(pair), trips.destination.item(pair))
                return Setting(len(network.tail), rounds, network.link_names, graph=graph)
            paths = plan.listed[pair]
            return Setting(
                len(paths), rounds, RouteNames(network, np.concatenate(paths), np.cumsum([0, *map(len, paths)]))
            )

        seats = zip(self.pair_of.tolist(), plan.manners.tolist(), strict=True)
        settings = [growing if manner == ADMITS else setting(pair, manner) for pair, manner in seats]
        shown = self.pair_of == np.argmax(trips.demand)
        return Layout(
            settings, [len(network.tail)] * len(agents), self.weights, shown.tolist(), ADMITS in plan.manners, plan
        )

    def install(self, match: Match) -> tuple[Kernel, Struct]:
        network, seats, (listed, capacity, complete, manners) = self.network, match.seats, match.layout.plan
        demand, size = make_demand(network, self.links), len(network.tail)
        root = np.searchsorted(demand.origins, network.trips.origin)
        stops, weights = np.cumsum(self._counts), demand.amount / self._counts
        pairs = Pair(len(root), first_seat=stops - self._counts, stop_seat=stops, weight=weights)
        counts, admitting = pairs.every("listed"), np.flatnonzero(manners == ADMITS)
        counts[list(listed)] = list(map(len, listed.values()))
        pairs.every("grows")[self.pair_of[admitting]] = True
        pairs.every("leader")[self.pair_of[admitting]] = admitting
        paths = [(root.item(pair), path) for pair, own in listed.items() for path in own]
        routes, numbers = make_routes(len(demand.origins), len(network.nodes), paths)
        widths = np.where(pairs.every("grows"), capacity, counts)
        starts, names = np.cumsum(widths) - widths, np.zeros(widths.sum(), np.uint32)
        names[[starts[pair] + slot for pair, own in listed.items() for slot in range(len(own))]] = numbers
        seats.bind("names", names, None, starts[self.pair_of])
        seats.span = self.ceiling or 1.0
        roads = Roads(demand=demand, pairs=pairs, latency=network.latency(), routes=routes, toll=network.costs.toll)
        roads.flow, roads.cost, roads.flow_total, roads.cost_total, roads.scratch, roads.usage = np.zeros((6, size))
        roads.shares, roads.twins = np.zeros(capacity), np.zeros(widths.max(), np.int64)
        roads.reach = np.zeros(len(self.seats))
        roads.complete, roads.ceiling = complete, self.ceiling or 0.0
        roads.unit = cost_unit(network.time(network.costs.reference))
        if match.layout.grows:
            roads.spare = len(demand.origins) * len(network.nodes)
            reserve(routes, 2 * roads.spare)
        if self.drivers:
            roads.kinds, pairs.every("kind")[:] = np.unique(weights, return_inverse=True)
            roads.joined, roads.joined_total = np.zeros((2, len(roads.kinds), size))
            roads.relief = np.zeros((0 if complete else self.drivers, size))
            roads.backward = network.graph(self.links, reverse=True)
            roads.backward.distance[:] = math.inf
        if len(on_links := np.flatnonzero(manners == ON_LINKS)):
            spaces = make_paths(demand.graph, network.trips.origin, network.trips.destination)
            seats.bind("space", path_space, on_links)
            seats.bind("paths", spaces, on_links, self.pair_of[on_links])
        return congestion, roads

    def make_room(self, match: Match) -> None:
        roads: Any = match.board.rules
        reserve(roads.routes, roads.spare)

    def labels(self, match: Match, seat: int, actions: Ints) -> Sequence[str]:
        if not match.layout.grows or match.layout.settings[seat].graph:
            return super().labels(match, seat, actions)
        roads: Any = match.board.rules
        return list(route_names(self.network, *links_of(roads.routes, actions)))

    def outcome(self, match: Match) -> dict[str, Callable[[], pd.DataFrame]]:
        roads: Any = match.board.rules
        network, weight, cost, flow = self.network, match.board.weight, roads.cost.copy(), roads.flow.copy()
        average, routes = roads.flow_total / weight, roads.routes
        used = np.flatnonzero(routes.total[: routes.size] > 0)
        flows = {"flow": routes.flow[used], "average_flow": routes.total[used] / weight}

        def by_route() -> pd.DataFrame:
            links, starts = links_of(routes, used)
            table = route_table(network, links, starts, **flows, cost=np.add.reduceat(cost[links], starts[:-1]))
            return table.sort_values(["origin", "destination"], kind="stable", ignore_index=True)

        return {
            "nodes": network.node_table,
            "links": lambda: network.link_table(flow=flow, average_flow=average, time=network.time(flow)),
            "routes": by_route,
        }

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        options, tables = super().store()
        return options | {"drivers": self.drivers, "ceiling": self.ceiling}, tables
