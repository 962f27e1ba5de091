"""Hedge without a horizon."""

import math

from arena_agents.core.agent import Agent
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import add, log, softmax
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter, overshoot


class Overshoot(Struct):
    total: float  # each round's, times its rate


@kernel
def anytime_hedge(call: int, seat: Seat, own: Overshoot) -> None:
    scores, log_n = seat.state, log(float(seat.n))
    if call == BOUND:
        seat.bound = math.sqrt(seat.round * log_n) + own.total / 2
        return
    eta = 2 * math.sqrt(log_n / (seat.round + 1))
    if call == START:
        own.total = 0.0
    elif call == LEARN:
        squares = overshoot(seat)
        if squares:
            own.total += 2 * math.sqrt(log_n / seat.round) * squares
        add(scores, -1.0, seat.signal)
    elif call == ADMIT:
        enter(scores, seat.newcomer, log_n / eta)
    softmax(seat.strategy, eta, scores)


class AnytimeHedge(Agent):
    """Hedge with a falling rate, applied afresh to all past losses.

    Rule: p = softmax(-eta_t L) with eta_t = 2 sqrt(ln n / t).
    Default: no parameter.
    Bound: sqrt(t ln n) + sum eta_t s_t / 2.
    """

    kernel = anytime_hedge
