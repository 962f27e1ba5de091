"""Hedge (Freund and Schapire, 1997, A decision-theoretic generalization of on-line learning)."""

import math

from arena.agent.seat import PerAction
from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.vectors import add, softmax
from arena_agents.tuning import Tunable, enter, log_count


class Hedge(Tunable):
    """Exponential weights.

    Rule: p = softmax(-eta L), where L holds each action's total loss.
    Default: eta = sqrt(8 ln n / (T + V)).
    Bound: ln n / eta_t + eta_1 t / 8 + sum eta_t s_t / 2.
    """

    log_weights: PerAction

    def default_eta(self, setting: Setting) -> float:
        return math.sqrt(8 * log_count(setting) / setting.horizon)

    def update(self, loss: Floats, p: Floats) -> None:
        self.slow_down(self.rate(), loss, p)
        add(self.log_weights, -self.eta, loss)

    def strategy(self, p: Floats) -> None:
        softmax(p, self.slowing(), self.log_weights)

    def bound(self) -> float:
        return math.log(self.n) / self.rate() + self.eta * self.t / 8 + self.overshoot

    def admit(self, action: int) -> None:
        enter(self.log_weights, action, math.log(self.n) / self.slowing())
