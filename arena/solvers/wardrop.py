"""The user equilibrium and the system optimum of a network."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arena.engine.chunks import Progress
from arena.formats.load import load_network
from arena.networks.demand import make_demand, require_routes
from arena.networks.network import Network
from arena.networks.routes import route_table
from arena.results.result import Result, summary_property, table_property
from arena.solvers.assignment import NO_ROOM, NO_ROUTE, Assignment, Pool, equalise, sweep
from arena_agents.core.errors import choice, number, whole
from arena_agents.core.native import Floats

if TYPE_CHECKING:
    from arena.reports.panel import Panel

PASSES = 30  # over the known paths, between sweeps


class Wardrop(Result):
    """`gap` is the share of all cost that rerouting could save. `beckmann` counts tolls, and `total_time` does not."""

    kind = "wardrop"
    gap, beckmann, total_time = map(summary_property, ("gap", "beckmann", "total_time"))
    links = table_property("links", "A row for each link, in the network's order.")
    routes = table_property("routes", "A row for each route in use.")

    @property
    def flows(self) -> Floats:
        """Each link's flow, in the network's order."""
        flows: Floats = self.links["flow"].to_numpy()
        return flows

    def panels(self) -> list[Panel]:
        from arena.reports.bounds import solver_panels

        return list(solver_panels(self.tables))


def wardrop(
    network: Any,
    *,
    gap: float = 1e-10,
    objective: str = "user",
    max_sweeps: int = 1000,
    progress: Progress | None = None,
) -> Wardrop:
    """Flows at which no driver can do better; or with objective="system", those with the least total time."""
    network = load_network(network)
    target, system = number("gap", gap, 0, 1), choice("objective", objective, ("user", "system")) == "system"
    demand, size, pairs = make_demand(network, network.open_links()), len(network.tail), len(network.trips.demand)
    network.require_finite_costs()
    work = Assignment(demand=demand, latency=network.latency(marginal=system), split=np.zeros(pairs))
    work.flow, work.cost, work.slope = np.zeros((3, size))
    work.mark, work.changed, work.old = np.zeros(size, np.int64), np.zeros(size + 1, np.uint32), _pool(pairs, 0, 0)
    gaps: list[float] = []
    for sweeps in range(whole("max_sweeps", max_sweeps) + 1):
        paths = int(work.old.first[-1])
        room = 2 * int(work.old.start[paths]) + 32 * pairs + 2 * len(network.nodes)
        work.new = _pool(pairs, paths + pairs, room)
        while (outcome := sweep(sweeps == 0, work)) == NO_ROOM:
            work.new = _pool(pairs, paths + pairs, room := 2 * room)
        if outcome == NO_ROUTE:
            require_routes(network, demand)
        work.old = work.new
        if sweeps:
            gaps.append(max(work.excess / work.paid, 0.0) if work.paid else 0.0)
            if gaps[-1] <= max(target, 1e-15) or sweeps == max_sweeps:
                break
            if progress:
                progress(max(math.log(gaps[-1]) / math.log(max(target, 1e-15)), 0.0))
            equalise(PASSES, work, max(0.02 * work.excess, 0.2 * target * work.paid))
    return _answer(network, work, gaps, objective, gaps[-1] <= max(target, 1e-15))


def _pool(pairs: int, paths: int, links: int) -> Pool:
    first, start = np.zeros(pairs + 1, np.uint32), np.zeros(paths + 1, np.uint32)
    return Pool(first=first, start=start, links=np.empty(links, np.uint32), flow=np.empty(paths))


def _answer(network: Network, work: Assignment, gaps: list[float], objective: str, converged: bool) -> Wardrop:
    flows, pool = work.flow, work.old

    def routes() -> pd.DataFrame:
        paths = int(pool.first[-1])
        starts = pool.start[: paths + 1].astype(np.int64)
        lengths, used = np.diff(starts), pool.flow[:paths] > 0
        backwards = np.repeat(starts[:-1] + starts[1:] - 1, lengths) - np.arange(starts[-1])
        links = pool.links[backwards[np.repeat(used, lengths)]].astype(np.int64)
        starts = np.concatenate([[0], np.cumsum(lengths[used])])
        cost = np.add.reduceat((network.time(flows) + network.costs.toll)[links], starts[:-1])
        return route_table(network, links, starts, flow=pool.flow[:paths][used], cost=cost)

    summary = {
        "name": network.name,
        "objective": objective,
        "status": "solved" if converged else "work_limit",
        "gap": gaps[-1],
        "beckmann": network.time(flows, integral=True).sum() + flows @ network.costs.toll,
        "total_time": network.total_time(flows),
        "demand": network.trips.demand.sum(),
        "internal_demand": network.trips.internal,
        "sweeps": len(gaps),
    }
    tables = {
        "links": lambda: network.link_table(flow=flows, time=network.time(flows)),
        "routes": routes,
        "nodes": network.node_table,
        "steps": lambda: pd.DataFrame({"step": np.arange(1, len(gaps) + 1), "gap": gaps}),
    }
    return Wardrop(summary, tables)


def price_of_anarchy(network: Any, *, gap: float = 1e-10) -> float:
    """The total time at the user equilibrium, over the least that is possible."""
    network = load_network(network)
    selfish, best = (wardrop(network, gap=gap, objective=objective).total_time for objective in ("user", "system"))
    return float(selfish / best) if best else 1.0
