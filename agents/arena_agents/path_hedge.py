"""Hedge over every path of a graph, by weight pushing."""

import math
from dataclasses import dataclass

import numpy as np

from arena_agents.ada_hedge import FASTEST
from arena_agents.core.agent import Agent, PathGraph, Setting
from arena_agents.core.errors import InputError, number, whole, within_limit
from arena_agents.core.native import Floats, Indices, Ints, Struct, helper, kernel
from arena_agents.core.numerics import exp, fill, log, one_hot
from arena_agents.core.seat import BOUND, START, Seat

ARCS_BY_DEFAULT, MAX_ARCS = 200_000, 50_000_000


class Pushing(Struct):
    """An acyclic graph whose nodes are numbered from the source (0) to the target (last). An arc is a use of a link."""

    first: Indices  # node u's arcs are first[u] to first[u + 1]
    head: Indices
    link: Indices
    chance: Floats  # of taking an arc, at its tail
    potential: Floats  # -ln(sum of prior * exp(-eta * loss) over the paths on from a node) / eta
    visits: Floats
    eta: float
    chosen_eta: float  # or 0
    tuning: float  # otherwise eta^2 = tuning * ln N; or 0, for AdaHedge's rate
    exploration: float  # under link feedback, this times eta is added to each probability that divides a loss
    step_cost: float  # each link of a walk takes this off the logarithm of its prior weight
    hops: int  # the most links in a walk, or 0 where there are no cycles
    covers: bool  # every path is among the walks
    proved: bool
    log_paths: float  # ln N, or with a prior, minus the logarithm of the least prior probability
    gaps: float


@helper
def push_back(own: Pushing, totals: Floats, eta: float) -> float:
    """Compute every arc's chance, from the target backwards, and return the source's potential."""
    first, head, link, chance, potential = own.first, own.head, own.link, own.chance, own.potential
    handicap = own.step_cost / eta
    for node in range(len(potential) - 2, -1, -1):
        least, mass = math.inf, 0.0
        for arc in range(first[node], first[node + 1]):
            chance[arc] = totals[link[arc]] + potential[head[arc]]
            least = chance[arc] if chance[arc] < least else least
        for arc in range(first[node], first[node + 1]):
            chance[arc] = exp(eta * (least - chance[arc]))
            mass += chance[arc]
        for arc in range(first[node], first[node + 1]):
            chance[arc] /= mass
        potential[node] = least - log(mass) / eta + handicap
    return float(potential[0])


@helper
def push_forward(own: Pushing, strategy: Floats) -> None:
    first, head, link, chance, visits = own.first, own.head, own.link, own.chance, own.visits
    fill(strategy, 0.0)
    one_hot(visits, 0)
    for node in range(len(visits) - 1):
        here = visits[node] if visits[node] > 1e-40 else 0.0  # smaller products would turn subnormal
        for arc in range(first[node], first[node + 1]):
            strategy[link[arc]] += here * chance[arc]
            visits[head[arc]] += here * chance[arc]


@kernel
def path_hedge(call: int, seat: Seat, own: Pushing) -> None:
    totals, strategy, adaptive = seat.state, seat.strategy, own.chosen_eta == 0 and own.tuning == 0
    if call == BOUND:
        if own.proved and adaptive:
            seat.bound = 2 * own.gaps
        elif own.proved:
            seat.bound = own.log_paths / own.eta + max(own.eta * seat.round / 8, own.gaps)
        return
    if call == START:
        seat.hops = 0 if own.covers else own.hops
        own.gaps = 0.0
        own.log_paths = own.step_cost * own.hops - push_back(own, totals, 1.0)
        own.eta = own.chosen_eta if own.chosen_eta else math.sqrt(own.tuning * max(own.log_paths, math.log(2)))
    else:
        expected, padding = 0.0, own.exploration * min(own.eta, 1.0)
        for i in range(seat.n):
            loss = seat.signal[i] if seat.signal[i] >= 0 else 0.0
            loss = loss / (strategy[i] + padding) if own.exploration and loss else loss
            totals[i] += loss
            expected += strategy[i] * loss
        before = own.potential[0]
        mix_loss = push_back(own, totals, own.eta) - before
        own.gaps += max(0.0, expected - mix_loss)
    if adaptive:
        own.eta = own.log_paths / own.gaps if own.gaps > 1 / FASTEST and own.log_paths > 0 else FASTEST
    if adaptive or call == START:
        push_back(own, totals, own.eta)
    push_forward(own, strategy)


@dataclass(frozen=True)
class PathHedge(Agent):
    """Hedge over all N paths from source to target, at O(links) a round. Its strategy is each link's probability.

    Rule: a path's weight is exp(-eta L). Where there are cycles, the paths are the walks of at most `hops` links, and a
    round costs that many times more. Each link then divides a walk's prior weight by twice the most exits of a node.
    Default: eta = sqrt(8 ln N / T); with cycles, or with eta="adaptive", AdaHedge's rate. `hops` covers every path on a
    small graph, and is three times the fewest links on a large one.
    Bound: under full feedback, ln N / eta + max(eta t / 8, D), or with AdaHedge's rate 2 D. With cycles, 1 / N stands
    for the least prior probability, and `hops` must cover every path.
    """

    eta: float | str | None = None
    hops: int | None = None
    kernel = path_hedge
    feedback = "links"
    space = "links"

    def __post_init__(self) -> None:
        if self.eta not in (None, "adaptive"):
            number('eta, unless "adaptive",', self.eta, strict=True)
        if self.hops is not None:
            whole("hops", self.hops)

    def prepare(self, setting: Setting) -> Struct:
        graph, full = setting.graph, setting.feedback == "full"
        assert graph is not None
        adaptive = self.eta == "adaptive" or (self.eta is None and not graph.acyclic)
        link, fewest = graph.usable, _fewest_links(graph)
        tail, head, last = graph.tail[link], graph.head[link], graph.target
        own = Pushing(covers=True)
        if not graph.acyclic:
            longest = len(np.unique(tail))
            hops = int(min(longest, self.hops or max(3 * fewest, ARCS_BY_DEFAULT // len(link))))
            if hops < fewest:
                raise InputError(f"the target is {fewest} links away, so hops must be at least that")
            within_limit("hops times links", hops * len(link), MAX_ARCS, "use perturbed-leader")
            own.set(hops=hops, covers=hops == longest, step_cost=math.log(2 * np.bincount(tail).max()))
            link, tail, head = _layers(graph, hops)
            last = -1
        first = np.flatnonzero(np.diff(tail, prepend=-1))
        names = np.append(tail[first], last)
        order = np.argsort(names)
        own.set(first=np.append(first, len(link)), head=order[np.searchsorted(names[order], head)], link=link)
        own.chance, own.potential, own.visits = np.zeros(len(link)), np.zeros(len(names)), np.zeros(len(names))
        own.proved = full and own.covers
        own.exploration = 0.0 if full else 0.5 / fewest
        if isinstance(self.eta, int | float):
            own.chosen_eta = self.eta
        elif not adaptive:
            own.tuning = (8 if full else 2 * fewest / len(graph.usable)) / setting.horizon
        return own


def _fewest_links(graph: PathGraph) -> int:
    tail, head = graph.tail[graph.usable], graph.head[graph.usable]
    reached, steps = np.arange(graph.nodes) == graph.source, 0
    while not reached[graph.target]:
        reached[head[reached[tail]]] = True
        steps += 1
    return steps


def _layers(graph: PathGraph, hops: int) -> tuple[Ints, Ints, Ints]:
    """The arcs (link, tail, head) of the graph with a copy of each node for each step. The target is node -1."""
    links = graph.usable[np.argsort(graph.tail[graph.usable], kind="stable")]
    tail, head = graph.tail[links], graph.head[links]
    to_go = np.where(np.arange(graph.nodes) == graph.target, 0, hops + 1)
    for steps in range(hops):
        np.minimum.at(to_go, tail[to_go[head] == steps], steps + 1)
    here, arcs = np.array([graph.source]), []
    for step in range(hops):
        taken = np.isin(tail, here) & (to_go[head] < hops - step)
        here = head[taken]
        onward = np.where(here == graph.target, -1, here + (step + 1) * graph.nodes)
        arcs.append([links[taken], tail[taken] + step * graph.nodes, onward])
    link, tail, head = np.concatenate(arcs, axis=1)
    return link, tail, head
