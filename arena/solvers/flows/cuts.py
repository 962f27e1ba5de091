"""Reading a cut off link lengths."""

import math

import numpy as np
from numpy.typing import NDArray

from arena.core.compiled import Floats, Ints
from arena.networks.demand import Demand
from arena.networks.network import Network
from arena.networks.search import Searcher
from arena.solvers.packing import Packing


class SmallestCut:
    """The smallest cut seen so far, among those that part the nodes nearer the source from the rest."""

    def __init__(self, network: Network, demand: Demand) -> None:
        self.network = network
        self.graph = demand.graph
        self.source = demand.origins[0]
        self.target = demand.destination[0]
        self.links = np.zeros(len(network.tail), bool)
        self.size = math.inf

    def tighten(self, packing: Packing) -> None:
        """Try the cuts that the learner's lengths give, and lower its upper bound to the best of them."""
        capacity = self.network.costs.capacity
        nodes = len(self.network.nodes)
        tail, head, onward = self._ranked(self._distances(packing.lengths))
        leaving = np.bincount(tail[onward], capacity[onward], nodes)
        entering = np.bincount(head[onward], capacity[onward], nodes)
        last = np.argmin(np.cumsum(leaving - entering)[:-1])
        cut = onward & (tail <= last) & (head > last)
        size = self._offer(cut)
        if size < packing.upper:
            packing.upper = size
            packing.best_lengths[:] = cut

    def part_unreachable(self) -> None:
        """Where no route leads to the target, cut off all that the source cannot reach."""
        distance = self._distances(self.network.costs.capacity)
        tail, head, onward = self._ranked(distance)
        last = np.isfinite(distance).sum() - 1
        self._offer(onward & (tail <= last) & (head > last))

    def _distances(self, lengths: Floats) -> Floats:
        return Searcher(self.graph, lengths).distances(self.source)

    def _ranked(self, distance: Floats) -> tuple[Ints, Ints, NDArray[np.bool_]]:
        """The ranks by distance of each link's ends, and which links a route could take from a lower to a higher."""
        network = self.network
        keys = distance.copy()
        keys[self.source] = -1.0
        keys[self.target] = np.nan  # which sorts after infinity
        rank = np.argsort(np.argsort(keys, kind="stable"))
        tail, head = rank[network.tail], rank[network.head]
        passable = network.through > 0
        passable[self.source] = True
        usable = passable[network.tail] & (passable[network.head] | (network.head == self.target))
        return tail, head, (tail < head) & usable

    def _offer(self, cut: NDArray[np.bool_]) -> float:
        size = float(self.network.costs.capacity[cut].sum())
        if size < self.size:
            self.links = cut
            self.size = size
        return size
