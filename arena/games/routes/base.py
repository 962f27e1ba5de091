"""What the route games share."""

from __future__ import annotations

import functools
import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from arena.agent.base import Agent
from arena.core.arrays import wide_form
from arena.core.checks import choice, whole
from arena.core.compiled import Floats, Ints, Kernel, Struct, helper
from arena.core.errors import InputError
from arena.core.text import build, parse
from arena.engine.game import Game, LossRange
from arena.engine.stage import Layout, Stage
from arena.engine.state import FULL, LINKS, SeatState
from arena.games.routes.traffic import TrafficLike
from arena.networks.classes import ClassesLike
from arena.networks.demand import make_demand, require_routes
from arena.networks.events import EventsLike
from arena.networks.generated import NETWORKS
from arena.networks.links import LinksLike
from arena.networks.listing import MAX_ROUTES, Lister, Route
from arena.networks.network import Network
from arena.networks.routes import Routes, links_of, reserve, route_names
from arena.networks.trips import TripsLike
from arena.solvers.traffic.equilibrium import UsedRoutes


def as_network(
    network: NetworkLike,
    trips: TripsLike | None = None,
    source: Hashable = None,
    target: Hashable = None,
    demand: float | None = None,
) -> Network:
    """A network from itself, a catalogue name, or anything that `Network` takes."""
    if isinstance(network, RouteChoice):
        network = network.network
    elif isinstance(network, str):
        name, arguments = parse(network)
        network = build(name, NETWORKS[choice("network", name, NETWORKS)], arguments)
    amount = 1.0 if demand is None else demand
    if not isinstance(network, Network):
        return Network(network, trips, source=source, target=target, demand=amount)
    if trips is None and (source, target, demand) == (None, None, None):
        return network
    return network.with_trips(trips, source=source, target=target, demand=amount)


def cost_unit(costs: Floats) -> float:
    """A typical one of these link costs. Observations show a cost c as c / (c + this)."""
    costs = costs[np.isfinite(costs) & (costs > 0)]
    return float(np.median(costs)) if len(costs) else 1.0


@helper
def show_links(seat: SeatState, cost: Floats, unit: float, driven: Floats) -> None:
    """Write a seat's context: the costs of the links that its feedback shows, 0 for the others."""
    context = seat.outcome.context
    for link in range(len(context)):
        seen = seat.role.feedback == FULL or (seat.role.feedback == LINKS and driven[link] > 0)
        context[link] = (cost[link] / (cost[link] + unit) if cost[link] < math.inf else 1.0) if seen else 0.0


class Listing(NamedTuple):
    routes: tuple[Route, ...]
    complete: bool  # the pair has no others


class RouteChoice(Game):
    """Choosing routes on a network, which may be a `Network`, a NetworkX graph or a catalogue name.

    - `RouteChoice(network)`: a seat for each origin-destination pair, which splits that pair's demand.
    - `RouteChoice(network, drivers=1000)`: a seat for each driver.
    - `RouteChoice(network, traffic=...)`: one traveller, whose link costs come from a table of days, a `Traffic`
      process, or "adversary".

    `routes` lists that many routes a pair, the shortest in an empty network, and no more are added. With "fixed", every
    seat gets the list that an agent written in Python does. In a crowd, `ceiling` is the cost that has loss 1.

    A crowd's `events` are dicts with a `day`, perhaps an `until`, and either a `link` with `closed`, `toll` or
    `capacity`, or a factor on the `demand`. Its `classes` are dicts with a `name`, a `share` and a `value_of_time`.
    """

    kind = "route_choice"
    version = revision = 1
    figures = ("shares",)
    feedbacks = ("full", "links", "bandit")
    default_rounds = 1000
    variants: ClassVar[dict[bool, type[RouteChoice]]] = {}
    links: Ints  # those that can be driven
    usual_cost: Floats  # by which routes are listed

    def __init_subclass__(cls, alone: bool) -> None:
        super().__init_subclass__()
        RouteChoice.variants[alone] = cls

    def __new__(cls, *_: object, traffic: TrafficLike | None = None, **__: object) -> Self:
        return object.__new__(cls.variants[traffic is not None] if cls is RouteChoice else cls)  # type: ignore[return-value]

    def __init__(
        self,
        network: NetworkLike,
        *,
        drivers: int | None = None,
        traffic: TrafficLike | None = None,
        routes: int | Literal["fixed"] | None = None,
        ceiling: float | None = None,
        events: EventsLike | None = None,
        classes: ClassesLike | None = None,
        trips: TripsLike | None = None,
        source: Hashable = None,
        target: Hashable = None,
        demand: float | None = None,
    ) -> None:
        crowd = {"drivers": drivers, "ceiling": ceiling, "events": events, "classes": classes}
        for name, value in crowd.items():
            if traffic is not None and value is not None:
                raise InputError(f"traffic= is for one traveller, and {name}= is for a crowd; give one kind")
        if traffic is not None and demand is not None:
            raise InputError("one traveller slows nobody, so demand has no effect beside traffic; leave it out")
        self.network = as_network(network, trips, source, target, demand)
        self.name = self.network.name
        self.fixed = routes is not None  # no set grows
        self.routes = None if routes in (None, "fixed") else whole("routes", routes, 1, MAX_ROUTES)
        self._listings: dict[tuple[int, int, bool], Listing] = {}  # threads that race only write the same entry twice
        self.set_up(**crowd if traffic is None else {"traffic": traffic})

    def set_up(self, *_: Any, **__: Any) -> None:
        """Take the arguments that are for this kind of game alone."""
        raise NotImplementedError

    def use_links(self, links: Ints) -> None:
        self.links = links
        require_routes(self.network, make_demand(self.network, links))

    def trees(self, stage: Stage) -> list[Routes]:
        """The match's routes, class by class."""
        raise NotImplementedError

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        raise NotImplementedError

    def loss_range(self, stage: Stage) -> LossRange:
        raise NotImplementedError

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        raise NotImplementedError

    def needed_routes(self) -> UsedRoutes | None:
        """The routes of an equilibrium, if play changes the costs."""
        raise NotImplementedError

    def listings(self, pairs: Iterable[int], most: int, *, with_needed: bool = False) -> dict[int, Listing]:
        """Each pair's shortest routes. `with_needed` puts the equilibrium's in place of the longest, or beside them."""
        pairs = sorted(pairs)
        if missing := [pair for pair in pairs if (pair, most, with_needed) not in self._listings]:
            trips = self.network.trips
            lister = Lister(self.network, self.links, self.usual_cost)
            for pair in sorted(missing, key=trips.destination.item):
                routes = lister.shortest(trips.origin.item(pair), trips.destination.item(pair), most + 1)
                complete = len(routes) <= most
                if with_needed and not complete:
                    needed = {routes[0], *self._needed_by(pair)}
                    others = [route for route in routes if route not in needed]
                    routes = lister.in_order([*needed, *others[: max(most - len(needed), 0)]])
                else:
                    routes = routes[:most]
                self._listings[pair, most, with_needed] = Listing(tuple(routes), complete)
        return {pair: self._listings[pair, most, with_needed] for pair in pairs}

    def _needed_by(self, pair: int) -> list[Route]:
        if (used := self.needed_routes()) is None:
            return []
        return [used.route(at) for at in used.of_pair(pair)]

    def with_fixed_actions(self) -> Self:
        return self if self.fixed else self._fixed_twin

    @functools.cached_property
    def _fixed_twin(self) -> Self:
        return self._replace(fixed=True)

    def _replace(self, **changes: Any) -> Self:
        other = super()._replace(**changes)
        vars(other).pop("_fixed_twin", None)  # which lacks the changes
        return other

    def roads(self) -> Network:
        return self.network

    def make_room(self, stage: Stage) -> None:
        rules: Any = stage.state.rules
        for routes in self.trees(stage):
            reserve(routes, rules.spare)

    def labels(self, stage: Stage, seat: int, actions: Ints) -> Sequence[str]:
        if not stage.layout.grows or stage.layout.settings[seat].graph:
            return super().labels(stage, seat, actions)
        own = sum(seats.stop <= seat for seats in self.classes.values())
        return list(route_names(self.network, *links_of(self.trees(stage)[own], actions)))

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        routes = self.routes or ("fixed" if self.fixed else None)
        options = {"name": self.name, "internal_demand": self.network.trips.internal, "routes": routes}
        return options, self.network.store()

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        network = Network.restore(options.pop("name"), options.pop("internal_demand"), tables)
        if "days" in tables:
            options["traffic"] = wide_form(tables["days"])
        if "events" in tables:
            options["events"] = tables["events"]
        start = options.pop("start", None)
        game = cls(network, **options)
        if "start" in tables:
            start = UsedRoutes.from_table(tables["start"])
        return game if start is None else game._replace(start=start)


NetworkLike: TypeAlias = Network | RouteChoice | LinksLike | str  # the text is a catalogue name
