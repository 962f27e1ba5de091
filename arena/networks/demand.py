"""A network's trips as kernels see them."""

import numpy as np

from arena.core.checks import within_limit
from arena.core.compiled import Floats, Indices, Ints, Struct, helper
from arena.core.errors import InputError
from arena.networks.network import Network
from arena.networks.search import Graph, Searcher, make_trees, search
from arena.networks.trips import Trips


class Demand(Struct):
    graph: Graph
    origins: Ints
    first_pair: Ints  # origin k has pairs first_pair[k] to first_pair[k + 1]
    destination: Ints
    amount: Floats
    trees: Indices


def make_demand(network: Network, links: Ints, *classes: Trips) -> Demand:
    """The network's trips on a graph of the given links; or those of the classes, one after another."""
    if not len(network.trips.demand):
        raise InputError(f"{network.name} has no trips; give trips, or a source and a target, with their demand")
    classes = classes or (network.trips,)
    origins, first_pairs = zip(*(trips.by_origin() for trips in classes), strict=True)
    searches = sum(map(len, origins))
    within_limit("origins times nodes", searches * len(network.nodes), 500_000_000)
    return Demand(
        graph=network.graph(links),
        origins=np.concatenate(origins),
        first_pair=np.cumsum(np.concatenate([[0], *map(np.diff, first_pairs)])),
        destination=np.concatenate([trips.destination for trips in classes]),
        amount=np.concatenate([trips.demand for trips in classes]),
        trees=make_trees(searches, len(network.nodes)),
    )


@helper
def search_from(demand: Demand, origin: int, cost: Floats, remember: bool) -> None:
    """Search from the origin of that number, starting with its own old tree."""
    width = len(demand.graph.distance)
    search(demand.graph, cost, demand.origins[origin], demand.trees[origin * width : (origin + 1) * width], remember)


@helper
def demand_times_distance(demand: Demand, cost: Floats, remember: bool) -> float:
    """What all trips would pay on shortest paths."""
    least = 0.0
    for origin in range(len(demand.origins)):
        search_from(demand, origin, cost, remember)
        for index in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            least += demand.amount[index] * demand.graph.distance[demand.destination[index]]
    return least


def distances(demand: Demand, cost: Floats) -> Floats:
    """Each pair's shortest distance."""
    searcher = Searcher(demand.graph, cost)
    ends = np.split(demand.destination, demand.first_pair[1:-1])
    return np.concatenate([searcher.distances(origin)[own] for origin, own in zip(demand.origins, ends, strict=True)])


def unreachable(network: Network, demand: Demand) -> Ints:
    """The pairs that have no route."""
    return np.flatnonzero(np.isinf(distances(demand, np.zeros(len(network.tail)))))


def require_routes(network: Network, demand: Demand) -> None:
    if len(lost := unreachable(network, demand)):
        others = f", nor for {len(lost) - 1:,} other pairs" if len(lost) > 1 else ""
        raise InputError(
            f"{network.name} has no route {network.pair_name(lost[0])}{others}; add a link or drop the trip"
        )
