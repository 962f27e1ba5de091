"""What the rules that multiply weights by 1 - epsilon * loss share."""

import math
from typing import Any

from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.vectors import largest, log
from arena_agents.log_weights import LogWeights
from arena_agents.tuning import Decaying, Fraction


class Multiplicative(LogWeights):
    """Under decay, each round's factors are raised to the ratio of the present epsilon to that round's."""

    epsilon: Fraction = None  # type: ignore[assignment]

    def first_step(self) -> float:
        return self.epsilon

    def update(self, loss: Floats, p: Floats) -> None:
        if self.decay:
            self.multiply(loss, p, self.epsilon * self.pace, 1 / self.pace)
        else:
            self.multiply(loss, p, self.epsilon, 1.0)

    def multiply(self, loss: Floats, p: Floats, epsilon: float, power: float) -> None:
        """Multiply each weight by that power of 1 - epsilon * loss."""
        log_weights = self.log_weights
        self.slow_down(epsilon, loss, p)
        for i in range(self.n):
            log_weights[i] += max(loss[i], 1.0) * power * log(1 - epsilon * min(loss[i], 1.0))

    def strategy(self, p: Floats) -> None:
        self.posterior(p, self.slowing(), self.log_weights)


class Proportional(Multiplicative, Decaying):
    """It plays each action in proportion to its weight."""

    _abreast = True

    def prepare(self, setting: Setting) -> dict[str, Any]:
        return super().prepare(setting) | self.pacing(setting, cautious=self.epsilon is None)

    def loss_bound(self) -> float:
        """The bound on the learner's total loss that holds for every epsilon below 1."""
        if self.decay:  # the weights have not seen what a clip hid, and `least_loss` has
            best = min(largest(self.log_weights), -self.epsilon * self.least_loss)
        else:
            best = self.least_loss * math.log1p(-self.epsilon)
        return (self.rarity() / self.slowing() - best) / self.epsilon + self.overshoot
