"""Regret matching (Hart and Mas-Colell, 2000, A simple adaptive procedure leading to correlated equilibrium)."""

import math

from arena.agent.seat import PerAction
from arena.core.compiled import Floats
from arena.core.compiled.vectors import assign, dot, squared_distance
from arena_agents.adoption import CALM_STEP
from arena_agents.starts import Matching


class RegretMatching(Matching):
    """Plays each action in proportion to the regret for not having played it.

    Rule: Q <- Q + r, and p is proportional to [Q]+.
    Default: no parameter.
    Bound: sqrt(sum |r|^2), which is at most sqrt(n t) for losses in [0, 1].
    """

    regrets: PerAction
    squares: float

    floor = -math.inf  # of the summed regrets

    def update(self, loss: Floats, p: Floats) -> None:
        regrets = self.regrets
        expected = dot(p, loss)
        for i in range(self.n):
            regrets[i] = max(regrets[i] + (expected - loss[i]), self.floor)
        self.squares += squared_distance(loss, expected)

    def strategy(self, p: Floats) -> None:
        assign(p, 1.0, self.regrets)
        self.match_regrets(p)

    def bound(self) -> float:
        return math.sqrt(self.squares)

    def adopt(self, p: Floats) -> None:
        self.adopt_regrets(self.regrets, p, CALM_STEP)

    def admit(self, action: int) -> None:
        """A new action has no regret yet."""
