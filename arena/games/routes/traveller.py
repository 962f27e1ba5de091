"""One traveller, whose choice does not slow the traffic."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from arena.agent.base import Agent
from arena.agent.setting import PathGraph, Setting
from arena.core.arrays import long_form
from arena.core.compiled import Floats, Kernel, Struct, helper, kernel
from arena.core.compiled.vectors import add, assign, fill
from arena.core.errors import InputError
from arena.core.frozen import frozen_property
from arena.engine.game import LossRange
from arena.engine.requests import begin_with
from arena.engine.stage import Layout, Stage
from arena.engine.state import GROW, MEASURE, PLAY, RESET, MatchState, SeatState
from arena.games.routes.base import Listing, RouteChoice, cost_unit, show_links
from arena.games.routes.growth import BETTER, admit, ask_for_room, is_review_day, least_likely
from arena.games.routes.traffic import Days, Traffic, TrafficLike, draw_day, read_traffic
from arena.networks.latency import Latency
from arena.networks.paths import Paths, make_paths, path_graph, path_space
from arena.networks.routes import (
    RouteNames,
    Routes,
    clear,
    flow_by_link,
    links_of,
    load,
    make_routes,
    price,
    reserve,
    route_cost,
    route_table,
    shortest_route,
)
from arena.networks.search import Searcher, search
from arena.solvers.traffic.equilibrium import UsedRoutes, equilibrate

LISTED_BY_DEFAULT = 256


class Commute(Struct):
    days: Days
    paths: Paths
    routes: Routes  # its `total` holds the play on routes that were given up
    listed: int  # the routes that the traveller starts with and always keeps
    spare: int  # the most nodes that a day can add to `routes`
    cost: Floats
    cost_total: Floats
    exposure: Floats  # what an adversary knows of today's links
    driven: Floats
    unit: float


@kernel
def commute(call: int, state: MatchState, rules: Commute) -> None:
    """Answer the engine's calls."""
    seat = state.seats[0]
    if call == RESET:
        fill(rules.cost_total, 0.0)
        fill(rules.driven, 0.0)
        fill(seat.outcome.context, 0.0)
        if state.grows:
            clear(rules.routes)
            begin_with(seat, rules.listed)
    elif call == MEASURE:
        seat.outcome.best = best_in_hindsight(rules) - seat.ledger.origin_total
    elif call == PLAY:
        travel(state, seat, rules)
    elif call == GROW and is_review_day(state.round):
        admit_leader(seat, rules)
        ask_for_room(state, rules.routes, rules.spare)


@helper
def travel(state: MatchState, seat: SeatState, rules: Commute) -> None:
    """Draw the day's link costs, and tell the traveller its outcome."""
    routes, cost = rules.routes, rules.cost
    if rules.days.adversary and seat.opaque:  # it may not see a draw, so it gets yesterday's route
        assign(rules.exposure, 1.0, rules.driven)
    elif rules.days.adversary:
        on_links(state, routes, rules.exposure, False)
    draw_day(rules.days, state.key, state.round, rules.exposure, cost)
    add(rules.cost_total, 1.0, cost)
    if rules.days.adversary or len(seat.outcome.context) or state.shows_links:
        on_links(state, routes, rules.driven, seat.role.draws)
        show_links(seat, cost, rules.unit, rules.driven)
    if seat.space:
        assign(seat.outcome.cost, 1.0, cost)
    else:
        price(routes, cost)
        for i in range(seat.n):
            seat.outcome.cost[i] = routes.value[seat.outcome.names[i]]


@helper
def best_in_hindsight(rules: Commute) -> float:
    """The least total of any route so far. The search's tree stays in the graph."""
    paths = rules.paths
    search(paths.graph, rules.cost_total, paths.source, paths.tree, False)
    return float(paths.graph.distance[paths.target])


@helper
def admit_leader(seat: SeatState, rules: Commute) -> None:
    """Admit the best route in hindsight, unless one as good is held. A full set gives up its least likely."""
    routes, paths = rules.routes, rules.paths
    best = best_in_hindsight(rules)
    price(routes, rules.cost_total)
    for route in seat.outcome.names:
        if best >= BETTER * routes.value[route]:
            return
    slot = seat.n
    if slot == seat.role.capacity:
        slot = least_likely(seat.strategy, rules.listed)
        routes.total[seat.outcome.names[slot]] += seat.ledger.average[slot]
        routes.flow[seat.outcome.names[slot]] = 0.0
    leader = shortest_route(routes, paths.graph, 0, paths.source, paths.target)
    admit(seat, slot, leader, route_cost(routes, leader, rules.cost), False)


@helper
def on_links(state: MatchState, routes: Routes, out: Floats, drawn: bool) -> None:
    """Each link's probability under the traveller's strategy or drawn route."""
    seat = state.seats[0]
    if seat.space:
        assign(out, 1.0, seat.path if drawn else seat.strategy)
        return
    for i in range(seat.n):
        taken = 1.0 if i == seat.action else 0.0
        routes.flow[seat.outcome.names[i]] = taken if drawn else seat.strategy[i]
    fill(out, 0.0)
    load(routes, routes.flow, out)


class Traveller(RouteChoice, alone=True):
    """Made by `RouteChoice(network, traffic=...)`."""

    seats = ("traveller_0",)

    def set_up(self, traffic: TrafficLike) -> None:
        network = self.network
        if len(network.trips.demand) != 1:
            raise InputError(
                f"a traveller makes one trip, and {self.name} has {len(network.trips.demand)}; "
                "give a source and a target"
            )
        self.traffic = read_traffic(traffic, network)
        if isinstance(self.traffic, Traffic):
            self.use_links(network.open_links())
            self.usual_cost = np.nan_to_num(network.time(np.ones(len(network.tail))) + network.costs.toll, posinf=0)
            self._extremes = np.outer(self.traffic.extremes(), self.usual_cost)
        else:
            self.use_links(np.flatnonzero(~np.isinf(network.costs.free)))
            # Listing by the table's own costs would let the traveller see the future, so they are the last resort.
            self.usual_cost = np.where(np.isnan(network.costs.free), self.traffic[0], network.costs.free)
            self.default_rounds = self.max_rounds = len(self.traffic)
            self._extremes = self.traffic

    @frozen_property
    def _path_graph(self) -> PathGraph:
        trips = self.network.trips
        return path_graph(self.network, self.links, int(trips.origin[0]), int(trips.destination[0]))

    def needed_routes(self) -> UsedRoutes | None:
        """An adversary makes a link's mean cost rise with its probability, as congestion would."""
        if not isinstance(self.traffic, Traffic) or not self.traffic.adversary:
            return None
        usual = self.usual_cost
        ones = np.ones((len(usual), 1))
        slopes = self.traffic.adversary * usual[:, None]
        latency = Latency(constant=usual, per_reference=ones[:, 0], coefficient=slopes, power=ones)
        one_trip = self.network.scaled(1 / self.network.trips.demand.item())
        return equilibrate(one_trip, latency, 1e-4, LISTED_BY_DEFAULT).routes()

    @frozen_property
    def _listing(self) -> Listing:
        return self.listings([0], self.routes or LISTED_BY_DEFAULT, with_needed=not self.routes)[0]

    @frozen_property
    def _listed_range(self) -> tuple[float, float]:
        sums = (self._extremes[:, list(path)].sum(axis=1) for path in self._listing.routes)
        lows, highs = zip(*((float(days.min()), float(days.max())) for days in sums), strict=True)
        return min(lows), max(highs)

    def _distance(self, cost: Floats) -> float:
        trips = self.network.trips
        distances = Searcher(self.network.graph(self.links), cost).distances(trips.origin.item())
        return float(distances[trips.destination.item()])

    @frozen_property
    def _path_span(self) -> float:
        """The range of all paths' costs over all days; with cycles, where that is hard, a typical trip's cost."""
        graph = self._path_graph
        if not graph.acyclic:
            return self._distance(self._extremes.mean(axis=0))
        signs = np.array([[1.0], [-1.0]])
        least = {graph.source: np.zeros((2, len(self._extremes)))}  # of the cost, and of minus the cost
        for link in graph.usable.tolist():
            reach = least[graph.tail.item(link)] + signs * self._extremes[:, link]
            least[graph.head.item(link)] = np.minimum(least.get(graph.head.item(link), reach), reach)
        return float(-least[graph.target][1].min() - least[graph.target][0].min())

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        (agent,) = agents
        links = self.network.link_names
        if agent.space == "links" or (agent.space == "any" and not self.fixed):
            return Layout([Setting(len(links), rounds, links, graph=self._path_graph)], [len(links)])
        routes, complete = self._listing
        grows = agent.admits_actions() and not self.fixed and not complete
        setting = Setting(2 * len(routes) if grows else len(routes), rounds, RouteNames(self.network, routes))
        return Layout([setting], [len(links)], grows=grows)

    def loss_range(self, stage: Stage) -> LossRange:
        if stage.layout.settings[0].graph:
            return LossRange(0.0, self._path_span or 1.0, clip=math.inf)
        low, high = self._listed_range
        if not stage.layout.grows:
            return LossRange(low, high - low or 1.0)
        # A route that is admitted may cost less than any listed one, or more, and none of that may be clipped.
        if not stage.sees_all[0]:
            low = self._distance(self._extremes.min(axis=0))
        return LossRange(low, high - low or high or 1.0, relative=stage.sees_all[0], clip=math.inf)

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        seat = stage.seats
        trips = self.network.trips
        traffic = self.traffic
        days = (
            Days(**dataclasses.asdict(traffic), usual=self.usual_cost)
            if isinstance(traffic, Traffic)
            else Days(table=traffic)
        )
        paths = make_paths(self.network.graph(self.links), trips.origin, trips.destination)
        rules = Commute(days=days, paths=paths, unit=cost_unit(self.usual_cost))
        rules.cost_total, rules.exposure = np.zeros((2, len(self.usual_cost)))
        for own, shown in ("driven", "link_flow"), ("cost", "link_time"):
            shared = np.zeros(len(self.usual_cost))
            rules.bind(own, shared)
            stage.state.bind(shown, shared)
        if graph := stage.layout.settings[0].graph:
            seat.set(space=path_space, paths=paths)
            seat.bounded = seat.bounded and (graph.acyclic or stage.agents[0].space == "links")
        else:
            self._install_list(stage, rules)
        return commute, rules

    def _install_list(self, stage: Stage, rules: Commute) -> None:
        seat = stage.seats
        nodes = len(self.network.nodes)
        routes, complete = self._listing
        rules.routes, numbers = make_routes(1, nodes, [(0, route) for route in routes])
        rules.set(listed=len(routes), spare=nodes)
        seat.names = np.pad(numbers, (0, seat.capacity - len(routes)))
        seat.bounded = seat.bounded and complete
        if stage.layout.grows:
            reserve(rules.routes, 2 * nodes)
        else:
            seat.confined = not complete

    def trees(self, stage: Stage) -> list[Routes]:
        rules: Any = stage.state.rules
        return [rules.routes]

    def outcome(self, stage: Stage) -> dict[str, Callable[[], pd.DataFrame]]:
        rules: Any = stage.state.rules
        usage = stage.vector("average", 0) / stage.state.weight
        mean_cost = rules.cost_total / stage.state.round
        tables: dict[str, Callable[[], pd.DataFrame]] = {"nodes": self.network.node_table}
        if not stage.layout.settings[0].graph:
            held = stage.seats.names[: len(usage)]
            by_route = rules.routes.total[: rules.routes.size] / stage.state.weight
            by_route[held] += usage
            numbers = np.concatenate([held, np.setdiff1d(np.flatnonzero(by_route), held)])
            links, starts = links_of(rules.routes, numbers)
            cost = np.add.reduceat(mean_cost[links], starts[:-1])
            tables["routes"] = functools.partial(
                route_table, self.network, links, starts, average_flow=by_route[numbers], mean_cost=cost
            )
            usage = flow_by_link(links, starts, by_route[numbers], len(mean_cost))
        return tables | {"links": functools.partial(self.network.link_table, average_flow=usage, mean_cost=mean_cost)}

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        options, tables = super().store()
        if isinstance(self.traffic, Traffic):
            return options | {"traffic": dataclasses.asdict(self.traffic)}, tables
        return options, tables | {"days": long_form(self.traffic, "day", "link", "cost")}
