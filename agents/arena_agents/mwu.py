"""Multiplicative weights with the linear update."""

import math
from dataclasses import dataclass

from arena_agents.core.agent import Agent, Setting
from arena_agents.core.errors import number
from arena_agents.core.native import Struct, helper, kernel
from arena_agents.core.numerics import log, softmax
from arena_agents.core.pace import Pace, slow_down, slowing
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter, overshoot
from arena_agents.hedge import log_count


class Step(Pace):
    epsilon: float


@helper
def multiply_weights(call: int, seat: Seat, own: Step) -> None:
    """Weights are kept as logarithms, so one that has fallen out of a float's range can still come back."""
    log_weights = seat.state
    loss = seat.signal
    epsilon = own.epsilon
    if call == START:
        own.variance = own.overshoot = 0.0
    elif call == LEARN:
        slow_down(own, epsilon, overshoot(seat))
        for i in range(seat.n):
            times = loss[i] if loss[i] > 1 else 1.0
            log_weights[i] += times * log(1 - epsilon * (loss[i] if loss[i] < 1 else 1.0))
    elif call == ADMIT:
        enter(log_weights, seat.newcomer, math.log(seat.n) / slowing(own))
    softmax(seat.strategy, slowing(own), log_weights)


@helper
def loss_bound(seat: Seat, own: Step) -> float:
    """The bound on the learner's total loss that holds for every epsilon below 1."""
    epsilon = own.epsilon
    return (math.log(seat.n) / slowing(own) - seat.least_loss * math.log1p(-epsilon)) / epsilon + own.overshoot


@kernel
def mwu(call: int, seat: Seat, own: Step) -> None:
    if call != BOUND:
        multiply_weights(call, seat, own)
    elif own.epsilon <= 0.5:
        seat.bound = own.epsilon * seat.least_loss + own.overshoot + math.log(seat.n) / (own.epsilon * slowing(own))
    else:
        seat.bound = loss_bound(seat, own) - seat.least_loss


@dataclass(frozen=True)
class Multiplicative(Agent):
    """An agent that multiplies weights by 1 - epsilon * loss."""

    epsilon: float | None = None

    def __post_init__(self) -> None:
        if self.epsilon is not None:
            number("epsilon", self.epsilon, 0, 1, strict=True)


class MWU(Multiplicative):
    """Multiplicative weights with the linear update.

    Rule: w <- w (1 - epsilon l), or w (1 - epsilon)^l for l above 1, and p is proportional to w^a with
    a = 1 / sqrt(1 + V / T).
    Default: epsilon = min(1/2, sqrt(ln n / T)).
    Bound: epsilon (OPT + S / 2) + ln n / (a epsilon); above epsilon = 1/2, that of randomized weighted majority.
    """

    name = "mwu"
    kernel = mwu

    def prepare(self, setting: Setting) -> Struct:
        if self.epsilon:
            return Step(epsilon=self.epsilon)
        return Step(epsilon=min(0.5, math.sqrt(log_count(setting) / setting.horizon)), caution=1 / setting.horizon)
