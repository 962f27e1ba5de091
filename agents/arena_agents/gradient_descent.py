"""Projected gradient descent (Zinkevich, 2003, Online convex programming)."""

import math

from arena.agent.rule import Rule
from arena.agent.seat import PerAction
from arena.core.compiled import Floats, helper
from arena.core.compiled.vectors import add, assign, fill, normalise_positive, project, total


@helper
def squared_spread(loss: Floats) -> float:
    """|l - mean l|^2, which is at most n / 4 for losses in [0, 1]."""
    mean = total(loss) / len(loss)
    squares = 0.0
    for i in range(len(loss)):
        squares += (loss[i] - mean) ** 2
    return squares


class GradientDescent(Rule):
    """Steps against the losses, then back to the nearest distribution.

    Rule: p <- proj(p - eta_t l) with eta_t = 2 / sqrt(G), where G sums max(n, 4 |l - mean l|^2), and so is n t for
    losses in [0, 1].
    Default: no parameter.
    Bound: sqrt(G).
    """

    point: PerAction
    excess: float  # G - n t

    def begin(self) -> None:
        fill(self.point, 1 / self.n)

    def update(self, loss: Floats, p: Floats) -> None:
        if self.seat.large_losses:
            self.excess += max(4 * squared_spread(loss) - self.n, 0.0)
        add(self.point, -2 / math.sqrt(self.n * self.t + self.excess), loss)
        project(self.point)

    def strategy(self, p: Floats) -> None:
        assign(p, 1.0, self.point)

    def bound(self) -> float:
        return math.sqrt(self.n * self.t + self.excess)

    def admit(self, action: int) -> None:
        normalise_positive(self.point)
