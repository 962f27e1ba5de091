"""Day-to-day logit choice (Horowitz, 1984; Cascetta, 1989; Cantarella and Cascetta, 1995)."""

import math
import numbers
from typing import Annotated, Any

from arena.agent.seat import PerAction
from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.vectors import add, assign, fill, normalise_positive, one_hot, scale, softmax
from arena.core.errors import InputError
from arena_agents.starts import Starting
from arena_agents.tuning import Rate

UNKNOWN = -math.inf  # the utility of an action whose cost it has not been shown
LEAST_CURIOSITY = 0.01  # after `adopt`, the weight of such an action


def _share(what: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) <= 1:
        raise InputError(f"{what} must be a number above 0 and at most 1, not {value!r}")


class Logit(Starting):
    """Logit choice on smoothed remembered costs, in the game's own units. It rests at a stochastic user equilibrium.

    Rule: m <- m + smoothing (c - m) for each cost c that it is shown, and
    p <- (1 - reconsider) p + reconsider softmax(-theta m). A driver who does not reconsider keeps its last route.
    Default: smoothing = 0.1 and reconsider = 1. `theta` is per unit of cost, and must be given.
    Bound: none.
    """

    theta: Rate = None  # type: ignore[assignment]
    smoothing: Annotated[float, _share] = 0.1
    reconsider: Annotated[float, _share] = 1.0

    utilities: PerAction  # -m
    choice: PerAction  # of those who reconsider
    plays_draw: bool
    sees_all: bool

    feedback = "bandit"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.theta is None:
            raise InputError(
                f"{self.name} needs theta, per unit of the game's cost, as in {self.name}:theta=0.5; "
                "an action that costs 1 / theta more is taken e times less often"
            )

    def is_bandit(self) -> bool:
        return False

    def prepare(self, setting: Setting) -> dict[str, Any]:
        seat = {"plays_draw": setting.mode == "sampled", "sees_all": setting.feedback == "full"}
        return super().prepare(setting) | seat

    def begin(self) -> None:
        super().begin()
        fill(self.utilities, UNKNOWN)

    def update(self, loss: Floats, p: Floats) -> None:
        utilities = self.utilities
        costs = self.seat.costs
        for i in range(self.n):
            if not loss[i] >= 0:  # it is hidden
                continue
            if utilities[i] == UNKNOWN:
                utilities[i] = -costs[i]
            else:
                utilities[i] -= self.smoothing * (utilities[i] + costs[i])

    def strategy(self, p: Floats) -> None:
        if not self.t:
            assign(p, 1.0, self.opening)
            return
        self.choose()
        if self.plays_draw and self.action >= 0:
            one_hot(p, self.action)
        scale(p, 1 - self.reconsider)
        add(p, self.reconsider, self.choice)

    def choose(self) -> None:
        """An action whose cost it does not know keeps its first share, and the others divide the rest by logit."""
        utilities = self.utilities
        opening = self.opening
        choice = self.choice
        softmax(choice, self.theta, utilities)
        known = 0.0
        for i in range(self.n):
            known += 0.0 if utilities[i] == UNKNOWN else opening[i]
        for i in range(self.n):
            choice[i] = opening[i] if utilities[i] == UNKNOWN else known * choice[i]

    def adopt(self, p: Floats) -> None:
        """p becomes its habit. If it must drive a route to correct its memory, it forgets one that was closed."""
        for i in range(self.n):
            self.opening[i] = max(p[i], LEAST_CURIOSITY)
            if p[i] == 0 and not self.sees_all:
                self.utilities[i] = UNKNOWN
        normalise_positive(self.opening)
