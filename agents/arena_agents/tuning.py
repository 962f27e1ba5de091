"""Steps: their checks, their `decay`, and defaults that fall once losses above 1 have mattered.

A large step on such losses makes a crowd swing, and each swing brings larger losses still.
"""

import dataclasses
import functools
import math
from typing import TYPE_CHECKING, Annotated, Any

from arena.agent.hooks import require_passed_on
from arena.agent.setting import Setting
from arena.core.checks import number
from arena.core.compiled import Floats, helper
from arena.core.compiled.lanes import anywhere, where
from arena.core.compiled.vectors import exp, largest, log
from arena_agents.adoption import LEAST_AGE, MOST_SKIPPED, Ageing

if TYPE_CHECKING:
    Tuned = float  # by the time that a rule's methods run, None has given way to the default
else:
    Tuned = float | None
Rate = Annotated[Tuned, functools.partial(number, strict=True)]
Fraction = Annotated[Tuned, functools.partial(number, high=1, strict=True)]
Power = Annotated[Tuned, functools.partial(number, high=1)]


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
    return where(passed, squares, 0.0)


class Paced(Ageing):
    """A rule that keeps account of its step, and of losses above 1."""

    caution: float  # the weight of V in a default step: 1 / T, or 1 if it decays. For a given step, 0
    variance: float  # V
    overshoot: float  # what those losses add to the bound
    pace: float  # under decay, the share of the first step that the coming round takes
    paces: float  # and the sum of those so far

    decay = 0.0  # `Decaying` makes it a parameter

    def slowing(self) -> float:
        """The share of its first step that it takes now."""
        if self.decay:
            return self.pace
        return 1 / math.sqrt(1 + self.caution * self.variance) if anywhere(self.variance > 0) else 1.0

    def slow_down(self, step: float, loss: Floats, p: Floats) -> None:
        """Take note of a round that was played with that step."""
        if self.seat.large_losses:
            squares = large_squares(loss, p)
            self.overshoot += step * squares / 2
            self.variance += max(squares - 1, 0.0)
        self.next_step()

    def next_step(self) -> None:
        """End a round, whose losses are in `variance` by now."""
        if self.decay:
            self.paces += self.pace
            self.pace = self.next_pace()

    def next_pace(self) -> float:
        return exp(-self.decay * log(self.step_age() + 1 + self.caution * self.variance))

    def calm_down(self, excess: float) -> None:
        """Take on the experience that makes its first step that many times smaller. A given, constant step stays."""
        if self.decay:
            calm_age = exp(min(log(excess) / self.decay, math.log(MOST_SKIPPED)))
            self.skip_to(max(calm_age - self.caution * self.variance, LEAST_AGE))
            self.pace = self.next_pace()
        elif self.caution:
            self.variance = max(self.variance, (excess * excess - 1) / self.caution)

    def paced_rounds(self) -> float:
        """At least the sum of its steps so far, over the first."""
        return self.paces if self.decay else float(self.t)


class Decaying(Paced):
    """A rule whose step in round t can be its first over t^decay."""

    decay: Power = dataclasses.field(default=None, kw_only=True)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decay:
            require_passed_on(type(self), "decay", ("prepare", "update", "strategy"))

    def default_decay(self, setting: Setting) -> float:
        return 0.0

    def tuned_for(self, setting: Setting) -> int:
        """The T of a default step. Steps of 1 / sqrt t sum to 2 sqrt t, so at T = 2 they balance a bound at every t."""
        return 2 if self.decay else setting.horizon

    def pacing(self, setting: Setting, *, cautious: bool) -> dict[str, Any]:
        """The first values of its state. A cautious step also falls with V."""
        if self.decay:
            return {"pace": 1.0, "caution": 1.0 if cautious else 0.0}
        return {"caution": 1 / setting.horizon if cautious else 0.0}


class Tunable(Decaying):
    """A rule with a learning rate."""

    eta: Rate = None  # type: ignore[assignment]

    def prepare(self, setting: Setting) -> dict[str, Any]:
        return super().prepare(setting) | self.pacing(setting, cautious=self.is_cautious())

    def is_cautious(self) -> bool:
        return self.eta is None

    def rate(self) -> float:
        return self.eta * self.slowing()
