"""Max flow and multicommodity flow by multiplicative weights."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from arena.engine.chunks import Progress
from arena.formats.load import load_network
from arena.networks.demand import Demand, distances, make_demand, unreachable
from arena.networks.network import Network
from arena.networks.routes import Routes, links_of, make_routes, reserve, route_table
from arena.networks.search import Searcher
from arena.results.result import Part, table_property
from arena.solvers.duel import ROUNDING, Bracket, step_limit, step_table
from arena.solvers.packing import Packing, pack, status
from arena.solvers.routing import Routing, Splitting, send_in_turn, send_nearest, split_into_paths
from arena_agents.core.errors import InputError, number, within_limit
from arena_agents.core.native import Floats, Ints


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
    usable = np.flatnonzero(capacity)
    demand = make_demand(network, usable)
    within_limit("origins times links", len(demand.origins) * len(capacity), 200_000_000)
    lost, cuts = unreachable(network, demand), _Cuts(network, demand)
    flows, lengths, lower, upper, log = np.zeros(len(capacity)), np.zeros(len(capacity)), 0.0, 0.0, [(0, 0.0, 0.0)]
    routes = make_routes(len(demand.origins), len(network.nodes))[0]
    nothing_fits = len(lost) == len(demand.amount) or (problem == "concurrent" and len(lost) > 0)
    if not nothing_fits:
        oracle = send_in_turn if problem == "concurrent" else send_nearest
        limit = step_limit(max_steps, len(capacity) + 2 * len(network.nodes))
        routing = Routing(demand=demand, below=np.zeros(len(network.nodes)), nearest=np.zeros(len(demand.origins)))
        amounts = len(demand.origins) * len(capacity) + len(demand.amount)
        # A closed link is in no path, so its weight only fades.
        sizes, tighten = np.where(capacity > 0, capacity, 1.0), cuts.tighten if problem == "max" else None
        packing, log = pack(sizes, amounts, oracle, routing, epsilon, limit, progress, tighten)
        _split(network, demand, usable, packing.best_amounts, routes)
        apart = distances(demand, packing.best_lengths)  # the upper bound too is checked afresh
        lengths = packing.best_lengths * (
            (1 + ROUNDING) / (demand.amount @ apart if problem == "concurrent" else apart.min())
        )
        upper = float(capacity @ lengths)
    elif problem == "max":
        cuts.tighten(None)
    # The links without capacity cost nothing, and must be long enough to close every route that uses one.
    lengths[capacity == 0] = 1 / demand.amount.min() if problem == "concurrent" else 1.0
    used = np.flatnonzero(routes.flow[: routes.size] > 0)
    links, starts = links_of(routes, used)
    carried = routes.flow[used]
    if len(used):  # the lower bound is read off the paths that are returned, not taken on trust from the solver
        flows = np.bincount(links, np.repeat(carried, np.diff(starts)), len(capacity))
        fit = (1 - ROUNDING) / (flows[usable] / capacity[usable]).max()
        flows, carried = fit * flows, fit * carried
        lower = _multiple(network, links, starts, carried) if problem == "concurrent" else float(carried.sum())
    log[-1] = log[-1][0], lower, upper
    summary = {"name": network.name, "problem": f"{problem} flow", "status": status(lower, upper, epsilon)}
    summary |= {"lower": lower, "upper": upper, "epsilon": epsilon, "steps": log[-1][0], "paths": len(used)}  # type: ignore[dict-item]
    columns = {"capacity": capacity, "flow": flows, "length": lengths} | (
        {"cut": cuts.best} if problem == "max" else {}
    )
    tables: dict[str, Part] = {
        "links": lambda: network.link_table(**columns),
        "paths": lambda: route_table(network, links, starts, flow=carried),
        "nodes": network.node_table,
        "steps": lambda: step_table(log),
    }
    return Flow(summary | {"pairs_without_route": len(lost)}, tables)


def _split(network: Network, demand: Demand, usable: Ints, amounts: Floats, routes: Routes) -> None:
    delivered = amounts[-len(demand.amount) :]
    work = Splitting(demand=demand, backward=network.graph(usable, reverse=True), amounts=amounts, routes=routes)
    work.order, work.depth = np.lexsort((delivered, network.trips.origin)), np.zeros(len(network.nodes), np.int64)
    for origin in range(len(demand.origins)):
        while not split_into_paths(origin, work):
            reserve(routes, 2 * len(network.nodes))


def _multiple(network: Network, links: Ints, starts: Ints, carried: Floats) -> float:
    """The least share of its demand that any pair is sent."""
    trips, ends = network.trips, network.tail[links[starts[:-1]]] << 32 | network.head[links[starts[1:] - 1]]
    pair = np.searchsorted(trips.origin << 32 | trips.destination, ends)
    return float((np.bincount(pair, carried, len(trips.demand)) / trips.demand).min())


class _Cuts:
    """The smallest cut seen so far, among those that part the nodes nearer the source from the rest."""

    def __init__(self, network: Network, demand: Demand) -> None:
        self.network, self.demand = network, demand
        self.best, self.size = np.zeros(len(network.tail), bool), math.inf

    def tighten(self, packing: Packing | None) -> None:
        network, source, target = self.network, self.demand.origins[0], self.demand.destination[0]
        capacity, nodes = network.costs.capacity, len(network.nodes)
        distance = Searcher(self.demand.graph, packing.lengths if packing else capacity).distances(source).copy()
        distance[source], passable = -1.0, (network.through > 0) | (np.arange(nodes) == source)
        rank = np.argsort(np.argsort(np.where(np.arange(nodes) == target, np.nan, distance), kind="stable"))
        tail, head = rank[network.tail], rank[network.head]
        crossing = (tail < head) & passable[network.tail] & (passable[network.head] | (network.head == target))
        changes = np.bincount(tail[crossing], capacity[crossing], nodes) - np.bincount(
            head[crossing], capacity[crossing], nodes
        )
        last = np.argmin(np.cumsum(changes)[:-1]) if packing else np.isfinite(distance).sum() - 1
        cut = crossing & (tail <= last) & (head > last)
        if (size := float(capacity[cut].sum())) < self.size:
            self.best, self.size = cut, size
        if packing and size < packing.upper:
            packing.upper, packing.best_lengths[:] = size, cut
