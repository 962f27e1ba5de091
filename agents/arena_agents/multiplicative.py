"""What the rules that multiply weights by 1 - epsilon * loss share."""

import math
from typing import Any

from arena.agent.seat import PerAction
from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.vectors import log, softmax
from arena_agents.tuning import Fraction, Paced, enter


class Multiplicative(Paced):
    """Weights are kept as logarithms, so one that has fallen out of a float's range can still come back."""

    epsilon: Fraction = None  # type: ignore[assignment]
    log_weights: PerAction

    def prepare(self, setting: Setting) -> dict[str, Any]:
        return {"caution": 0.0 if self.epsilon else 1 / setting.horizon}

    def update(self, loss: Floats, p: Floats) -> None:
        epsilon = self.epsilon
        log_weights = self.log_weights
        self.slow_down(epsilon, loss, p)
        for i in range(self.n):
            times = loss[i] if loss[i] > 1 else 1.0
            log_weights[i] += times * log(1 - epsilon * (loss[i] if loss[i] < 1 else 1.0))

    def strategy(self, p: Floats) -> None:
        softmax(p, self.slowing(), self.log_weights)

    def loss_bound(self) -> float:
        """The bound on the learner's total loss that holds for every epsilon below 1."""
        potential = math.log(self.n) / self.slowing() - self.least_loss * math.log1p(-self.epsilon)
        return potential / self.epsilon + self.overshoot

    def admit(self, action: int) -> None:
        enter(self.log_weights, action, math.log(self.n) / self.slowing())
