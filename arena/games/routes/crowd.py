"""Drivers and populations, who congest the links that they share."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.agent.base import Agent
from arena.core.checks import choice, number, whole, within_limit
from arena.core.compiled import Floats, Ints, Kernel, Struct
from arena.core.errors import InputError
from arena.core.frozen import frozen_property
from arena.engine.game import Controls, LossRange, Yardstick
from arena.engine.stage import Layout, Stage
from arena.games.routes.base import RouteChoice, cost_unit
from arena.games.routes.controls import CrowdControls
from arena.games.routes.crowd_rounds import congestion
from arena.games.routes.crowd_setup import classes_of, set_up_roads
from arena.games.routes.crowd_tables import crowd_tables
from arena.games.routes.hindsight import MEASURES
from arena.games.routes.planning import ADMITS, plan_routes, seat_settings
from arena.games.routes.references import GAP, Reference
from arena.games.routes.roster import make_roster
from arena.games.routes.scale import crowd_range, trip_units
from arena.games.routes.starts import StartShares, read_start, require_able_to_start, start_shares
from arena.networks.classes import ClassesLike, ClassTrips, read_classes
from arena.networks.events import EventsLike, event_table
from arena.networks.network import Network
from arena.networks.routes import Routes
from arena.networks.timeline import Timeline
from arena.solvers.traffic.equilibrium import UsedRoutes

MAX_DRIVERS = 2_000_000


class RoughEquilibrium(NamedTuple):
    times: Floats  # by link
    routes: Ints  # by pair, how many are in use


class CongestionGame(RouteChoice, alone=False):
    """Made by `RouteChoice(network)` or `RouteChoice(network, drivers=...)`.

    Its seats' units and lists come from the network without events, so that no day depends on a later event.
    """

    measures = MEASURES
    start: str | UsedRoutes | None = None

    def set_up(
        self, drivers: int | None, ceiling: float | None, events: EventsLike | None, classes: ClassesLike | None
    ) -> None:
        network = self.network
        self.use_links(network.open_links())
        network.require_finite_costs()
        self.drivers = None if drivers is None else whole("drivers", drivers, 1, MAX_DRIVERS)
        self.ceiling = None if ceiling is None else number("ceiling", ceiling, strict=True)
        self.splits = drivers is None
        self.preview = None if self.splits else "losses"  # a population's costs depend on its own choice
        fix = "leave drivers out, for populations"
        within_limit("drivers times links", (self.drivers or 0) * len(self.links), 300_000_000, fix)
        self.driver_classes = () if classes is None else read_classes(classes)
        self.roster = make_roster(network, self.driver_classes, self.drivers)
        names = [each.name for each in self.driver_classes]
        self.classes = dict(zip(names, self.roster.seat_ranges(), strict=False))
        groups = self.classes or {"pair" if self.splits else "driver": range(len(self.roster.weights))}
        self.seats = [f"{name}_{seat}" for name, seats in groups.items() for seat in range(len(seats))]
        toll_weight = sum(each.share / each.value_of_time for each in self.driver_classes) or 1
        self.usual_cost = network.costs.free + toll_weight * network.costs.toll
        self.timeline = Timeline.read(network, events)
        self._usual = Reference(network, self.roster.classes)
        self._references: dict[bytes, Reference] = {}  # by conditions, so the copies with other events can share it

    # Its events.

    @property
    def events(self) -> pd.DataFrame:
        """A row for each thing that an event sets. `RouteChoice` takes this table as `events`."""
        return event_table(self.network, self.timeline.changes)

    @property
    def period_starts(self) -> Sequence[int]:  # type: ignore[override]
        return self.timeline.period_starts

    def network_on(self, day: int) -> Network:
        """The network as the events leave it on that day."""
        return self.timeline.network_on(whole("day", day))

    def traffic_on(self, day: int | None) -> tuple[Network, Sequence[ClassTrips]]:
        classes = self.roster.classes if self.classes else ()
        if not len(self.timeline.changes):
            return super().traffic_on(day)[0], classes
        if day is None:
            raise InputError(f"{self.name} has events, so its equilibrium depends on the day; give day=")
        return self.network_on(day), classes

    def _reference_on(self, day: int) -> Reference:
        if not len(self.timeline.changes):
            return self._usual
        key = self.timeline.conditions_on(day).tobytes()
        if key not in self._references:  # threads that race only write the same entry twice
            self._references[key] = Reference(self.network_on(day), self.roster.classes)
        return self._references[key]

    def controls(self, stage: Stage) -> Controls:
        return CrowdControls(self, self.timeline, stage)

    def _require_in_time(self, rounds: int) -> None:
        if len(changes := self.timeline.changes) and (last := changes[-1])["day"] > rounds:
            raise InputError(
                f"event {last['event']} is on day {last['day']:,}, and the match has only {rounds:,}; "
                "play more rounds, or leave the event out"
            )

    # Its start.

    def starting_from(self, start: str | Mapping[str, pd.DataFrame]) -> Self:
        if isinstance(start, str):
            return self._replace(start=choice("start", start, ["equilibrium"]))
        return self._replace(start=read_start(self.network, list(self.classes), start))

    def _start_shares(self) -> StartShares:
        if isinstance(self.start, UsedRoutes):
            return start_shares(self.start)
        return start_shares(self._reference_on(1).solve(GAP, 100).routes()) if self.start else {}

    # Its match.

    @frozen_property
    def _rough(self) -> RoughEquilibrium:
        found = self._usual.solve(1e-3, 10)
        routes = np.bincount(found.routes().pair, minlength=len(self.network.trips.demand))
        return RoughEquilibrium(self.network.time(found.flows), routes)

    @frozen_property
    def _needed(self) -> UsedRoutes:
        return self._usual.solve(1e-6, 50).routes()

    def needed_routes(self) -> UsedRoutes:
        return self._needed

    @frozen_property
    def _scales(self) -> tuple[Floats, Floats]:
        """Each seat's unit, and its least time in an empty network."""
        trips = self.roster.by_seat(self._usual.least_costs(self._rough.times))
        free = self.roster.by_seat(self._usual.least_costs(self.network.costs.free, with_tolls=False))
        return trip_units(trips, self.roster.weights, self._link_unit), free

    @frozen_property
    def _link_unit(self) -> float:
        return cost_unit(self.network.time(self.network.costs.reference))

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        self._require_in_time(rounds)
        if self.start is not None:
            require_able_to_start(agents)
        pair_of = self.roster.pair_of
        plan = plan_routes(self, pair_of, agents, lambda: self._rough.routes, self.timeline, self._start_shares())
        demand = self.network.trips.demand
        busiest = [np.full(len(each.pairs), each.pairs[np.argmax(demand[each.pairs])]) for each in self.roster.classes]
        return Layout(
            settings=seat_settings(self, pair_of, plan, rounds),
            context=[len(self.network.tail)] * len(agents),
            weights=self.roster.weights,
            shown=(pair_of == self.roster.by_seat(busiest)).tolist(),
            grows=ADMITS in plan.route_modes,
            closes=True,
            plan=plan,
        )

    def loss_range(self, stage: Stage) -> LossRange:
        return LossRange(0.0, self.ceiling, open_ended=True) if self.ceiling else crowd_range(stage, *self._scales)

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        roads = set_up_roads(self.timeline, self.roster, stage, not self.splits)
        roads.unit = self._link_unit
        return congestion, roads

    def trees(self, stage: Stage) -> list[Routes]:
        roads: Any = stage.state.rules
        return [users.routes for users in classes_of(roads)]

    # Its results.

    def outcome(self, stage: Stage) -> dict[str, Callable[[], pd.DataFrame]]:
        roads: Any = stage.state.rules
        return crowd_tables(self._reference_on(stage.state.round), self.driver_classes, roads, stage.state.weight)

    def facts(self, final: Mapping[str, Any], rounds: int) -> dict[str, Any]:
        """The times of a mean trip, then the totals over all trips; of the last period."""
        facts = self.period_facts(rounds, final, True)
        selfish = facts.pop("equilibrium_time")
        best = facts.pop("optimum_time")
        return facts | {
            "price_of_anarchy": selfish / best if best else 1.0,
            "internal_demand": self.network_on(rounds).trips.internal or None,
            "total_time": final["total_time"],
            "last_total_time": final["last_total_time"],
            "equilibrium_time": selfish,
            "optimum_time": best,
        }

    def period_facts(self, day: int, measures: Mapping[str, float], solves: bool) -> dict[str, float]:
        reference = self._reference_on(day) if solves else None
        demand = self.network.trips.demand.sum() * self.timeline.demand_on(day)
        selfish = reference.equilibrium_time if reference else math.nan
        best = reference.optimum_time if reference else math.nan
        return {
            "trip_time": measures["last_total_time"] / demand,
            "equilibrium_trip_time": selfish / demand,
            "optimum_trip_time": best / demand,
            "equilibrium_time": selfish,
            "optimum_time": best,
        }

    def yardstick(self, best: Floats, alike: NDArray[np.bool_], rounds: int) -> Yardstick:
        """Each side's trip at the equilibrium. Where the two entrants are alike, the crowd is one group."""
        weights = self.roster.weights
        starts = [day for day in self.period_starts if day <= rounds]
        trips = [self.roster.by_seat(self._reference_on(day).selfish_costs) for day in starts]
        trip = np.average(trips, axis=0, weights=np.diff(starts, append=rounds + 1))
        sides = [np.average(trip[side::2], weights=weights[side::2]) for side in range(min(len(trip), 2))]
        everyone = float(np.average(trip, weights=weights))
        return Yardstick(-np.where(alike[:, None], everyone, sides), everyone or 1.0)

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        options, tables = super().store()
        options |= {"drivers": self.drivers, "ceiling": self.ceiling}
        if self.driver_classes:
            options["classes"] = list(map(dataclasses.asdict, self.driver_classes))
        if len(self.timeline.changes):
            tables["events"] = self.events
        if isinstance(self.start, UsedRoutes):
            tables["start"] = self.start.table()
        elif self.start:
            options["start"] = self.start
        return options, tables
