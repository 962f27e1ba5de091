"""Steps: their checks, and defaults that fall once losses above 1 have mattered.

A large step on such losses makes a crowd swing, and each swing brings larger losses still.
"""

import functools
import math
from typing import TYPE_CHECKING, Annotated, Any

from arena.agent.rule import Rule
from arena.agent.setting import Setting
from arena.core.checks import number
from arena.core.compiled import Floats, helper
from arena.core.compiled.vectors import largest

if TYPE_CHECKING:
    Tuned = float  # by the time that a rule's methods run, None has given way to the default
else:
    Tuned = float | None
Rate = Annotated[Tuned, functools.partial(number, strict=True)]
Fraction = Annotated[Tuned, functools.partial(number, high=1, strict=True)]


def log_count(setting: Setting) -> float:
    """ln n for tuning a step. With one action any step will do, but 0 would leave the bound undefined."""
    return math.log(max(setting.actions, 2))


@helper
def enter(scores: Floats, newcomer: int, handicap: float) -> None:
    """Start a new action's score a handicap below the best of the others."""
    scores[newcomer] = -math.inf
    scores[newcomer] = largest(scores) - handicap


@helper
def large_squares(loss: Floats, p: Floats) -> float:
    """s_t: the strategy's mean squared loss in a round with a loss above 1, and otherwise 0."""
    squares = 0.0
    passed = False
    for i in range(len(loss)):
        squares += p[i] * loss[i] * loss[i]
        passed |= loss[i] > 1
    return squares if passed else 0.0


class Paced(Rule):
    """A rule that keeps account of losses above 1."""

    caution: float  # 1 / T if its step is the default, and otherwise 0
    variance: float  # V
    overshoot: float  # what those losses add to the bound

    def slowing(self) -> float:
        """The share of its first step that it takes now."""
        return 1 / math.sqrt(1 + self.caution * self.variance) if self.variance else 1.0

    def slow_down(self, step: float, loss: Floats, p: Floats) -> None:
        """Take note of a round that was played with that step."""
        if self.seat.large_losses:
            squares = large_squares(loss, p)
            self.overshoot += step * squares / 2
            self.variance += max(squares - 1, 0.0)


class Tunable(Paced):
    """A rule with a learning rate."""

    eta: Rate = None  # type: ignore[assignment]

    def prepare(self, setting: Setting) -> dict[str, Any]:
        return {"caution": 0.0 if self.eta else 1 / setting.horizon}

    def rate(self) -> float:
        return self.eta * self.slowing()
