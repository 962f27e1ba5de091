"""Which routes a crowd's seats start with, and how much room they get for more."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.agent.base import Agent
from arena.agent.setting import Setting
from arena.core.checks import within_limit
from arena.core.compiled import Ints
from arena.core.errors import InputError
from arena.games.routes.base import Listing, RouteChoice
from arena.games.routes.starts import StartShares
from arena.networks.listing import Lister, Route
from arena.networks.paths import path_graph
from arena.networks.routes import RouteNames
from arena.networks.timeline import Timeline

FEW_ROUTES = 16  # on a small network, a pair with no more than this lists them all
SMALL_NETWORK = 2000  # pairs times links
LISTED_BY_DEFAULT = 8  # for an agent that cannot admit routes
DETOURS = 4  # for such a list, when all its routes are closed
MAX_LISTED = 200_000  # over all pairs
ROOM_FOR_NEEDED = 2  # a growing set holds that many times the routes of a rough equilibrium
LARGEST_SET = 2000
ADMITS, KEEPS, ON_LINKS = range(3)  # a seat's routes grow, or stay as listed, or are any path of the graph


class RoutePlan(NamedTuple):
    listings: dict[int, Listing]  # by pair, the routes that are there from the start
    capacities: Ints  # by pair, of a set that grows
    complete: NDArray[np.bool_]  # by pair
    route_modes: Ints  # by seat
    keeping: set[int]  # the pairs in which some seat cannot admit routes
    start: StartShares  # empty if the match has none


def plan_routes(
    game: RouteChoice,
    pair_of: Ints,
    agents: Sequence[Agent],
    needed: Callable[[], Ints],
    timeline: Timeline,
    start: StartShares,
) -> RoutePlan:
    """`needed` counts each pair's routes at a rough equilibrium, and is called only if some set grows."""
    pairs = len(game.network.trips.demand)
    distinct = dict(zip(map(id, agents), agents, strict=True))  # a crowd's many seats share a few agents
    mode_of = {key: _route_mode(agent, game.fixed, bool(start)) for key, agent in distinct.items()}
    route_modes = np.array([mode_of[id(agent)] for agent in agents])
    keeping = set(pair_of[route_modes == KEEPS].tolist())
    listings = _listings(game, keeping, timeline, start)
    complete = np.zeros(pairs, bool)
    complete[[pair for pair, listing in listings.items() if listing.complete]] = True
    route_modes[(route_modes == ADMITS) & complete[pair_of]] = KEEPS
    capacities = _capacities(len(agents), needed(), listings) if ADMITS in route_modes else np.zeros(pairs, np.int64)
    return RoutePlan(dict(sorted(listings.items())), capacities, complete, route_modes, keeping, start)


def require_open_routes(game: RouteChoice, timeline: Timeline, plan: RoutePlan) -> None:
    """Of a match that is under way, and whose lists can no longer change, when its events have."""
    for pair, listing in _listings(game, plan.keeping, timeline, plan.start).items():
        if listing != plan.listings[pair]:
            raise InputError(
                f"that would close every listed route {game.network.pair_name(pair)}, and an agent there cannot admit "
                "others; give the closure beforehand in RouteChoice(events=...), or list more routes with routes="
            )


def _route_mode(agent: Agent, fixed: bool, has_start: bool) -> int:
    """A start takes the first place in a growing set, where an agent that does not learn expects the shortest route."""
    if agent.space == "links":
        return ON_LINKS
    return ADMITS if agent.admits_actions() and not fixed and (agent.learns() or not has_start) else KEEPS


def _listings(game: RouteChoice, keeping: set[int], timeline: Timeline, start: StartShares) -> dict[int, Listing]:
    """The usual lists, followed by the start's routes, and by open ones where closures would leave a list none."""
    listings = _first_listings(game, keeping)
    for (_, pair), shares in start.items():
        listings[pair] = _extended(
            game, pair, listings.get(pair, Listing((), False)), shares, "the start needs another"
        )
    for day in timeline.closure_starts().tolist() if keeping and len(timeline.changes) else ():
        network = timeline.network_on(day)
        closed = set(np.flatnonzero(network.costs.closed).tolist())
        stranded = [pair for pair in keeping if not any(map(closed.isdisjoint, listings[pair].routes))]
        lister = Lister(network, network.open_links(), game.usual_cost) if stranded else None
        for pair in sorted(stranded, key=network.trips.destination.item):
            assert lister
            routes = lister.shortest(network.trips.origin.item(pair), network.trips.destination.item(pair), DETOURS)
            listings[pair] = _extended(game, pair, listings[pair], routes, f"on day {day:,} all of them are closed")
    return listings


def _extended(game: RouteChoice, pair: int, listing: Listing, routes: Iterable[Route], reason: str) -> Listing:
    further = tuple(route for route in routes if route not in listing.routes)
    if further and game.routes:
        raise InputError(
            f"routes={game.routes} lists only the shortest routes {game.network.pair_name(pair)}, and {reason}; "
            'list more, or give routes="fixed"'
        )
    return listing._replace(routes=listing.routes + further)


def _first_listings(game: RouteChoice, keeping: set[int]) -> dict[int, Listing]:
    """The lists that pairs start with, given those in which some seat cannot admit routes."""
    pairs = range(len(game.network.trips.demand))
    if game.routes:
        within_limit("listed routes", len(pairs) * game.routes, MAX_LISTED, "let the route sets grow")
        return game.listings(pairs, game.routes)
    few = game.listings(pairs, FEW_ROUTES) if len(pairs) * len(game.links) <= SMALL_NETWORK else {}
    whole_lists = {pair: listing for pair, listing in few.items() if listing.complete}
    most = min(max(MAX_LISTED // len(pairs), 1), LISTED_BY_DEFAULT)
    return whole_lists | game.listings(keeping - whole_lists.keys(), most, with_needed=True)


def _capacities(seats: int, needed: Ints, listings: dict[int, Listing]) -> Ints:
    """The more seats there are, the less room each gets beyond what its pair is likely to need."""
    usual = min(max(500_000 // seats, FEW_ROUTES), 128)
    ample = np.minimum(usual * np.ceil(ROOM_FOR_NEEDED * needed / usual), min(LARGEST_SET, 20_000_000 // seats))
    capacities: Ints = np.maximum(ample, usual).astype(np.int64)
    for pair, listing in listings.items():
        capacities[pair] = max(capacities[pair], 2 * len(listing.routes))
    return capacities


def seat_settings(game: RouteChoice, pair_of: Ints, plan: RoutePlan, rounds: int) -> list[Setting]:
    """What each seat's agent is told. Seats that are alike share one object."""
    network = game.network
    trips = network.trips
    capacities = plan.capacities.tolist()
    growing = {capacity: Setting(capacity, rounds) for capacity in set(capacities)}

    @functools.cache
    def setting(pair: int, route_mode: int) -> Setting:
        if route_mode == ON_LINKS:
            graph = path_graph(network, game.links, trips.origin.item(pair), trips.destination.item(pair))
            return Setting(len(network.tail), rounds, network.link_names, graph=graph)
        paths = plan.listings[pair].routes
        return Setting(len(paths), rounds, RouteNames(network, paths))

    seats = zip(pair_of.tolist(), plan.route_modes.tolist(), strict=True)
    return [growing[capacities[pair]] if mode == ADMITS else setting(pair, mode) for pair, mode in seats]
