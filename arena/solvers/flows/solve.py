"""A flow and the link lengths that bound it, by packing paths into the capacities."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.core.checks import within_limit
from arena.core.chunks import Progress
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.networks.demand import Demand, distances, make_demand, unreachable
from arena.networks.network import Network
from arena.solvers.flows.cuts import SmallestCut
from arena.solvers.flows.decompose import BestFlow
from arena.solvers.flows.routing import make_routing, send_in_turn, send_nearest
from arena.solvers.oracle_loop import ROUNDING, BoundLog, step_limit
from arena.solvers.packing import Packing, pack

FlowProblem = Literal["max", "total", "concurrent"]


class BoundedFlow(NamedTuple):
    """The log's last bounds are the value of `best`, and the capacities times the lengths."""

    best: BestFlow
    lengths: Floats
    cut: NDArray[np.bool_] | None  # by link, for a max flow
    log: BoundLog
    pairs_without_route: int


def solve_flow(
    network: Network, problem: FlowProblem, epsilon: float, max_steps: int | None, progress: Progress | None
) -> BoundedFlow:
    concurrent = problem == "concurrent"
    capacity = _capacities(network)
    unlimited = np.isinf(capacity)
    if unlimited.any():
        capacity = np.where(unlimited, _ample_capacity(network, capacity, concurrent), capacity)
        network = network._replace(costs=network.costs._replace(capacity=capacity))
    demand = make_demand(network, np.flatnonzero(capacity))
    within_limit("origins times links", len(demand.origins) * len(capacity), 200_000_000)
    best = BestFlow(network, demand, concurrent)
    cut = SmallestCut(network, demand) if problem == "max" else None
    lost = len(unreachable(network, demand))
    can_flow = lost == 0 if concurrent else lost < len(demand.amount)
    if can_flow:
        packing, log = _pack_paths(best, cut, epsilon, max_steps, progress)
        # Both bounds are read afresh off what is returned, and not taken on trust from the solver.
        best.offer(packing.best_amounts)
        lengths = _scaled_to_prove(demand, np.where(unlimited, 0.0, packing.best_lengths), concurrent)
    else:
        lengths = np.zeros(len(capacity))
        log = [(0, 0.0, 0.0)]
        if cut:
            cut.part_unreachable()
    # The links without capacity cost nothing, and must be long enough to close every route that uses one.
    lengths[capacity == 0] = (1 + ROUNDING) / demand.amount.min() if concurrent else 1.0
    log[-1] = log[-1][0], best.value, float(capacity @ lengths)
    return BoundedFlow(best, lengths, cut.links if cut else None, log, lost)


def _capacities(network: Network) -> Floats:
    """As in NetworkX, a graph's edge without a capacity has no limit."""
    capacity = network.costs.capacity
    if network._is_graph and not np.isnan(capacity).all():
        capacity = np.where(np.isnan(capacity), np.inf, capacity)
    usable = (capacity == 0) | np.isinf(capacity) | ((capacity >= 1e-30) & (capacity <= 1e30))
    if not usable.all():
        name = network.link_names[np.argmin(usable)]
        raise InputError(f"link {name} of {network.name} needs a capacity: 0, inf, or a number from 1e-30 to 1e30")
    return capacity


def _ample_capacity(network: Network, capacity: Floats, concurrent: bool) -> float:
    """A stand-in for infinity: so far above any flow that such a link's length can be taken as 0."""
    amounts = network.trips.demand
    limited = unreachable(network, make_demand(network, np.flatnonzero(np.isinf(capacity))))
    if not len(limited) or (not concurrent and len(limited) < len(amounts)):
        pair = network.pair_name(np.setdiff1d(np.arange(len(amounts)), limited)[0])
        raise InputError(f"the flow is unbounded, since no link of a route {pair} has a finite capacity")
    most = capacity[np.isfinite(capacity)].sum() * amounts.sum() / amounts[limited].sum()
    return 1e9 * float(most) or 1.0


def _pack_paths(
    best: BestFlow, cut: SmallestCut | None, epsilon: float, max_steps: int | None, progress: Progress | None
) -> tuple[Packing, BoundLog]:
    """Run the learner. At each checkpoint, a cut may lower its upper bound and a refitted flow raise its lower."""

    def tighten(packing: Packing) -> None:
        if cut:
            cut.tighten(packing)
        if not best.concurrent and packing.value:
            best.offer(packing.amounts)
            packing.lower = max(packing.lower, best.value)
        packing.done = packing.done or packing.lower >= (1 - epsilon + 1e-9) * packing.upper

    demand = best.demand
    capacity = best.network.costs.capacity
    limit = step_limit(max_steps, len(capacity) + 2 * len(best.network.nodes), epsilon)
    amounts = len(demand.origins) * len(capacity) + len(demand.amount)
    oracle = send_in_turn if best.concurrent else send_nearest
    sizes = np.where(capacity > 0, capacity, 1.0)  # a closed link is in no path, so its weight only fades
    return pack(sizes, amounts, oracle, make_routing(demand, best.backward), epsilon, limit, progress, tighten)


def _scaled_to_prove(demand: Demand, lengths: Floats, concurrent: bool) -> Floats:
    """So that no route is shorter than 1; for concurrent flow, so that demand times distance sums to 1."""
    apart = distances(demand, lengths)
    scaled: Floats = lengths * ((1 + ROUNDING) / (demand.amount @ apart if concurrent else apart.min()))
    return scaled
