"""A crowd's start: the routes on which its seats begin, and their shares."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from arena.agent.base import Agent
from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError
from arena.networks.listing import Route
from arena.networks.network import Network
from arena.solvers.traffic.equilibrium import UsedRoutes

NEGLIGIBLE = 1e-6  # a route's share of its pair

StartShares: TypeAlias = dict[tuple[int, int], dict[Route, float]]  # by class and pair


def read_start(network: Network, class_names: Sequence[str], tables: Mapping[str, pd.DataFrame]) -> UsedRoutes:
    """The last flows of an earlier result, on this network. A class takes its namesake's, or else everybody's."""
    if "routes" not in tables or "flow" not in tables["routes"]:
        raise InputError("start must be a crowd's run or a Wardrop equilibrium, and this result has no route flows")
    table = tables["routes"]
    table = table[table["flow"] > 0]
    if not len(table):
        raise InputError("the start has no flow on any listed route, since its seats played on links")
    found = UsedRoutes.from_table(table.assign(**{"class": 0, "pair": 0}))
    found = found._replace(links=_same_links(network, tables["links"], found.links))
    found = found._replace(pair=_pairs_of(network, found))
    if len(missing := np.setdiff1d(np.arange(len(network.trips.demand)), found.pair)):
        raise InputError(f"the start has no flow {network.pair_name(missing[0])}; it must cover every pair")
    is_open = np.isfinite(np.add.reduceat(network.costs.free[found.links], found.starts[:-1]))
    usable = is_open & (found.pair >= 0)
    rows = []
    for name in class_names or [""]:
        own = (table["class"] == name).to_numpy() if "class" in table else np.zeros(len(table), bool)
        rows.append(np.flatnonzero(usable & (own | ~np.isin(found.pair, found.pair[own]))))
    classes = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    if not len(classes):
        raise InputError(f"every route of the start is closed in {network.name}")
    return found.take(np.concatenate(rows))._replace(driver_class=classes).by_pair()


def _same_links(network: Network, earlier: pd.DataFrame, links: Ints) -> Ints:
    """The positions in the network of those links of an earlier table."""
    keys = ["link", "from", "to"]
    ours = pd.MultiIndex.from_frame(network.link_table()[keys].astype(str))
    places: Ints = ours.get_indexer(pd.MultiIndex.from_frame(earlier[keys].astype(str)))[links]
    if (places < 0).any():
        name, tail, head = earlier[keys].iloc[links[np.argmax(places < 0)]]
        raise InputError(
            f"the start has flow on link {name}, from {tail} to {head}, which {network.name} does not have"
        )
    return places


def _pairs_of(network: Network, routes: UsedRoutes) -> Ints:
    """Each route's pair, or -1 if nobody makes that trip."""
    ends = [network.tail[routes.links[routes.starts[:-1]]], network.head[routes.links[routes.starts[1:] - 1]]]
    pairs = pd.MultiIndex.from_arrays([network.trips.origin, network.trips.destination])
    places: Ints = pairs.get_indexer(pd.MultiIndex.from_arrays(ends))
    return places


def start_shares(routes: UsedRoutes) -> StartShares:
    keys = routes.pair * (routes.driver_class.max() + 1) + routes.driver_class
    shares = routes.flow / np.bincount(keys, routes.flow)[keys]
    kept = np.flatnonzero(shares > NEGLIGIBLE)
    result: StartShares = {}
    for at in kept.tolist():
        own = result.setdefault((routes.driver_class.item(at), routes.pair.item(at)), {})
        route = routes.route(at)
        own[route] = own.get(route, 0.0) + shares.item(at)
    return result


def shares_by_slot(shares: Mapping[Route, float], listed: Sequence[Route]) -> Floats:
    """All zero if there are none, which leaves the seat on its cheapest route."""
    by_slot: Floats = np.array([shares.get(route, 0.0) for route in listed])
    return by_slot / float(by_slot.sum() or 1)


def require_able_to_start(agents: Sequence[Agent]) -> None:
    """An agent that does not learn keeps its own strategy, and any other must take the start."""
    distinct = {id(agent): agent for agent in agents}.values()
    learners = [agent for agent in distinct if agent.learns()]
    for agent in learners:
        if "initial" in agent.arguments():
            raise InputError(f"{agent} has a start of its own; give it initial or give the match start, but not both")
        if agent.space == "links" and agent.gives_lengths:
            raise InputError(f"{agent} gives link weights, which a start does not settle; leave start out")
        if not agent.adopts_strategies():
            raise InputError(f"{agent} cannot take a start; give it a method adopt(self, p), or leave start out")
    if not learners:
        raise InputError("no agent here learns, so start would have no effect; leave it out")
