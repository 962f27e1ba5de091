"""Reading a cut off link lengths."""

import math

import numpy as np

from arena.networks.demand import Demand
from arena.networks.network import Network
from arena.networks.search import Searcher
from arena.solvers.packing import Packing


class Cuts:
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
