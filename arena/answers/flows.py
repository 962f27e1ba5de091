"""Max flow and multicommodity flow by multiplicative weights."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from arena.core.checks import number, within_limit
from arena.core.chunks import Progress
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.formats.load import load_network
from arena.networks.demand import distances, make_demand, unreachable
from arena.networks.network import Network
from arena.networks.routes import route_table
from arena.results.result import Part, table_property
from arena.solvers.cuts import Cuts
from arena.solvers.oracle_loop import ROUNDING, Bracket, step_limit, step_table
from arena.solvers.packing import Packing, pack, status
from arena.solvers.routing import Routing, send_in_turn, send_nearest
from arena.solvers.splitting import Paths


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
    network: Any,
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
    network: Any,
    trips: Any = None,
    *,
    epsilon: float = 0.05,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> Flow:
    """The greatest sum of flows between the pairs that have trips, whatever their demands."""
    return _solve(load_network(network, trips), "total", epsilon, max_steps, progress)


def concurrent_flow(
    network: Any,
    trips: Any = None,
    *,
    epsilon: float = 0.05,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> Flow:
    """The greatest multiple of all the demands that fits at once."""
    return _solve(load_network(network, trips), "concurrent", epsilon, max_steps, progress)


def _solve(network: Network, problem: str, epsilon: float, max_steps: int | None, progress: Progress | None) -> Flow:
    epsilon, capacity = number("epsilon", epsilon, 1e-6, 1, strict=True), network.costs.capacity
    if (bad := ~((capacity == 0) | ((capacity >= 1e-30) & (capacity <= 1e30)))).any():
        name = network.link_names[np.argmax(bad)]
        raise InputError(f"link {name} of {network.name} needs a capacity: 0, or a number from 1e-30 to 1e30")
    demand, concurrent = make_demand(network, np.flatnonzero(capacity)), problem == "concurrent"
    within_limit("origins times links", len(demand.origins) * len(capacity), 200_000_000)
    lost, cuts, paths = unreachable(network, demand), Cuts(network, demand), Paths(network, demand, concurrent)
    lengths, log = np.zeros(len(capacity)), [(0, 0.0, 0.0)]

    def tighten(packing: Packing) -> None:
        if problem == "max":
            cuts.tighten(packing)
        if not concurrent and packing.value:
            paths.offer(packing.amounts)
            packing.lower = max(packing.lower, paths.value)
        packing.done = packing.done or packing.lower >= (1 - epsilon + 1e-9) * packing.upper

    if len(lost) < (1 if concurrent else len(demand.amount)):
        routing = Routing(demand=demand, backward=paths.backward, nearest=np.zeros(len(demand.origins)))
        routing.tried, routing.walk, routing.on_walk, routing.below = np.zeros((4, len(network.nodes)))  # type: ignore[assignment]
        limit = step_limit(max_steps, len(capacity) + 2 * len(network.nodes), epsilon)
        amounts = len(demand.origins) * len(capacity) + len(demand.amount)
        oracle = send_in_turn if concurrent else send_nearest
        sizes = np.where(capacity > 0, capacity, 1.0)  # a closed link is in no path, so its weight only fades
        packing, log = pack(sizes, amounts, oracle, routing, epsilon, limit, progress, tighten)
        # Both bounds are read afresh off what is returned, and not taken on trust from the solver.
        paths.offer(packing.best_amounts)
        apart = distances(demand, packing.best_lengths)
        lengths = packing.best_lengths * ((1 + ROUNDING) / (demand.amount @ apart if concurrent else apart.min()))
    elif problem == "max":
        cuts.tighten(None)
    # The links without capacity cost nothing, and must be long enough to close every route that uses one.
    lengths[capacity == 0] = (1 + ROUNDING) / demand.amount.min() if concurrent else 1.0
    lower, upper = paths.value, float(capacity @ lengths)
    log[-1] = log[-1][0], lower, upper
    summary: dict[str, Any] = {
        "name": network.name,
        "problem": f"{problem} flow",
        "status": status(lower, upper, epsilon),
    }
    summary |= {"lower": lower, "upper": upper, "epsilon": epsilon, "steps": log[-1][0], "paths": len(paths.flow)}
    columns: dict[str, Any] = {"capacity": capacity, "flow": paths.by_link, "length": lengths}
    if problem == "max":
        columns["cut"] = cuts.best
    tables: dict[str, Part] = {
        "links": lambda: network.link_table(**columns),
        "paths": lambda: route_table(network, paths.links, paths.starts, flow=paths.flow),
        "nodes": network.node_table,
        "steps": lambda: step_table(log),
    }
    return Flow(summary | {"pairs_without_route": len(lost)}, tables)
