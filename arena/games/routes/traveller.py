"""One traveller, whose choice does not slow the traffic."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from arena.engine.board import MEASURE, PLAY, RESET, Board
from arena.engine.game import Layout
from arena.engine.match import Match
from arena.games.arrays import long_form
from arena.games.routes.base import RouteChoice, cost_unit, show_links
from arena.games.routes.traffic import Days, Traffic, draw_day, read_traffic
from arena.networks.paths import Paths, make_paths, path_graph, path_space
from arena.networks.routes import Routes, flow_by_link, links_of, load, make_routes, price, route_names, route_table
from arena.networks.search import Searcher, search
from arena_agents.core.agent import Agent, PathGraph, Setting
from arena_agents.core.errors import InputError
from arena_agents.core.native import Floats, Kernel, Struct, helper, kernel
from arena_agents.core.numerics import add, assign, fill

LISTED_BY_DEFAULT = 256


class Commute(Struct):
    days: Days
    paths: Paths
    routes: Routes
    cost: Floats
    cost_total: Floats
    exposure: Floats  # what an adversary knows of today's links
    driven: Floats
    unit: float


@kernel
def commute(call: int, board: Board, rules: Commute) -> None:
    seat, routes, cost = board.seats[0], rules.routes, rules.cost
    if call == RESET:
        fill(rules.cost_total, 0.0)
        fill(rules.driven, 0.0)
        fill(seat.context, 0.0)
    elif call == MEASURE:
        paths = rules.paths
        search(paths.graph, rules.cost_total, paths.source, paths.tree, False)
        seat.best = paths.graph.distance[paths.target] - seat.low_total
    elif call == PLAY:
        if rules.days.adversary and seat.opaque:  # it may not see a draw, so it gets yesterday's route
            assign(rules.exposure, 1.0, rules.driven)
        elif rules.days.adversary:
            on_links(board, routes, rules.exposure, False)
        draw_day(rules.days, board.key, board.round, rules.exposure, cost)
        add(rules.cost_total, 1.0, cost)
        if rules.days.adversary or len(seat.context):
            on_links(board, routes, rules.driven, seat.draws)
            show_links(seat, cost, rules.unit, rules.driven)
        if seat.space:
            assign(seat.loss, 1.0, cost)
        else:
            price(routes, cost)
            for i in range(seat.n):
                seat.loss[i] = routes.value[seat.names[i]]


@helper
def on_links(board: Board, routes: Routes, out: Floats, drawn: bool) -> None:
    """Each link's probability under the traveller's strategy or drawn route."""
    seat = board.seats[0]
    if seat.space:
        assign(out, 1.0, seat.played if drawn else seat.strategy)
        return
    for i in range(seat.n):
        routes.flow[seat.names[i]] = i == seat.action if drawn else seat.strategy[i]
    fill(out, 0.0)
    load(routes, routes.flow, out)


class Traveller(RouteChoice, alone=True):
    """Made by `RouteChoice(network, traffic=...)`."""

    seats = ("traveller_0",)

    def set_up(self, drivers: int | None, traffic: Any, ceiling: float | None) -> None:
        network = self.network
        if len(network.trips.demand) != 1:
            raise InputError(
                f"a traveller makes one trip, and {self.name} has {len(network.trips.demand)}; "
                "give a source and a target"
            )
        self.traffic = read_traffic(traffic, network)
        if isinstance(self.traffic, Traffic):
            self.links = network.open_links()
            self.usual_cost = np.nan_to_num(network.time(np.ones(len(network.tail))) + network.costs.toll, posinf=0)
            self._extremes = np.outer(self.traffic.extremes(), self.usual_cost)
        else:
            self.links = np.flatnonzero(~np.isinf(network.costs.free))
            # Listing by the table's own costs would let the traveller see the future, so they are the last resort.
            self.usual_cost = np.where(np.isnan(network.costs.free), self.traffic[0], network.costs.free)
            self.default_rounds = self.max_rounds = len(self.traffic)
            self._extremes = self.traffic

    @functools.cached_property
    def _path_graph(self) -> PathGraph:
        trips = self.network.trips
        return path_graph(self.network, self.links, int(trips.origin[0]), int(trips.destination[0]))

    def _listed(self) -> tuple[Routes, Any, bool]:
        paths, complete = self.listing(0, self.routes or LISTED_BY_DEFAULT)
        routes, numbers = make_routes(1, len(self.network.nodes), [(0, path) for path in paths])
        return routes, np.array(numbers), complete

    @functools.cached_property
    def _route_names(self) -> list[str]:
        return list(route_names(self.network, *links_of(*self._listed()[:2])))

    @functools.cached_property
    def _listed_range(self) -> tuple[float, float]:
        paths = self.listing(0, self.routes or LISTED_BY_DEFAULT)[0]
        sums = (self._extremes[:, list(path)].sum(axis=1) for path in paths)
        lows, highs = zip(*((float(days.min()), float(days.max())) for days in sums), strict=True)
        return min(lows), max(highs)

    @functools.cached_property
    def _path_span(self) -> float:
        """The range of all paths' costs over all days; with cycles, where that is hard, a typical trip's cost."""
        graph = self._path_graph
        if not graph.acyclic:
            return float(Searcher(self._graph, self._extremes.mean(axis=0)).distances(graph.source)[graph.target])
        signs = np.array([[1.0], [-1.0]])
        least = {graph.source: np.zeros((2, len(self._extremes)))}  # of the cost, and of minus the cost
        for link in graph.usable.tolist():
            reach = least[graph.tail.item(link)] + signs * self._extremes[:, link]
            least[graph.head.item(link)] = np.minimum(least.get(graph.head.item(link), reach), reach)
        return float(-least[graph.target][1].min() - least[graph.target][0].min())

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        links = self.network.link_names
        if agents[0].space == "links" or (agents[0].space == "any" and self.routes is None):
            return Layout([Setting(len(links), rounds, links, graph=self._path_graph)], [len(links)])
        return Layout([Setting(len(self._route_names), rounds, self._route_names)], [len(links)])

    def install(self, match: Match) -> tuple[Kernel, Struct]:
        seat, trips, traffic = match.seats, self.network.trips, self.traffic
        days = (
            Days(**dataclasses.asdict(traffic), usual=self.usual_cost)
            if isinstance(traffic, Traffic)
            else Days(table=traffic)
        )
        paths = make_paths(self.network.graph(self.links), trips.origin, trips.destination)
        rules = Commute(days=days, paths=paths, unit=cost_unit(self.usual_cost))
        rules.cost, rules.cost_total, rules.exposure, rules.driven = np.zeros((4, len(self.usual_cost)))
        if graph := match.layout.settings[0].graph:
            seat.space, seat.paths, seat.span = path_space, paths, self._path_span or 1.0
            seat.bounded = seat.bounded and (graph.acyclic or match.agents[0].space == "links")
        else:
            rules.routes, seat.names, complete = self._listed()
            seat.low, high = self._listed_range
            seat.span, seat.bounded = high - seat.low or 1.0, seat.bounded and complete
        return commute, rules

    def outcome(self, match: Match) -> dict[str, Callable[[], pd.DataFrame]]:
        rules: Any = match.board.rules
        usage = match.vector("average", 0) / match.board.weight
        mean_cost = rules.cost_total / match.board.round
        tables: dict[str, Callable[[], pd.DataFrame]] = {"nodes": self.network.node_table}
        if not match.layout.settings[0].graph:
            links, starts = links_of(rules.routes, match.seats.names)
            cost = np.add.reduceat(mean_cost[links], starts[:-1])
            tables["routes"] = functools.partial(
                route_table, self.network, links, starts, average_flow=usage, mean_cost=cost
            )
            usage = flow_by_link(links, starts, usage, len(mean_cost))
        return tables | {"links": functools.partial(self.network.link_table, average_flow=usage, mean_cost=mean_cost)}

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        options, tables = super().store()
        if isinstance(self.traffic, Traffic):
            return options | {"traffic": dataclasses.asdict(self.traffic)}, tables
        return options, tables | {"days": long_form(self.traffic, "day", "link", "cost")}
