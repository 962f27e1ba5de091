"""The user equilibrium and the system optimum of a network."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from arena.core.checks import choice, number, whole
from arena.core.chunks import Progress
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.formats.load import NetworkSource, load_network
from arena.networks.routes import route_table
from arena.results.result import Result, summary_property, table_property
from arena.results.summary import Summary
from arena.solvers.traffic.equilibrium import equilibrate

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
            raise InputError('this result has no marginal-cost tolls; wardrop(network, objective="system") gives them')
        return self.links.set_index("link")["marginal_toll"].rename("toll")

    def panels(self) -> list[Panel]:
        from arena.reports.bounds import solver_panels

        return list(solver_panels(self.tables))


def wardrop(
    network: NetworkSource,
    *,
    gap: float = 1e-10,
    objective: str = "user",
    max_sweeps: int = 1000,
    progress: Progress | None = None,
) -> Wardrop:
    """Flows at which no driver can do better; or with objective="system", those with the least total time."""
    network = load_network(network)
    system = choice("objective", objective, ("user", "system")) == "system"
    network.require_finite_costs()
    latency = network.latency(marginal=system)
    found = equilibrate(network, latency, number("gap", gap, 0, 1), whole("max_sweeps", max_sweeps), progress)
    flows, gaps = found.flows, found.gaps

    def routes() -> pd.DataFrame:
        used = found.routes()
        cost = np.add.reduceat((network.time(flows) + network.costs.toll)[used.links], used.starts[:-1])
        return route_table(network, used.links, used.starts, flow=used.flow, cost=cost)

    summary = WardropSummary(
        name=network.name,
        objective=objective,
        status="solved" if found.converged else "work_limit",
        gap=gaps[-1],
        beckmann=network.time(flows, integral=True).sum() + flows @ network.costs.toll,
        total_time=network.total_time(flows),
        demand=network.trips.demand.sum(),
        internal_demand=network.trips.internal,
        sweeps=len(gaps),
    )
    tolls = {"marginal_toll": network.marginal_tolls(flows)} if system else {}
    tables = {
        "links": lambda: network.link_table(flow=flows, time=network.time(flows), **tolls),
        "routes": routes,
        "nodes": network.node_table,
        "steps": lambda: pd.DataFrame({"step": np.arange(1, len(gaps) + 1), "gap": gaps}),
    }
    return Wardrop(summary, tables)


def price_of_anarchy(network: NetworkSource, *, gap: float = 1e-10) -> float:
    """The total time at the user equilibrium, over the least that is possible."""
    network = load_network(network)
    selfish, best = (wardrop(network, gap=gap, objective=objective).total_time for objective in ("user", "system"))
    return float(selfish / best) if best else 1.0
