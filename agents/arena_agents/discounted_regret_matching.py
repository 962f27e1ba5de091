"""Discounted RM (Brown and Sandholm, 2019, Solving imperfect-information games via discounted regret minimization)."""

import math
from typing import Annotated

from arena.core.checks import number
from arena.core.compiled import Floats, exact
from arena.core.compiled.lanes import where
from arena.core.compiled.vectors import LARGEST_EXPONENT, exp, log
from arena_agents.adoption import LEAST_AGE, Ageing
from arena_agents.regret_matching import RegretMatching


@exact
def discount(power: float, log_t: float) -> float:
    """t^power / (t^power + 1)"""
    return 1 / (1 + exp(min(-power * log_t, LARGEST_EXPONENT / 2)))


class DiscountedRegretMatching(RegretMatching, Ageing):
    """Regret matching that lets early regrets fade, the negative ones faster.

    Rule: Q <- Q + r; then its positive entries are multiplied by t^alpha / (t^alpha + 1), and its negative ones by
    t^beta / (t^beta + 1). p is proportional to [Q]+.
    Default: alpha = 1.5 and beta = 0.
    Bound: R_t + sum R_t / (t^alpha + 1), where R_t = sqrt(sum |r|^2) is the bound of regret matching.
    """

    alpha: Annotated[float, number] = 1.5
    beta: float = 0.0
    forgotten: float  # at least what the discounts have taken from any one action's positive regret

    def update(self, loss: Floats, p: Floats) -> None:
        super().update(loss, p)
        regrets = self.regrets
        log_t = log(float(self.step_age()))
        positive = discount(self.alpha, log_t)
        negative = discount(self.beta, log_t)
        for i in range(self.n):
            regrets[i] *= where(regrets[i] > 0, positive, negative)
        self.forgotten += (1 - positive) * math.sqrt(self.squares)

    def adopt(self, p: Floats) -> None:
        """The first rounds' discounts would take most of the regrets that hold it at p."""
        super().adopt(p)
        self.skip_to(LEAST_AGE)

    def bound(self) -> float:
        return math.sqrt(self.squares) + self.forgotten
