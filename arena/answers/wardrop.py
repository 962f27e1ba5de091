"""The user equilibrium and the system optimum of a network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from arena.core.checks import choice, number, whole
from arena.core.chunks import Progress
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.engine.game import Game
from arena.formats.load import NetworkSource, load_network
from arena.networks.classes import ClassTrips
from arena.networks.network import Network
from arena.networks.routes import flow_by_link, route_table
from arena.results.result import Result, summary_property, table_property
from arena.results.summary import Summary
from arena.solvers.traffic.equilibrium import Equilibrium, equilibrate, user_equilibrium

if TYPE_CHECKING:
    from arena.reports.panel import Panel


@dataclass(frozen=True, kw_only=True)
class WardropSummary(Summary):
    name: str
    objective: str
    status: str
    gap: float
    beckmann: float
    total_time: float
    demand: float
    internal_demand: float
    sweeps: int


class Wardrop(Result):
    """`gap` is the share of all cost that rerouting could save. `beckmann` counts tolls, and `total_time` does not."""

    kind = "wardrop"
    gap = summary_property("gap")
    beckmann = summary_property("beckmann")
    total_time = summary_property("total_time")
    links = table_property("links", "A row for each link, in the network's order.")
    routes = table_property("routes", "A row for each route in use.")

    @property
    def flows(self) -> Floats:
        """Each link's flow, in the network's order."""
        flows: Floats = self.links["flow"].to_numpy()
        return flows

    @property
    def tolls(self) -> pd.Series:
        """By link: the tolls that, in place of any others, make this system optimum the drivers' own equilibrium."""
        if "marginal_toll" not in self.links:
            raise InputError(
                'this result has no marginal-cost tolls; wardrop(network, objective="system") gives them, '
                "where all drivers have one value of time"
            )
        return self.links.set_index("link")["marginal_toll"].rename("toll")

    def panels(self) -> list[Panel]:
        from arena.reports.bounds import solver_panels

        return list(solver_panels(self.tables))


def wardrop(
    network: NetworkSource | Game,
    *,
    gap: float = 1e-10,
    objective: str = "user",
    day: int | None = None,
    max_sweeps: int = 1000,
    progress: Progress | None = None,
) -> Wardrop:
    """Flows at which no driver can do better; or with objective="system", those with the least total time.

    Given a `RouteChoice`, it knows of that game's classes of driver, and of the events that are in force on `day`.
    """
    network, classes = _traffic(network, day)
    system = choice("objective", objective, ("user", "system")) == "system"
    network.require_finite_costs()
    limits = number("gap", gap, 0, 1), whole("max_sweeps", max_sweeps)
    if system:
        found = equilibrate(network, network.latency(marginal=True), *limits, progress)
        further = _marginal_tolls(network, classes, found.flows)
        classes = ()
    else:
        found = user_equilibrium(network, classes, *limits, progress)
        further = _class_flows(network, classes, found)
    flows, gaps = found.flows, found.gaps
    tolls = [further[f"flow_{each.name}"] @ each.tolls(network) for each in classes] or [flows @ network.costs.toll]
    summary = WardropSummary(
        name=network.name,
        objective=objective,
        status="solved" if found.converged else "work_limit",
        gap=gaps[-1],
        beckmann=network.time(flows, integral=True).sum() + sum(tolls),
        total_time=network.total_time(flows),
        demand=network.trips.demand.sum(),
        internal_demand=network.trips.internal,
        sweeps=len(gaps),
    )
    tables = {
        "links": lambda: network.link_table(flow=flows, time=network.time(flows), **further),
        "routes": lambda: _routes(network, classes, found),
        "nodes": network.node_table,
        "steps": lambda: pd.DataFrame({"step": np.arange(1, len(gaps) + 1), "gap": gaps}),
    }
    return Wardrop(summary, tables)


def _traffic(source: NetworkSource | Game, day: int | None) -> tuple[Network, Sequence[ClassTrips]]:
    if isinstance(source, Game):
        return source.traffic_on(day)
    if day is not None:
        raise InputError("day is for a RouteChoice with events, and a network alone has none; leave it out")
    return load_network(source), ()


def _marginal_tolls(network: Network, classes: Sequence[ClassTrips], flows: Floats) -> dict[str, Floats]:
    """No one toll on a link charges each of several values of time for the delay that it causes."""
    values_of_time = {each.value_of_time for each in classes} or {1.0}
    return {"marginal_toll": values_of_time.pop() * network.marginal_tolls(flows)} if len(values_of_time) == 1 else {}


def _class_flows(network: Network, classes: Sequence[ClassTrips], found: Equilibrium) -> dict[str, Floats]:
    if not classes:
        return {}
    used = found.routes()
    own = (np.where(used.driver_class == number, used.flow, 0.0) for number in range(len(classes)))
    flows = (flow_by_link(used.links, used.starts, by_route, len(network.tail)) for by_route in own)
    return {f"flow_{each.name}": flow for each, flow in zip(classes, flows, strict=True)}


def _routes(network: Network, classes: Sequence[ClassTrips], found: Equilibrium) -> pd.DataFrame:
    used = found.routes()
    time, toll = (
        np.add.reduceat(own[used.links], used.starts[:-1]) for own in (network.time(found.flows), network.costs.toll)
    )
    value_of_time = np.array([each.value_of_time for each in classes] or [1.0])[used.driver_class]
    table = route_table(network, used.links, used.starts, flow=used.flow, cost=time + toll / value_of_time)
    if classes:
        table.insert(2, "class", np.array([each.name for each in classes], object)[used.driver_class])
    return table


def price_of_anarchy(network: NetworkSource, *, gap: float = 1e-10, day: int | None = None) -> float:
    """The total time at the user equilibrium, over the least that is possible."""
    network = network if isinstance(network, Game) else load_network(network)
    selfish, best = (wardrop(network, gap=gap, objective=aim, day=day).total_time for aim in ("user", "system"))
    return float(selfish / best) if best else 1.0
