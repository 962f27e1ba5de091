"""Hedge: exponential weights with a fixed rate."""

import math
from dataclasses import dataclass

from arena_agents.core.agent import Agent, Setting
from arena_agents.core.errors import number
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import add, softmax
from arena_agents.core.pace import Pace, rate, slow_down, slowing
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter, overshoot


@kernel
def hedge(call: int, seat: Seat, own: Pace) -> None:
    log_weights = seat.state
    if call == BOUND:
        seat.bound = math.log(seat.n) / rate(own) + own.eta * seat.round / 8 + own.overshoot
        return
    if call == START:
        own.variance = own.overshoot = 0.0
    elif call == LEARN:
        slow_down(own, rate(own), overshoot(seat))
        add(log_weights, -own.eta, seat.signal)
    elif call == ADMIT:
        enter(log_weights, seat.newcomer, math.log(seat.n) / slowing(own))
    softmax(seat.strategy, slowing(own), log_weights)


def log_count(setting: Setting) -> float:
    """ln n for tuning a step. With one action any step will do, but 0 would leave the bound undefined."""
    return math.log(max(setting.actions, 2))


@dataclass(frozen=True)
class Tunable(Agent):
    """An agent with a learning rate, which has a default."""

    eta: float | None = None

    def __post_init__(self) -> None:
        if self.eta is not None:
            number("eta", self.eta, strict=True)


class Hedge(Tunable):
    """Exponential weights.

    Rule: p = softmax(-eta L), where L holds each action's total loss.
    Default: eta = sqrt(8 ln n / (T + V)).
    Bound: ln n / eta_t + eta_1 t / 8 + sum eta_t s_t / 2.
    """

    kernel = hedge

    def prepare(self, setting: Setting) -> Struct:
        if self.eta:
            return Pace(eta=self.eta)
        return Pace(eta=math.sqrt(8 * log_count(setting) / setting.horizon), caution=1 / setting.horizon)
