"""Hedge without a horizon."""

import math

from arena_agents.core.agent import Agent
from arena_agents.core.native import kernel
from arena_agents.core.numerics import add, log, softmax
from arena_agents.core.pace import Pace, slow_down
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter, overshoot


@kernel
def anytime_hedge(call: int, seat: Seat, own: Pace) -> None:
    scores, log_n = seat.state, log(float(seat.n))
    if call == BOUND:
        seat.bound = math.sqrt((seat.round + own.variance) * log_n) + own.overshoot
        return
    if call == START:
        own.variance = own.overshoot = 0.0
    elif call == LEARN:
        slow_down(own, own.eta, overshoot(seat))
        add(scores, -1.0, seat.signal)
    own.eta = 2 * math.sqrt(log_n / (seat.round + 1 + own.variance))
    if call == ADMIT:
        enter(scores, seat.newcomer, log_n / own.eta)
    softmax(seat.strategy, own.eta, scores)


class AnytimeHedge(Agent):
    """Hedge with a falling rate, applied afresh to all past losses.

    Rule: p = softmax(-eta_t L) with eta_t = 2 sqrt(ln n / (t + V)).
    Default: no parameter.
    Bound: sqrt((t + V) ln n) + sum eta_t s_t / 2.
    """

    kernel = anytime_hedge
