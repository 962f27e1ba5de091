"""The equilibria and optima beside which a crowd's play is set."""

import functools
from collections.abc import Sequence

import numpy as np

from arena.core.compiled import Floats
from arena.core.frozen import frozen_property
from arena.networks.classes import ClassTrips
from arena.networks.demand import distances, make_demand
from arena.networks.network import Network
from arena.solvers.traffic.equilibrium import Equilibrium, equilibrate, user_equilibrium

GAP = 1e-7


class Reference:
    """Of the network as it is in one period. Each part is solved when it is first needed."""

    def __init__(self, network: Network, classes: Sequence[ClassTrips]) -> None:
        self.network = network
        self.classes = classes

    def _sweep_limit(self, fewest: int) -> int:
        """A sweep adds one route a pair, so a lone pair needs hundreds of quick ones."""
        work = len(self.network.open_links()) * len(np.unique(self.network.trips.origin))
        return min(max(2_000_000 // work, fewest), 1000)

    def solve(self, gap: float, fewest_sweeps: int) -> Equilibrium:
        is_plain = len(self.classes) == 1 and self.classes[0].value_of_time == 1
        return user_equilibrium(self.network, () if is_plain else self.classes, gap, self._sweep_limit(fewest_sweeps))

    @frozen_property
    def selfish_flows(self) -> Floats:
        return self.solve(GAP, 100).flows

    @functools.cached_property
    def equilibrium_time(self) -> float:
        return self.network.total_time(self.selfish_flows)

    @functools.cached_property
    def optimum_time(self) -> float:
        network = self.network
        return network.total_time(
            equilibrate(network, network.latency(marginal=True), GAP, self._sweep_limit(100)).flows
        )

    @property
    def demand(self) -> float:
        return float(self.network.trips.demand.sum())

    def least_costs(self, time: Floats, with_tolls: bool = True) -> list[Floats]:
        """For each class, the cheapest trip of each pair in which it travels, under these link times."""
        network = self.network
        return [
            distances(
                make_demand(network, network.open_links(), each.trips(network)),
                time + each.tolls(network) if with_tolls else time,
            )
            for each in self.classes
        ]

    @frozen_property
    def selfish_costs(self) -> tuple[Floats, ...]:
        return tuple(self.least_costs(self.network.time(self.selfish_flows)))
