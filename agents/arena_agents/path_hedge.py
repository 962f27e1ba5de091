"""Hedge over every path of a graph (Takimoto and Warmuth, 2003, Path kernels and multiplicative updates)."""

import math
from typing import Any

import numpy as np

from arena.agent.seat import PerAction
from arena.agent.setting import Setting
from arena.core.checks import number, whole
from arena.core.compiled import Floats, Indices, ReadOnly
from arena.core.compiled.vectors import exp, fill, log, one_hot
from arena.core.errors import InputError
from arena_agents.ada_hedge import FASTEST
from arena_agents.adoption import CALM_RATE, floored
from arena_agents.tuning import Decaying
from arena_agents.walks import fewest_links, unroll


class PathHedge(Decaying):
    """Hedge over all N paths from source to target, at O(links) a round. Its strategy is each link's probability.

    Rule: a path's weight is exp(-eta L). Where there are cycles, the paths are the walks of at most `hops` links, and a
    round costs that many times more. Each link then divides a walk's prior weight by twice the most exits of a node.
    Default: eta = sqrt(8 ln N / T); with cycles, or with eta="adaptive", AdaHedge's rate. `hops` covers every path on a
    small graph, and is three times the fewest links on a large one.
    Bound: under full feedback, ln N / eta + max(eta t / 8, D), or with AdaHedge's rate 2 D. With cycles, 1 / N stands
    for the least prior probability, and `hops` must cover every path.
    """

    eta: float | str | None = None
    hops: Any = None

    first: ReadOnly[Indices]  # these six are the `Walks`
    head: ReadOnly[Indices]
    link: ReadOnly[Indices]
    longest: int
    covers: bool
    step_cost: float
    totals: PerAction
    chance: Floats  # of taking an arc, at its tail
    potential: Floats  # -ln(sum of prior * exp(-rate * loss) over the paths on from a node) / rate
    visits: Floats
    rate: float
    first_rate: float
    adaptive: bool
    tuning: float  # where eta is left to the horizon, its square over ln N
    exploration: float  # under link feedback, this times the rate is added to each probability that divides a loss
    log_paths: float  # ln N, or with a prior, minus the logarithm of the least prior probability
    gaps: float  # D
    has_adopted: bool  # the strategy that it plays next

    feedback = "links"
    space = "links"
    gives_lengths = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.eta not in (None, "adaptive"):
            number('eta, unless "adaptive",', self.eta, strict=True)
        if self.eta == "adaptive" and self.decay is not None:
            raise InputError('eta="adaptive" falls by itself, and takes no decay')
        if self.hops is not None:
            whole("hops", self.hops)

    def prepare(self, setting: Setting) -> dict[str, Any]:
        graph = setting.graph
        assert graph is not None
        walks = unroll(graph, self.hops)
        fewest = fewest_links(graph)
        full = setting.feedback == "full"
        state = self.pacing(setting, cautious=False) | walks._asdict()
        state |= {
            "chance": np.zeros(len(walks.link)),
            "potential": np.zeros(len(walks.first)),
            "visits": np.zeros(len(walks.first)),
            "exploration": 0.0 if full else 0.5 / fewest,
        }
        if self.eta == "adaptive" or (self.eta is None and self.decay is None and not graph.acyclic):
            return state | {"adaptive": True}
        if self.eta is None:
            return state | {"tuning": (8 if full else 2 * fewest / len(graph.usable)) / self.tuned_for(setting)}
        return state | {"rate": self.eta}

    def begin(self) -> None:
        self.seat.hops = 0 if self.covers else self.longest
        self.log_paths = self.step_cost * self.longest - self.push_back(1.0)
        if self.tuning:
            self.rate = math.sqrt(self.tuning * max(self.log_paths, math.log(2)))
        self.first_rate = self.rate

    def update(self, loss: Floats, p: Floats) -> None:
        padding = self.exploration * min(self.rate, 1.0)
        expected = 0.0
        for i in range(self.n):
            seen = loss[i] if loss[i] >= 0 else 0.0
            estimate = seen / (p[i] + padding) if self.exploration and seen else seen
            self.totals[i] += estimate
            expected += p[i] * estimate
        before = self.potential[0]
        mix_loss = self.push_back(self.rate) - before
        self.gaps += max(0.0, expected - mix_loss)
        self.next_step()

    def set_rate(self) -> None:
        if self.adaptive:
            self.rate = self.log_paths / self.gaps if self.gaps > 1 / FASTEST and self.log_paths > 0 else FASTEST
        elif self.decay:
            self.rate = self.first_rate * self.pace

    def strategy(self, p: Floats) -> None:
        if self.has_adopted:
            self.has_adopted = False
            return
        self.set_rate()
        if self.adaptive or self.decay or not self.t:
            self.push_back(self.rate)
        self.push_forward(p)

    def bound(self) -> float:
        if self.exploration or not self.covers:
            return math.nan
        if self.adaptive:
            return 2 * self.gaps
        return self.log_paths / self.rate + max(self.first_rate * self.paced_rounds() / 8, self.gaps)

    def adopt(self, p: Floats) -> None:
        """A link's weight becomes its share of the flow that leaves its tail."""
        if self.adaptive:
            self.gaps = max(self.gaps, self.log_paths / CALM_RATE)
        elif self.decay:
            self.calm_down(self.first_rate / CALM_RATE)
        elif self.tuning:
            self.rate = min(self.rate, CALM_RATE)
        self.set_rate()
        first, link = self.first, self.link
        for node in range(len(first) - 2, -1, -1):  # a node's earliest copy has all its exits, and so comes last
            exits = link[first[node] : first[node + 1]]
            leaving = 0.0
            for taken in exits:
                leaving += p[taken]
            for taken in exits:
                share = floored(p[taken] / leaving, len(exits)) if leaving > 0 else 1 / len(exits)
                self.totals[taken] = -(log(share) + self.step_cost) / self.rate
        self.push_back(self.rate)
        self.has_adopted = True

    def push_back(self, rate: float) -> float:
        """Compute every arc's chance, from the target backwards, and return the source's potential."""
        first, head, link = self.first, self.head, self.link
        chance = self.chance
        potential = self.potential
        totals = self.totals
        handicap = self.step_cost / rate
        for node in range(len(potential) - 2, -1, -1):
            least = math.inf
            for arc in range(first[node], first[node + 1]):
                chance[arc] = totals[link[arc]] + potential[head[arc]]
                least = chance[arc] if chance[arc] < least else least
            mass = 0.0
            for arc in range(first[node], first[node + 1]):
                chance[arc] = exp(rate * (least - chance[arc]))
                mass += chance[arc]
            for arc in range(first[node], first[node + 1]):
                chance[arc] /= mass
            potential[node] = least - log(mass) / rate + handicap
        return float(potential[0])

    def push_forward(self, p: Floats) -> None:
        """Write each link's probability."""
        first, head, link = self.first, self.head, self.link
        chance = self.chance
        visits = self.visits
        fill(p, 0.0)
        one_hot(visits, 0)
        for node in range(len(visits) - 1):
            here = visits[node] if visits[node] > 1e-40 else 0.0  # smaller products would turn subnormal
            for arc in range(first[node], first[node + 1]):
                p[link[arc]] += here * chance[arc]
                visits[head[arc]] += here * chance[arc]
