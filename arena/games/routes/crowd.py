"""Drivers and populations, who congest the links that they share."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.agent.base import Agent
from arena.core.checks import number, whole, within_limit
from arena.core.compiled import Floats, Ints, Kernel, Struct
from arena.core.errors import InputError
from arena.core.frozen import frozen_property
from arena.engine.game import LossRange, Yardstick
from arena.engine.stage import Layout, Stage
from arena.games.routes.base import RouteChoice, cost_unit
from arena.games.routes.crowd_rounds import congestion
from arena.games.routes.hindsight import MEASURES
from arena.games.routes.moments import make_moments, require_whole_powers
from arena.games.routes.planning import ADMITS, KEEPS, ON_LINKS, RoutePlan, plan_routes, seat_settings
from arena.games.routes.roads import CongestionState, Pair
from arena.games.routes.scale import crowd_range, trip_units
from arena.games.routes.traffic import TrafficLike
from arena.networks.demand import distances, make_demand
from arena.networks.paths import make_paths, path_space
from arena.networks.routes import links_of, make_routes, reserve, route_table
from arena.solvers.traffic.equilibrium import Equilibrium, UsedRoutes, equilibrate

MAX_DRIVERS = 2_000_000


class RoughEquilibrium(NamedTuple):
    costs: Floats  # by link
    routes: Ints  # by pair, how many are in use


class CongestionGame(RouteChoice, alone=False):
    """Made by `RouteChoice(network)` or `RouteChoice(network, drivers=...)`."""

    measures = MEASURES

    def set_up(self, drivers: int | None, traffic: TrafficLike | None, ceiling: float | None) -> None:
        network = self.network
        demand = self.network.trips.demand
        self.links = network.open_links()
        self.usual_cost = network.costs.free + network.costs.toll
        self.drivers = None if drivers is None else whole("drivers", drivers, 1, MAX_DRIVERS)
        self.ceiling = None if ceiling is None else number("ceiling", ceiling, strict=True)
        self.splits = drivers is None
        self.preview = None if self.splits else "losses"  # a population's costs depend on its own choice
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

    def sweep_limit(self, fewest: int) -> int:
        """For solving its equilibrium. A sweep adds one route a pair, so a lone pair needs hundreds of quick ones."""
        work = len(self.links) * len(np.unique(self.network.trips.origin))
        return min(max(2_000_000 // work, fewest), 1000)

    def _equilibrium(self, gap: float, fewest_sweeps: int) -> Equilibrium:
        return equilibrate(self.network, self.network.latency(), gap, self.sweep_limit(fewest_sweeps))

    @frozen_property
    def _rough(self) -> RoughEquilibrium:
        found = self._equilibrium(1e-3, 10)
        return RoughEquilibrium(found.costs, np.bincount(found.routes().pair, minlength=len(self._counts)))

    @frozen_property
    def _needed(self) -> UsedRoutes:
        return self._equilibrium(1e-6, 50).routes()

    def needed_routes(self) -> UsedRoutes:
        return self._needed

    @frozen_property
    def _scales(self) -> tuple[Floats, Floats]:
        """Each seat's unit, and its least cost in an empty network."""
        demand = make_demand(self.network, self.links)
        units = trip_units(distances(demand, self._rough.costs), demand.amount, self._link_unit)
        return units[self.pair_of], distances(demand, self.usual_cost)[self.pair_of]

    @frozen_property
    def _link_unit(self) -> float:
        return cost_unit(self.network.time(self.network.costs.reference))

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        plan = plan_routes(self, self.pair_of, agents, lambda: self._rough.routes)
        shown = self.pair_of == np.argmax(self.network.trips.demand)
        return Layout(
            settings=seat_settings(self, self.pair_of, plan, rounds),
            context=[len(self.network.tail)] * len(agents),
            weights=self.weights,
            shown=shown.tolist(),
            grows=ADMITS in plan.route_modes,
            plan=plan,
        )

    def loss_range(self, stage: Stage) -> LossRange:
        return LossRange(0.0, self.ceiling, open_ended=True) if self.ceiling else crowd_range(stage, *self._scales)

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        network = self.network
        seats = stage.seats
        plan: RoutePlan = stage.layout.plan
        demand = make_demand(network, self.links)
        roads = CongestionState(demand=demand, latency=network.latency(), toll=network.costs.toll, unit=self._link_unit)
        for name in "flow", "cost", "flow_total", "cost_total", "scratch", "usage", "own_cost":
            setattr(roads, name, np.zeros(len(network.tail)))
        roads.used = np.zeros(len(network.tail), np.uint32)
        roads.complete = bool(plan.complete.all()) and ON_LINKS not in plan.route_modes
        self._install_routes(stage, roads)
        if self.drivers:
            self._install_drivers(stage, roads)
        if len(on_links := np.flatnonzero(plan.route_modes == ON_LINKS)):
            spaces = make_paths(demand.graph, network.trips.origin, network.trips.destination)
            seats.bind("space", path_space, on_links)
            seats.bind("paths", spaces, on_links, self.pair_of[on_links])
        partial = ~plan.complete[self.pair_of] & (plan.route_modes != ON_LINKS)
        seats.every("bounded")[partial] = False
        seats.confined = partial & (plan.route_modes == KEEPS)
        return congestion, roads

    def _install_routes(self, stage: Stage, roads: CongestionState) -> None:
        plan: RoutePlan = stage.layout.plan
        origins = roads.demand.origins
        nodes = len(self.network.nodes)
        listed = {pair: listing.routes for pair, listing in plan.listings.items()}
        stops = np.cumsum(self._counts)
        roads.pairs = pairs = Pair(len(stops), first_seat=stops - self._counts, stop_seat=stops)
        pairs.set(weight=roads.demand.amount / self._counts)
        pairs.every("listed")[list(listed)] = list(map(len, listed.values()))
        admitting = np.flatnonzero(plan.route_modes == ADMITS)
        pairs.every("grows")[self.pair_of[admitting]] = True
        pairs.every("leader")[self.pair_of[admitting]] = admitting

        root = np.searchsorted(origins, self.network.trips.origin)
        paths = [(root.item(pair), path) for pair, own in listed.items() for path in own]
        roads.routes, numbers = make_routes(len(origins), nodes, paths)
        widths = np.where(pairs.every("grows"), plan.capacities, pairs.every("listed"))
        starts = np.cumsum(widths) - widths
        names = np.zeros(widths.sum(), np.uint32)
        names[[starts[pair] + slot for pair, own in listed.items() for slot in range(len(own))]] = numbers
        stage.seats.bind("names", names, None, starts[self.pair_of])
        roads.set(shares=np.zeros(widths.max()), same_route_seat=np.zeros(widths.max(), np.int64))
        if stage.layout.grows:
            roads.spare = 2 * (len(origins) + 1) * nodes  # half for the day's shortest routes, half for the leaders
            reserve(roads.routes, 2 * roads.spare)

    def _install_drivers(self, stage: Stage, roads: CongestionState) -> None:
        network = self.network
        links = len(self.network.tail)
        if stage.options.mode == "mixed":
            require_whole_powers(network)
        roads.moments = make_moments(network)
        roads.driver_weights, roads.pairs.every("kind")[:] = np.unique(roads.pairs.every("weight"), return_inverse=True)
        roads.joined, roads.joined_total = np.zeros((2, len(roads.driver_weights), links))
        roads.own_load_correction = np.zeros((0 if roads.complete else len(self.seats), links))
        roads.backward = network.graph(self.links, reverse=True)
        roads.backward.distance[:] = math.inf
        roads.exits = np.zeros(len(network.nodes), np.uint32)

    def outcome(self, stage: Stage) -> dict[str, Callable[[], pd.DataFrame]]:
        roads: Any = stage.state.rules
        network = self.network
        weight = stage.state.weight
        cost = roads.cost.copy()
        flow = roads.flow.copy()
        average = roads.flow_total / weight
        routes = roads.routes
        undrawn = self.drivers and stage.options.mode == "mixed"
        time = (
            np.where(np.isfinite(self.usual_cost), cost - network.costs.toll, np.inf) if undrawn else network.time(flow)
        )
        used = np.flatnonzero(routes.total[: routes.size] > 0)
        flows = {"flow": routes.flow[used], "average_flow": routes.total[used] / weight}

        def by_route() -> pd.DataFrame:
            links, starts = links_of(routes, used)
            table = route_table(network, links, starts, **flows, cost=np.add.reduceat(cost[links], starts[:-1]))
            return table.sort_values(["origin", "destination"], kind="stable", ignore_index=True)

        return {
            "nodes": network.node_table,
            "links": lambda: network.link_table(flow=flow, average_flow=average, time=time),
            "routes": by_route,
        }

    @frozen_property
    def _selfish_flows(self) -> Floats:
        return self._equilibrium(1e-7, 100).flows

    def facts(self, final: Mapping[str, Any], rounds: int) -> dict[str, Any]:
        """The times of a mean trip, then the totals over all trips."""
        network = self.network
        demand = network.trips.demand.sum()
        selfish = network.total_time(self._selfish_flows)
        best = network.total_time(
            equilibrate(network, network.latency(marginal=True), 1e-7, self.sweep_limit(100)).flows
        )
        return {
            "trip_time": final["last_total_time"] / demand,
            "equilibrium_trip_time": selfish / demand,
            "optimum_trip_time": best / demand,
            "price_of_anarchy": selfish / best if best else 1.0,
            "internal_demand": network.trips.internal or None,
            "total_time": final["total_time"],
            "last_total_time": final["last_total_time"],
            "equilibrium_time": selfish,
            "optimum_time": best,
        }

    def yardstick(self, best: Floats, alike: NDArray[np.bool_]) -> Yardstick:
        """Each side's trip at the equilibrium. Where the two entrants are alike, the crowd is one group."""
        network = self.network
        cost = network.time(self._selfish_flows) + network.costs.toll
        trip = distances(make_demand(network, self.links), cost)[self.pair_of]
        sides = [np.average(trip[side::2], weights=self.weights[side::2]) for side in range(min(len(trip), 2))]
        everyone = float(np.average(trip, weights=self.weights))
        return Yardstick(-np.where(alike[:, None], everyone, sides), everyone or 1.0)

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        options, tables = super().store()
        return options | {"drivers": self.drivers, "ceiling": self.ceiling}, tables
