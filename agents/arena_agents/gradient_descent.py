"""Online projected gradient descent."""

import math

from arena_agents.core.agent import Agent
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import add, fill, normalise_positive, project
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat


@kernel
def gradient_descent(call: int, seat: Seat, own: Struct) -> None:
    strategy = seat.strategy
    if call == BOUND:
        seat.bound = math.sqrt(seat.n * seat.round)
    elif call == START:
        fill(strategy, 1 / seat.n)
    elif call == LEARN:
        add(strategy, -2 / math.sqrt(seat.n * seat.round), seat.signal)
        project(strategy)
    elif call == ADMIT:
        strategy[seat.newcomer] = 0.0
        normalise_positive(strategy)


class GradientDescent(Agent):
    """Steps against the losses, then back to the nearest distribution.

    Rule: p <- proj(p - eta_t l) with eta_t = 2 / sqrt(n t).
    Default: no parameter.
    Bound: sqrt(n t).
    """

    kernel = gradient_descent
