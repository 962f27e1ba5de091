"""What the route games share."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from arena.engine.board import FULL, LINKS, Place
from arena.engine.game import Game, Layout
from arena.engine.match import Match
from arena.games.arrays import wide_form
from arena.networks.demand import make_demand, require_routes
from arena.networks.generated import NETWORKS
from arena.networks.listing import MAX_ROUTES, shortest_routes
from arena.networks.network import Network
from arena.networks.search import Searcher
from arena_agents.core.agent import Agent
from arena_agents.core.errors import InputError, choice, whole
from arena_agents.core.native import Floats, Ints, Kernel, Struct, helper
from arena_agents.core.text import build, parse


def as_network(
    network: Any, trips: Any = None, source: Hashable = None, target: Hashable = None, demand: float | None = None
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
def show_links(seat: Place, cost: Floats, unit: float, driven: Floats) -> None:
    """Write a seat's context: the costs of the links that its feedback shows, 0 for the others."""
    context = seat.context
    for link in range(len(context)):
        seen = seat.feedback == FULL or (seat.feedback == LINKS and driven[link] > 0)
        context[link] = cost[link] / (cost[link] + unit) if seen else 0.0


class RouteChoice(Game):
    """Choosing routes on a network, which may be a `Network`, a NetworkX graph or a catalogue name.

    - `RouteChoice(network)`: a seat for each origin-destination pair, which splits that pair's demand.
    - `RouteChoice(network, drivers=1000)`: a seat for each driver.
    - `RouteChoice(network, traffic=...)`: one traveller, whose link costs come from a table of days, a `Traffic`
      process, or "adversary".

    `routes` lists that many routes a pair, the shortest in an empty network, and no more are added. `ceiling` is the
    most that a trip in a crowd should cost: losses are scaled by it, and bounds are reported until it is passed.
    """

    kind = "route_choice"
    feedbacks = ("full", "links", "bandit")
    default_rounds = 1000
    variants: ClassVar[dict[bool, type[RouteChoice]]] = {}
    links: Ints  # those that can be driven
    usual_cost: Floats  # by which routes are listed

    def __init_subclass__(cls, alone: bool) -> None:
        RouteChoice.variants[alone] = cls

    def __new__(cls, *_: Any, traffic: Any = None, **__: Any) -> Self:
        return object.__new__(cls.variants[traffic is not None] if cls is RouteChoice else cls)  # type: ignore[return-value]

    def __init__(
        self,
        network: Any,
        *,
        drivers: int | None = None,
        traffic: Any = None,
        routes: int | None = None,
        ceiling: float | None = None,
        trips: Any = None,
        source: Hashable = None,
        target: Hashable = None,
        demand: float | None = None,
    ) -> None:
        if traffic is not None and (drivers, ceiling) != (None, None):
            raise InputError("traffic= is for one traveller, and drivers= and ceiling= are for a crowd; give one kind")
        self.network = as_network(network, trips, source, target, demand)
        self.name = self.network.name
        self.routes = None if routes is None else whole("routes", routes, 1, MAX_ROUTES)
        self._listings: dict[tuple[int, int], list[tuple[int, ...]]] = {}
        self.set_up(drivers, traffic, ceiling)
        require_routes(self.network, make_demand(self.network, self.links))

    def set_up(self, drivers: int | None, traffic: Any, ceiling: float | None) -> None:
        raise NotImplementedError

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        raise NotImplementedError

    def install(self, match: Match) -> tuple[Kernel, Struct]:
        raise NotImplementedError

    def listing(self, pair: int, most: int) -> tuple[list[tuple[int, ...]], bool]:
        """A pair's shortest routes as links, and whether they are all that it has."""
        if (pair, most) not in self._listings:
            ends = self.network.trips.origin[pair], self.network.trips.destination[pair]
            searcher = Searcher(self._graph, self.usual_cost)
            self._listings[pair, most] = shortest_routes(self.network, searcher, *ends, most + 1)
        routes = self._listings[pair, most]
        return routes[:most], len(routes) <= most

    @functools.cached_property
    def _graph(self) -> Any:
        return self.network.graph(self.links)

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        options = {"name": self.name, "internal_demand": self.network.trips.internal, "routes": self.routes}
        return options, self.network.store()

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        network = Network.restore(options.pop("name"), options.pop("internal_demand"), tables)
        if "days" in tables:
            options["traffic"] = wide_form(tables["days"])
        return cls(network, **options)
