"""EXP3 (Auer, Cesa-Bianchi, Freund and Schapire, 2002, The nonstochastic multiarmed bandit problem)."""

import math

from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.vectors import scale
from arena_agents.adoption import CALM_RATE
from arena_agents.estimates import Estimating
from arena_agents.starts import Prior
from arena_agents.tuning import Tunable, enter, log_count


class EXP3(Estimating, Prior, Tunable):
    """Hedge for bandit feedback.

    Rule: p = softmax(-eta Lh), where the drawn action's Lh grows by l / p.
    Default: eta = sqrt(2 ln n / (n (T + V))).
    Bound: ln n / eta + eta n t / 2 + U, in expectation (pseudo-regret).
    """

    name = "exp3"
    exploration = 0.0  # this share of eta is added to the drawn action's chance

    def default_eta(self, setting: Setting) -> float:
        return math.sqrt(2 * log_count(setting) / (setting.actions * self.tuned_for(setting)))

    def begin(self) -> None:
        super().begin()
        self.begin_scores(self.scores)

    def update(self, loss: Floats, p: Floats) -> None:
        gamma = self.exploration * (self.rate() if self.decay else self.eta)
        self.charge(loss[self.action], p, self.rate(), gamma)
        self.next_step()

    def strategy(self, p: Floats) -> None:
        self.posterior(p, self.rate(), self.scores)

    def bound(self) -> float:
        noise = (0.5 + self.exploration) * self.eta * self.n * self.paced_rounds()
        return self.rarity() / self.rate() + noise + self.overshoot

    def adopt(self, p: Floats) -> None:
        self.adopt_scores(self.scores, 1.0, p)
        self.calm_down(self.eta / CALM_RATE)
        scale(self.scores, 1 / self.rate())

    def admit(self, action: int) -> None:
        enter(self.scores, action, math.log(self.n) / self.rate())
