"""Max flow and multicommodity flow by multiplicative weights."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from arena.answers.bracket import Bracket, step_table
from arena.core.checks import number
from arena.core.chunks import Progress
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.formats.load import NetworkSource, TripsSource, load_network
from arena.networks.network import Network
from arena.networks.routes import route_table
from arena.results.result import Part, table_property
from arena.results.summary import Summary
from arena.solvers.flows.solve import FlowProblem, solve_flow


@dataclass(frozen=True, kw_only=True)
class FlowSummary(Summary):
    name: str
    problem: str
    status: str
    lower: float
    upper: float
    epsilon: float
    steps: int
    paths: int
    pairs_without_route: int


class Flow(Bracket):
    """A feasible flow worth `lower`, and link lengths that prove `upper`.

    The capacities times the lengths sum to `upper`. Under those lengths no pair's route is shorter than 1; for
    concurrent flow, the demands times the pairs' distances sum to at least 1.
    """

    kind = "flow"
    links = table_property("links", "A row for each link: its capacity, flow and length, and whether it is in the cut.")
    paths = table_property("paths", "A row for each path that carries flow.")

    @property
    def flows(self) -> Floats:
        return np.asarray(self.links["flow"])

    @property
    def lengths(self) -> Floats:
        return np.asarray(self.links["length"])

    @property
    def cut(self) -> pd.DataFrame:
        """For one commodity: the links of the smallest cut that was found."""
        if "cut" not in self.links:
            raise InputError("only a max flow between two nodes has a cut")
        return self.links[self.links["cut"]]


def max_flow(
    network: NetworkSource,
    source: Hashable = None,
    target: Hashable = None,
    *,
    epsilon: float = 0.05,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> Flow:
    """The most that can flow from the source to the target, to within a share epsilon."""
    network = load_network(network, source=source, target=target)
    if len(network.trips.demand) != 1:
        raise InputError(f"max flow is between two nodes of {network.name}; give a source and a target")
    return _solve(network, "max", epsilon, max_steps, progress)


def total_flow(
    network: NetworkSource,
    trips: TripsSource | None = None,
    *,
    epsilon: float = 0.05,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> Flow:
    """The greatest sum of flows between the pairs that have trips, whatever their demands."""
    return _solve(load_network(network, trips), "total", epsilon, max_steps, progress)


def concurrent_flow(
    network: NetworkSource,
    trips: TripsSource | None = None,
    *,
    epsilon: float = 0.05,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> Flow:
    """The greatest multiple of all the demands that fits at once."""
    return _solve(load_network(network, trips), "concurrent", epsilon, max_steps, progress)


def _solve(
    network: Network, problem: FlowProblem, epsilon: float, max_steps: int | None, progress: Progress | None
) -> Flow:
    epsilon = number("epsilon", epsilon, 1e-6, 1, strict=True)
    network = network._replace(costs=network.costs._replace(capacity=network.costs.open_capacity))
    found = solve_flow(network, problem, epsilon, max_steps, progress)
    best = found.best
    steps, lower, upper = found.log[-1]
    summary = FlowSummary(
        name=network.name,
        problem=f"{problem} flow",
        status="solved" if lower >= (1 - epsilon) * upper else "work_limit",
        lower=lower,
        upper=upper,
        epsilon=epsilon,
        steps=steps,
        paths=len(best.flow),
        pairs_without_route=found.pairs_without_route,
    )
    columns = {"capacity": network.costs.capacity, "flow": best.by_link, "length": found.lengths}
    cut = {} if found.cut is None else {"cut": found.cut}
    tables: dict[str, Part] = {
        "links": lambda: network.link_table(**columns, **cut),
        "paths": lambda: route_table(network, best.links, best.starts, flow=best.flow),
        "nodes": network.node_table,
        "steps": lambda: step_table(found.log),
    }
    return Flow(summary, tables)
