"""Optimistic gradient descent (Rakhlin and Sridharan, 2013, Online learning with predictable sequences)."""

import math

from arena.agent.seat import PerAction
from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.vectors import add, assign, normalise_positive, project
from arena_agents.adoption import CALM_STEP, OPTIMISM, forget_unplayed
from arena_agents.gradient_descent import squared_spread
from arena_agents.starts import Starting
from arena_agents.tuning import Tunable


class OptimisticGradientDescent(Starting, Tunable):
    """Gradient descent that plays one step ahead, as if the last losses would come again.

    Rule: z <- proj(z - eta_t l), and p = proj(z - eta_{t+1} l).
    Default: eta = sqrt(2 / (n (T + V))), which is safe against anyone.
    Bound: 1 / eta_t + sum eta_t |d - mean d|^2 / 2, where d = l_t - l_{t-1}.
    """

    point: PerAction  # z
    last: PerAction
    surprise: float  # the sum of eta_t |d - mean d|^2

    def default_eta(self, setting: Setting) -> float:
        return math.sqrt(2 / (setting.actions * self.tuned_for(setting)))

    def begin(self) -> None:
        super().begin()
        assign(self.point, 1.0, self.opening)

    def update(self, loss: Floats, p: Floats) -> None:
        eta = self.rate()
        add(self.point, -eta, loss)
        project(self.point)
        add(self.last, -1.0, loss)
        square = squared_spread(self.last)
        assign(self.last, 1.0, loss)
        self.surprise += eta * square
        if self.seat.large_losses:
            self.variance += max(square / self.n - 1, 0.0)
        self.next_step()

    def strategy(self, p: Floats) -> None:
        assign(p, 1.0, self.point)
        add(p, -self.rate(), self.last)
        project(p)

    def bound(self) -> float:
        return 1 / self.rate() + self.surprise / 2

    def adopt(self, p: Floats) -> None:
        self.calm_down(OPTIMISM * self.eta / CALM_STEP)
        forget_unplayed(self.last, p)
        assign(self.point, 1.0, p)
        add(self.point, self.rate(), self.last)

    def admit(self, action: int) -> None:
        normalise_positive(self.point)
