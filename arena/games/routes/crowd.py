"""Drivers and populations, who congest the links that they share."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.agent.base import Agent
from arena.agent.setting import Setting
from arena.core.checks import number, whole, within_limit
from arena.core.compiled import Floats, Ints, Kernel, Struct, helper, kernel
from arena.core.compiled.vectors import assign, fill
from arena.core.errors import InputError
from arena.engine.game import LossRange, Yardstick
from arena.engine.requests import begin_with
from arena.engine.stage import Layout, Stage
from arena.engine.state import FORESEE, GROW, MEASURE, PLAY, RESET, MatchState
from arena.games.routes.admission import admit_routes, admits
from arena.games.routes.base import Listing, RouteChoice, cost_unit
from arena.games.routes.hindsight import MEASURES, find_best_routes, measure_flows
from arena.games.routes.moments import make_moments, require_whole_powers
from arena.games.routes.roads import CongestionState, Pair, has_drivers, load_links, settle_day, write_losses
from arena.games.routes.scale import crowd_range, trip_units
from arena.games.routes.traffic import TrafficLike
from arena.networks.demand import distances, make_demand, search_from
from arena.networks.latency import price_links
from arena.networks.paths import make_paths, path_graph, path_space
from arena.networks.routes import RouteNames, clear, links_of, make_routes, reserve, route_table, shortest_route
from arena.networks.search import forget
from arena.solvers.traffic.equilibrium import Equilibrium, UsedRoutes, equilibrate

MAX_DRIVERS = 2_000_000
FEW_ROUTES = 16  # on a small network, a pair with no more than this lists them all
SMALL_NETWORK = 2000  # pairs times links
LISTED_BY_DEFAULT, MAX_LISTED = 8, 200_000  # for an agent that cannot admit routes; and over all pairs
ROOM_FOR_NEEDED = 2  # a growing set holds that many times the routes of a rough equilibrium
LARGEST_SET = 2000
ADMITS, KEEPS, ON_LINKS = range(3)  # a seat's routes grow, or stay as listed, or are any path of the graph


@helper
def begin(state: MatchState, roads: CongestionState) -> None:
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
            pair, target = roads.pairs[index], demand.destination[index]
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


@kernel
def congestion(call: int, state: MatchState, roads: CongestionState) -> None:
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
            return
        index, seat = 0, state.seats[state.focus]
        while roads.pairs[index].stop_seat <= state.focus:
            index += 1
        write_losses(state, roads, roads.pairs[index], state.focus, False, False)
        assign(seat.preview, 1.0, seat.outcome.cost)


class RoutePlan(NamedTuple):
    listings: dict[int, Listing]  # by pair, the routes that are there from the start
    capacities: Ints  # by pair, of a set that grows
    complete: NDArray[np.bool_]  # by pair
    route_modes: Ints  # by seat


class CongestionGame(RouteChoice, alone=False):
    """Made by `RouteChoice(network)` or `RouteChoice(network, drivers=...)`."""

    measures = MEASURES

    def set_up(self, drivers: int | None, traffic: TrafficLike | None, ceiling: float | None) -> None:
        network, demand = self.network, self.network.trips.demand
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

    @functools.cached_property
    def _rough(self) -> Equilibrium:
        return self._equilibrium(1e-3, 10)

    @functools.cached_property
    def _needed(self) -> UsedRoutes:
        return self._equilibrium(1e-6, 50).routes()

    def needed_routes(self) -> UsedRoutes:
        return self._needed

    @functools.cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        """Each seat's unit, and its least cost in an empty network."""
        demand = make_demand(self.network, self.links)
        units = trip_units(distances(demand, self._rough.costs), demand.amount, self._link_unit)
        return units[self.pair_of], distances(demand, self.usual_cost)[self.pair_of]

    @functools.cached_property
    def _link_unit(self) -> float:
        return cost_unit(self.network.time(self.network.costs.reference))

    def _listings_for(self, keeping: set[int]) -> dict[int, Listing]:
        """The lists that pairs start with, given those in which some seat cannot admit routes."""
        pairs = range(len(self._counts))
        if self.routes:
            within_limit("listed routes", len(pairs) * self.routes, MAX_LISTED, "let the route sets grow")
            return self.listings(pairs, self.routes)
        few = self.listings(pairs, FEW_ROUTES) if len(pairs) * len(self.links) <= SMALL_NETWORK else {}
        whole_lists = {pair: listing for pair, listing in few.items() if listing.complete}
        most = min(max(MAX_LISTED // len(pairs), 1), LISTED_BY_DEFAULT)
        return whole_lists | self.listings(keeping - whole_lists.keys(), most, with_needed=True)

    def _capacities(self, listings: dict[int, Listing]) -> Ints:
        """The more seats there are, the less room each gets beyond what its pair is likely to need."""
        seats = len(self.seats)
        usual = min(max(500_000 // seats, FEW_ROUTES), 128)
        needed = np.bincount(self._rough.routes().pair, minlength=len(self._counts))
        ample = np.minimum(usual * np.ceil(ROOM_FOR_NEEDED * needed / usual), min(LARGEST_SET, 20_000_000 // seats))
        capacities: Ints = np.maximum(ample, usual).astype(np.int64)
        for pair, listing in listings.items():
            capacities[pair] = max(capacities[pair], 2 * len(listing.routes))
        return capacities

    def _plan(self, agents: Sequence[Agent]) -> RoutePlan:
        route_mode = {
            key: ON_LINKS if agent.space == "links" else ADMITS if agent.admits_actions() and not self.fixed else KEEPS
            for key, agent in dict(zip(map(id, agents), agents, strict=True)).items()
        }
        route_modes = np.array([route_mode[id(agent)] for agent in agents])
        listings = self._listings_for(set(self.pair_of[route_modes == KEEPS].tolist()))
        complete = np.zeros(len(self._counts), bool)
        complete[[pair for pair, listing in listings.items() if listing.complete]] = True
        route_modes[(route_modes == ADMITS) & complete[self.pair_of]] = KEEPS
        capacities = self._capacities(listings) if ADMITS in route_modes else np.zeros(len(complete), np.int64)
        return RoutePlan(dict(sorted(listings.items())), capacities, complete, route_modes)

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        network, trips, plan = self.network, self.network.trips, self._plan(agents)
        capacities = plan.capacities.tolist()
        growing = {capacity: Setting(capacity, rounds) for capacity in set(capacities)}

        @functools.cache
        def setting(pair: int, route_mode: int) -> Setting:
            if route_mode == ON_LINKS:
                graph = path_graph(network, self.links, trips.origin.item(pair), trips.destination.item(pair))
                return Setting(len(network.tail), rounds, network.link_names, graph=graph)
            paths = plan.listings[pair].routes
            return Setting(len(paths), rounds, RouteNames(network, paths))

        seats = zip(self.pair_of.tolist(), plan.route_modes.tolist(), strict=True)
        settings = [
            growing[capacities[pair]] if route_mode == ADMITS else setting(pair, route_mode)
            for pair, route_mode in seats
        ]
        shown = self.pair_of == np.argmax(trips.demand)
        return Layout(
            settings, [len(network.tail)] * len(agents), self.weights, shown.tolist(), ADMITS in plan.route_modes, plan
        )

    def loss_range(self, stage: Stage) -> LossRange:
        return LossRange(0.0, self.ceiling, open_ended=True) if self.ceiling else crowd_range(stage, *self._scales)

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        network, seats = self.network, stage.seats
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
        origins, nodes = roads.demand.origins, len(self.network.nodes)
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
        network, links = self.network, len(self.network.tail)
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
        network, weight, cost, flow = self.network, stage.state.weight, roads.cost.copy(), roads.flow.copy()
        average, routes = roads.flow_total / weight, roads.routes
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

    @functools.cached_property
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
