"""Predictive RM+ (Farina, Kroer and Sandholm, 2021, Faster game solving via predictive Blackwell approachability)."""

import math

from arena.agent.seat import PerAction
from arena.core.compiled import Floats
from arena.core.compiled.vectors import add, dot, squared_distance
from arena_agents.adoption import CALM_STEP, OPTIMISM, forget_unplayed
from arena_agents.starts import Matching


class PredictiveRegretMatchingPlus(Matching):
    """RM+ that expects the last regrets to come again.

    Rule: Q <- [Q + r]+, and p is proportional to [Q + r]+.
    Default: no parameter.
    Bound: sqrt(2 sum |r_t - r_{t-1}|^2).
    """

    regrets: PerAction
    last: PerAction
    squares: float

    name = "predictive-rm+"

    def update(self, loss: Floats, p: Floats) -> None:
        regrets = self.regrets
        last = self.last
        expected = dot(p, loss)
        add(last, 1.0, loss)  # which is now `expected` less the change in regret
        self.squares += squared_distance(last, expected)
        for i in range(self.n):
            last[i] = expected - loss[i]
            regrets[i] = max(regrets[i] + last[i], 0.0)

    def strategy(self, p: Floats) -> None:
        regrets = self.regrets
        last = self.last
        for i in range(self.n):
            p[i] = regrets[i] + last[i]
        self.match_regrets(p)

    def bound(self) -> float:
        return math.sqrt(2 * self.squares)

    def adopt(self, p: Floats) -> None:
        """It plays the regrets and the last ones together."""
        add(self.regrets, 1.0, self.last)
        self.adopt_regrets(self.regrets, p, CALM_STEP / OPTIMISM)
        forget_unplayed(self.last, p)
        add(self.regrets, -1.0, self.last)

    def admit(self, action: int) -> None:
        """A new action has no regret yet."""
