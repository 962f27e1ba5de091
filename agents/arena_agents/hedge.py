"""Hedge (Freund and Schapire, 1997, A decision-theoretic generalization of on-line learning)."""

import math

from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.vectors import add
from arena_agents.log_weights import LogWeights
from arena_agents.tuning import Tunable, log_count


class Hedge(LogWeights, Tunable):
    """Exponential weights.

    Rule: p = softmax(-eta L), where L holds each action's total loss.
    Default: eta = sqrt(8 ln n / (T + V)).
    Bound: ln n / eta_t + eta_1 t / 8 + sum eta_t s_t / 2.
    """

    _abreast = True

    def default_eta(self, setting: Setting) -> float:
        return math.sqrt(8 * log_count(setting) / self.tuned_for(setting))

    def first_step(self) -> float:
        return self.eta

    def update(self, loss: Floats, p: Floats) -> None:
        self.slow_down(self.rate(), loss, p)
        add(self.log_weights, -self.eta, loss)

    def strategy(self, p: Floats) -> None:
        self.posterior(p, self.slowing(), self.log_weights)

    def bound(self) -> float:
        return self.rarity() / self.rate() + self.eta * self.paced_rounds() / 8 + self.overshoot
