"""Projected gradient descent (Zinkevich, 2003, Online convex programming)."""

import math

from arena.agent.seat import PerAction
from arena.agent.setting import Setting
from arena.core.compiled import Floats, helper
from arena.core.compiled.vectors import add, assign, normalise_positive, project, squared_distance, total
from arena_agents.adoption import CALM_STEP
from arena_agents.starts import Starting
from arena_agents.tuning import Tunable


@helper
def squared_spread(loss: Floats) -> float:
    """|l - mean l|^2, which is at most n / 4 for losses in [0, 1]."""
    return squared_distance(loss, total(loss) / len(loss))


class GradientDescent(Starting, Tunable):
    """Steps against the losses, then back to the nearest distribution.

    Rule: p <- proj(p - eta_t l).
    Default: eta_t = 2 / sqrt(G), where G sums g = max(n, 4 |l - mean l|^2), and so is n t for losses in [0, 1]. If only
    `decay` is given, eta = sqrt(8 / (n (T + V))).
    Bound: sqrt(G), or with `eta` or `decay`, 1 / eta_t + sum eta_t g / 8.
    """

    point: PerAction
    excess: float  # G - n t
    strides: float  # the sum of eta_t g

    def default_eta(self, setting: Setting) -> float:
        """0 stands for the step that follows G."""
        return math.sqrt(8 / (setting.actions * self.tuned_for(setting))) if self.is_cautious() else 0.0

    def is_cautious(self) -> bool:
        return self.eta is None and self.decay is not None

    def begin(self) -> None:
        super().begin()
        assign(self.point, 1.0, self.opening)

    def update(self, loss: Floats, p: Floats) -> None:
        excess = max(4 * squared_spread(loss) - self.n, 0.0) if self.seat.large_losses else 0.0
        if self.eta:
            step = self.rate()
            self.strides += step * (self.n + excess)
            self.variance += excess / self.n
            self.next_step()
        else:
            self.excess += excess
            step = 2 / math.sqrt(self.n * self.t + self.excess)
        add(self.point, -step, loss)
        project(self.point)

    def strategy(self, p: Floats) -> None:
        assign(p, 1.0, self.point)

    def bound(self) -> float:
        return 1 / self.rate() + self.strides / 8 if self.eta else math.sqrt(self.n * self.t + self.excess)

    def adopt(self, p: Floats) -> None:
        if self.eta:
            self.calm_down(self.eta / CALM_STEP)
        else:
            self.excess = max(self.excess, (2 / CALM_STEP) ** 2 - self.n * self.t)
        assign(self.point, 1.0, p)

    def admit(self, action: int) -> None:
        normalise_positive(self.point)
