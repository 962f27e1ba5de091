"""Hedge without a horizon."""

import math

from arena_agents.core.agent import Agent
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import add, log, softmax
from arena_agents.core.seat import ADMIT, BOUND, LEARN, Seat, enter


@kernel
def anytime_hedge(call: int, seat: Seat, own: Struct) -> None:
    scores, log_n = seat.state, log(float(seat.n))
    if call == BOUND:
        seat.bound = math.sqrt(seat.round * log_n)
        return
    eta = 2 * math.sqrt(log_n / (seat.round + 1))
    if call == LEARN:
        add(scores, -1.0, seat.signal)
    elif call == ADMIT:
        enter(scores, seat.newcomer, log_n / eta)
    softmax(seat.strategy, eta, scores)


class AnytimeHedge(Agent):
    """Hedge with a falling rate, applied afresh to all past losses.

    Rule: p = softmax(-eta_t L) with eta_t = 2 sqrt(ln n / t).
    Default: no parameter.
    Bound: sqrt(t ln n).
    """

    kernel = anytime_hedge
