"""The flows at which no driver can do better, and the routes that carry them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from arena.core.compiled import Floats, Ints
from arena.networks.demand import make_demand, require_routes
from arena.networks.latency import Latency
from arena.networks.network import Network
from arena.solvers.traffic.assignment import NO_ROOM, NO_ROUTE, Assignment, Pool, equalise, sweep

PASSES = 30  # over the known paths, between sweeps
SMALLEST_GAP = 1e-15


class UsedRoutes(NamedTuple):
    """Route k belongs to pair[k], and is links[starts[k]:starts[k + 1]]. The pairs are in order."""

    pair: Ints
    links: Ints
    starts: Ints
    flow: Floats


class Equilibrium(NamedTuple):
    flows: Floats  # by link
    costs: Floats
    gaps: list[float]  # the relative gap after each sweep
    converged: bool
    pool: Pool

    def routes(self) -> UsedRoutes:
        pool = self.pool
        first = pool.first.astype(np.int64)
        starts = pool.start[: first[-1] + 1].astype(np.int64)
        lengths = np.diff(starts)
        flow = pool.flow[: first[-1]]
        used = flow > 0
        backwards = np.repeat(starts[:-1] + starts[1:] - 1, lengths) - np.arange(starts[-1])
        return UsedRoutes(
            pair=np.repeat(np.arange(len(first) - 1), np.diff(first))[used],
            links=pool.links[backwards[np.repeat(used, lengths)]].astype(np.int64),
            starts=np.concatenate([[0], np.cumsum(lengths[used])]),
            flow=flow[used],
        )


def equilibrate(
    network: Network, latency: Latency, gap: float, max_sweeps: int, progress: Callable[[float], None] | None = None
) -> Equilibrium:
    """Assign the network's trips under these link costs, until the relative gap is that small."""
    demand = make_demand(network, network.open_links())
    size = len(network.tail)
    pairs = len(network.trips.demand)
    target = max(gap, SMALLEST_GAP)
    work = Assignment(demand=demand, latency=latency, split=np.zeros(pairs), old=_pool(pairs, 0, 0))
    work.flow, work.cost, work.slope = np.zeros((3, size))
    work.set(mark=np.zeros(size, np.int64), changed=np.zeros(size + 1, np.uint32))
    gaps: list[float] = []
    for sweeps in range(max_sweeps + 1):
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
            if gaps[-1] <= target or sweeps == max_sweeps:
                break
            if progress:
                progress(max(math.log(gaps[-1]) / math.log(target), 0.0))
            equalise(PASSES, work, max(0.02 * work.excess, 0.2 * gap * work.paid))
    return Equilibrium(work.flow, work.cost, gaps, gaps[-1] <= target, work.old)


def _pool(pairs: int, paths: int, links: int) -> Pool:
    return Pool(
        first=np.zeros(pairs + 1, np.uint32),
        start=np.zeros(paths + 1, np.uint32),
        links=np.empty(links, np.uint32),
        flow=np.empty(paths),
    )
