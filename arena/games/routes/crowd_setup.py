"""Building the state of a crowd's match."""

import math

import numpy as np

from arena.core.compiled import Ints
from arena.engine.stage import Stage
from arena.games.routes.admission import admit_routes
from arena.games.routes.changes import change_conditions
from arena.games.routes.crowd_rounds import write_preview
from arena.games.routes.detours import divert_crowd, divert_on_links
from arena.games.routes.moments import make_moments, require_whole_powers
from arena.games.routes.planning import ADMITS, KEEPS, ON_LINKS, RoutePlan
from arena.games.routes.roads import CongestionState, Member, Pair, UserClass, time_in_expectation
from arena.games.routes.roster import Roster
from arena.games.routes.starts import shares_by_slot
from arena.networks.demand import make_demand
from arena.networks.events import CLOSED
from arena.networks.network import Network
from arena.networks.paths import make_paths, path_space
from arena.networks.routes import make_routes, reserve
from arena.networks.timeline import Timeline

BY_LINK = ("flow_total", "scratch_time", "scratch_cost", "usage", "own_time")


def set_up_roads(timeline: Timeline, roster: Roster, stage: Stage, has_drivers: bool) -> CongestionState:
    network = timeline.network
    plan: RoutePlan = stage.layout.plan
    links = len(network.tail)
    roads = CongestionState(
        conditions=timeline.conditions(),
        latency=network.latency(),
        free_time=network.costs.free,
        closed=np.zeros(links),
        used=np.zeros(links),
        complete=bool(plan.complete.all()) and ON_LINKS not in plan.route_modes,
        **{name: np.zeros(links) for name in BY_LINK},
    )
    if stage.layout.grows:  # a third each for the day's shortest routes, the leaders and the detours
        roads.spare = 3 * (len(np.unique(network.trips.origin)) + 1) * len(network.nodes)
    classes = [_set_up_class(network, roster, stage, number, roads.spare) for number in range(len(roster.classes))]
    roads.set(classes=Member(len(classes)), class_count=len(classes))
    for number, users in enumerate(classes):
        roads.classes.bind("users", users, number)
    widest = max(setting.actions for setting in stage.layout.settings)
    roads.set(shares=np.zeros(widest), same_route_seat=np.zeros(widest, np.int64))
    if has_drivers:
        _set_up_drivers(network, roster, stage, roads)
    if ON_LINKS in plan.route_modes:
        _set_up_paths(network, roster, stage, roads)
    partial = ~plan.complete[roster.pair_of] & (plan.route_modes != ON_LINKS)
    stage.seats.every("bounded")[partial | bool(plan.start)] = False
    stage.seats.confined = partial & (plan.route_modes == KEEPS)
    for name in "flow", "time":
        shared = np.zeros(links)
        roads.bind(name, shared)
        stage.state.bind(f"link_{name}", shared)
    if plan.start or len(timeline.changes):
        roads.first_change = 1 if plan.start else timeline.changes["day"].min()
    bind_kernels(timeline, stage, roads, has_drivers)
    return roads


def bind_kernels(timeline: Timeline, stage: Stage, roads: CongestionState, has_drivers: bool) -> None:
    """Give the match those of the further kernels that it needs, and again whenever its events have changed."""
    plan: RoutePlan = stage.layout.plan
    changes = bool(len(timeline.changes) or plan.start)
    closes = (timeline.changes["attribute"] == CLOSED).any() or timeline.network.costs.closed.any()
    previews = stage.state.previews
    needed = {
        "grower": (admit_routes, stage.layout.grows or changes),
        "previewer": (write_preview, previews),
        "expecter": (time_in_expectation, has_drivers and (previews or not stage.state.sampled)),
        "changer": (change_conditions, changes),
        "diverter": (divert_crowd, closes),
        "link_diverter": (divert_on_links, (changes or closes) and ON_LINKS in plan.route_modes),
    }
    roads.set(**{name: kernel for name, (kernel, is_needed) in needed.items() if is_needed})


def classes_of(roads: CongestionState) -> list[UserClass]:
    return roads.classes.bound_to("users")


def _set_up_class(network: Network, roster: Roster, stage: Stage, number: int, spare: int) -> UserClass:
    plan: RoutePlan = stage.layout.plan
    own = roster.classes[number]
    trips = own.trips(network)
    travelled = own.pairs
    seats = roster.seat_ranges()[number]
    counts = roster.counts[number, travelled]
    row_of = np.repeat(np.arange(len(counts)), counts)  # by seat of the class, its row in `pairs`
    stops = seats.start + np.cumsum(counts)
    pairs = Pair(len(counts), first_seat=stops - counts, stop_seat=stops)
    rows = enumerate(travelled.tolist())
    listed = {row: plan.listings[pair].routes for row, pair in rows if pair in plan.listings}
    pairs.every("listed")[list(listed)] = list(map(len, listed.values()))
    admitting = np.flatnonzero(plan.route_modes[seats.start : seats.stop] == ADMITS)
    pairs.every("grows")[row_of[admitting]] = True
    pairs.every("leader")[row_of[admitting]] = seats.start + admitting
    widths = np.where(pairs.every("grows"), plan.capacities[travelled], pairs.every("listed"))
    first_slots: Ints = np.cumsum(widths) - widths
    pairs.set(first_slot=first_slots)

    demand = make_demand(network, network.open_links(), trips)
    users = UserClass(demand=demand, pairs=pairs, value_of_time=own.value_of_time, usual_amount=trips.demand)
    users.set(**{name: np.zeros(len(network.tail)) for name in ("toll", "flow", "cost", "flow_total", "cost_total")})
    users.set(**{name: np.zeros(widths.sum(), np.uint32) for name in ("names", "closed", "dormant")})
    root = np.searchsorted(demand.origins, trips.origin)
    paths = [(root.item(row), path) for row, routes in listed.items() for path in routes]
    users.routes, numbers = make_routes(len(demand.origins), len(network.nodes), paths)
    reserve(users.routes, 2 * spare)
    slots = [first_slots[row] + slot for row, routes in listed.items() for slot in range(len(routes))]
    users.names[slots] = numbers
    if plan.start:
        users.start = np.zeros(widths.sum())
        for row, routes in listed.items():
            shares = plan.start.get((number, travelled.item(row)), {})
            users.start[first_slots[row] :][: len(routes)] = shares_by_slot(shares, routes)
    for name in "names", "closed":
        stage.seats.bind(name, getattr(users, name), slice(seats.start, seats.stop), first_slots[row_of])
    return users


def _set_up_drivers(network: Network, roster: Roster, stage: Stage, roads: CongestionState) -> None:
    links = len(network.tail)
    if stage.options.mode == "mixed":
        require_whole_powers(network)
    roads.moments = make_moments(network)
    weights = np.unique(roster.weights)
    roads.set(usual_weights=weights, driver_weights=weights.copy())
    for users in classes_of(roads):
        users.pairs.kind = weights.searchsorted(roster.weights[users.pairs.every("first_seat")])
    roads.joined, roads.joined_total = np.zeros((2, len(weights), links))
    roads.own_load_correction = np.zeros((0 if roads.complete else len(roster.weights), links))
    roads.backward = network.graph(network.open_links(), reverse=True)
    roads.backward.distance[:] = math.inf
    roads.exits = np.zeros(len(network.nodes), np.uint32)


def _set_up_paths(network: Network, roster: Roster, stage: Stage, roads: CongestionState) -> None:
    """The seats on links search a graph of their own, since they may do so while the game holds a search's result."""
    on_links = np.flatnonzero(stage.layout.plan.route_modes == ON_LINKS)
    spaces = make_paths(network.graph(network.open_links()), network.trips.origin, network.trips.destination)
    spaces.bind("closed", roads.closed)
    stage.seats.bind("space", path_space, on_links)
    stage.seats.bind("paths", spaces, on_links, roster.pair_of[on_links])
    stage.seats.bind("closed", roads.closed, on_links)
