"""The flows at which no driver can do better, and the routes that carry them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from arena.core.compiled import Floats, Ints
from arena.networks.classes import ClassTrips
from arena.networks.demand import make_demand, require_routes
from arena.networks.latency import Latency
from arena.networks.listing import Route
from arena.networks.network import Network
from arena.solvers.traffic.assignment import NO_ROOM, NO_ROUTE, Assignment, Pool, equalise, sweep

PASSES = 30  # over the known paths, between sweeps
SMALLEST_GAP = 1e-15


class UsedRoutes(NamedTuple):
    """Route k belongs to pair[k], and is links[starts[k]:starts[k + 1]]. The pairs are in order."""

    driver_class: Ints
    pair: Ints
    links: Ints
    starts: Ints
    flow: Floats

    def route(self, at: int) -> Route:
        return tuple(self.links[self.starts[at] : self.starts[at + 1]].tolist())

    def of_pair(self, pair: int) -> range:
        return range(*self.pair.searchsorted([pair, pair + 1]))

    def take(self, rows: Ints) -> "UsedRoutes":
        lengths = np.diff(self.starts)[rows]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        places = np.repeat(self.starts[rows] - starts[:-1], lengths) + np.arange(starts[-1])
        return UsedRoutes(self.driver_class[rows], self.pair[rows], self.links[places], starts, self.flow[rows])

    def by_pair(self) -> "UsedRoutes":
        """Routes that came in any order, with their pairs in order."""
        return self.take(np.argsort(self.pair, kind="stable")) if (np.diff(self.pair) < 0).any() else self

    def table(self) -> pd.DataFrame:
        links = np.split(self.links, self.starts[1:-1])
        return pd.DataFrame({"class": self.driver_class, "pair": self.pair, "flow": self.flow, "links": links})

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> "UsedRoutes":
        links = np.concatenate(table["links"].tolist()).astype(np.int64)
        starts = np.cumsum([0, *map(len, table["links"])])
        return cls(table["class"].to_numpy(), table["pair"].to_numpy(), links, starts, table["flow"].to_numpy())


class Equilibrium(NamedTuple):
    flows: Floats  # by link
    costs: Floats  # with classes, without the tolls
    gaps: list[float]  # the relative gap after each sweep
    converged: bool
    pool: Pool
    class_pairs: list[Ints]  # the network's pairs, as they follow each other in the pool

    def routes(self) -> UsedRoutes:
        pool = self.pool
        first = pool.first.astype(np.int64)
        starts = pool.start[: first[-1] + 1].astype(np.int64)
        lengths = np.diff(starts)
        flow = pool.flow[: first[-1]]
        used = flow > 0
        backwards = np.repeat(starts[:-1] + starts[1:] - 1, lengths) - np.arange(starts[-1])
        owner = np.repeat(np.arange(len(first) - 1), np.diff(first))[used]
        return UsedRoutes(
            driver_class=_class_of(self.class_pairs)[owner],
            pair=np.concatenate(self.class_pairs)[owner],
            links=pool.links[backwards[np.repeat(used, lengths)]].astype(np.int64),
            starts=np.concatenate([[0], np.cumsum(lengths[used])]),
            flow=flow[used],
        ).by_pair()


def equilibrate(
    network: Network,
    latency: Latency,
    gap: float,
    max_sweeps: int,
    progress: Callable[[float], None] | None = None,
    classes: Sequence[ClassTrips] = (),
) -> Equilibrium:
    """Assign the network's trips under these link costs, until the relative gap is that small.

    Classes pay the network's tolls beside those costs, each by its value of time.
    """
    class_trips = [each.trips(network) for each in classes]
    demand = make_demand(network, network.open_links(), *class_trips)
    size = len(network.tail)
    pairs = len(demand.amount)
    target = max(gap, SMALLEST_GAP)
    work = Assignment(demand=demand, latency=latency, split=np.zeros(pairs), old=_pool(pairs, 0, 0))
    work.flow, work.cost, work.slope = np.zeros((3, size))
    work.set(mark=np.zeros(size, np.int64), changed=np.zeros(size + 1, np.uint32))
    if classes:
        work.set(tolls=[each.tolls(network) for each in classes], own_cost=np.zeros(size))
        work.origin_class = _class_of([trips.by_origin()[0] for trips in class_trips])
    else:
        work.bind("own_cost", work.cost)
    gaps: list[float] = []
    for sweeps in range(max_sweeps + 1):
        paths = int(work.old.first[-1])
        room = 2 * int(work.old.start[paths]) + 32 * pairs + 2 * len(network.nodes)
        work.new = _pool(pairs, paths + pairs, room)
        while (outcome := sweep(sweeps == 0, work)) == NO_ROOM:
            work.new = _pool(pairs, paths + pairs, room := 2 * room)
        if outcome == NO_ROUTE:
            require_routes(network, make_demand(network, network.open_links()))
        work.old = work.new
        if sweeps:
            gaps.append(max(work.excess / work.paid, 0.0) if work.paid else 0.0)
            if gaps[-1] <= target or sweeps == max_sweeps:
                break
            if progress:
                progress(max(math.log(gaps[-1]) / math.log(target), 0.0))
            equalise(PASSES, work, max(0.02 * work.excess, 0.2 * gap * work.paid))
    class_pairs = [each.pairs for each in classes] or [np.arange(pairs)]
    return Equilibrium(work.flow, work.cost, gaps, gaps[-1] <= target, work.old, class_pairs)


def user_equilibrium(
    network: Network,
    classes: Sequence[ClassTrips],
    gap: float,
    max_sweeps: int,
    progress: Callable[[float], None] | None = None,
) -> Equilibrium:
    """Where each driver takes a route of least time and tolls. With no classes, all have a value of time of 1."""
    latency = network.latency()
    if classes:
        latency.constant = np.nan_to_num(network.costs.free, posinf=0)
    return equilibrate(network, latency, gap, max_sweeps, progress, classes)


def _class_of(parts: Sequence[Ints]) -> Ints:
    """For the classes' parts laid end to end, the class of each entry."""
    return np.repeat(np.arange(len(parts)), list(map(len, parts)))


def _pool(pairs: int, paths: int, links: int) -> Pool:
    return Pool(
        first=np.zeros(pairs + 1, np.uint32),
        start=np.zeros(paths + 1, np.uint32),
        links=np.empty(links, np.uint32),
        flow=np.empty(paths),
        toll=np.empty(paths),
    )
