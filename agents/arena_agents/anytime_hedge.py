"""Hedge without a horizon (Chernov and Zhdanov, 2010, Prediction with expert advice under discounted loss)."""

import math

from arena.agent.seat import PerAction
from arena.core.compiled import Floats
from arena.core.compiled.vectors import add, inverse, log
from arena_agents.adoption import CALM_RATE
from arena_agents.starts import Prior
from arena_agents.tuning import Paced, enter


class AnytimeHedge(Prior, Paced):
    """Hedge with a falling rate, applied afresh to all past losses.

    Rule: p = softmax(-eta_t L) with eta_t = 2 sqrt(ln n / (t + V)).
    Default: no parameter.
    Bound: sqrt((t + V) ln n) + sum eta_t s_t / 2.
    """

    scores: PerAction
    eta: float

    _abreast = True

    def next_rate(self) -> float:
        return 2 * math.sqrt(log(float(self.n)) / (self.t + 1 + self.variance))

    def begin(self) -> None:
        super().begin()
        self.begin_scores(self.scores)

    def update(self, loss: Floats, p: Floats) -> None:
        self.slow_down(self.eta, loss, p)
        add(self.scores, -1.0, loss)

    def strategy(self, p: Floats) -> None:
        self.eta = self.next_rate()
        self.posterior(p, self.eta, self.scores)

    def bound(self) -> float:
        head_start = (self.rarity() - math.log(self.n)) * inverse(self.eta)
        return math.sqrt((self.t + self.variance) * math.log(self.n)) + self.overshoot + head_start

    def adopt(self, p: Floats) -> None:
        if self.n > 1:  # with one action its rate is 0
            self.variance = max(self.variance, 4 * math.log(self.n) / CALM_RATE**2 - self.t)
            self.eta = self.next_rate()
            self.adopt_scores(self.scores, self.eta, p)

    def admit(self, action: int) -> None:
        enter(self.scores, action, math.log(self.n) / self.next_rate())
