"""What Hedge and the multiplicative rules share."""

import math

from arena.agent.seat import PerAction
from arena.core.compiled import Floats
from arena.core.compiled.vectors import log
from arena_agents.adoption import CALM_RATE
from arena_agents.starts import Prior
from arena_agents.tuning import Paced, enter


class LogWeights(Prior, Paced):
    """Weights are kept as logarithms, so one that has fallen out of a float's range can still come back."""

    log_weights: PerAction  # at the first step

    def keeps_prior_apart(self) -> bool:
        """While the step stays the same, a positive prior can be the first weights, and costs nothing a round."""
        return self.start_is_chosen and (self.start_has_zeros or self.decay > 0 or self.seat.large_losses)

    def begin(self) -> None:
        super().begin()
        self.begin_scores(self.log_weights)
        if self.start_is_chosen and not self.keeps_prior_apart():
            for i in range(self.n):
                self.log_weights[i] = log(self.opening[i])

    def first_step(self) -> float:
        raise NotImplementedError

    def adopt(self, p: Floats) -> None:
        self.calm_down(self.first_step() / CALM_RATE)
        self.adopt_scores(self.log_weights, self.slowing(), p)

    def admit(self, action: int) -> None:
        enter(self.log_weights, action, math.log(self.n) / self.slowing())
