"""EXP3 (Auer, Cesa-Bianchi, Freund and Schapire, 2002, The nonstochastic multiarmed bandit problem)."""

import math

from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.vectors import softmax
from arena_agents.estimates import Estimating
from arena_agents.tuning import Tunable, enter, log_count


class EXP3(Estimating, Tunable):
    """Hedge for bandit feedback.

    Rule: p = softmax(-eta Lh), where the drawn action's Lh grows by l / p.
    Default: eta = sqrt(2 ln n / (n (T + V))).
    Bound: ln n / eta + eta n t / 2 + U, in expectation (pseudo-regret).
    """

    name = "exp3"
    exploration = 0.0  # this share of eta is added to the drawn action's chance

    def default_eta(self, setting: Setting) -> float:
        return math.sqrt(2 * log_count(setting) / (setting.actions * setting.horizon))

    def update(self, loss: Floats, p: Floats) -> None:
        self.charge(loss[self.action], p, self.rate(), self.exploration * self.eta)

    def strategy(self, p: Floats) -> None:
        softmax(p, self.rate(), self.scores)

    def bound(self) -> float:
        return math.log(self.n) / self.rate() + (0.5 + self.exploration) * self.eta * self.n * self.t + self.overshoot

    def admit(self, action: int) -> None:
        enter(self.scores, action, math.log(self.n) / self.rate())
