"""Online projected gradient descent."""

import math

from arena_agents.core.agent import Agent
from arena_agents.core.native import Floats, Struct, helper, kernel
from arena_agents.core.numerics import add, fill, normalise_positive, project, total
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat


class Steepness(Struct):
    excess: float  # G - n t


@helper
def squared_spread(loss: Floats) -> float:
    """|l - mean l|^2, which is at most n / 4 for losses in [0, 1]."""
    mean = total(loss) / len(loss)
    squares = 0.0
    for i in range(len(loss)):
        squares += (loss[i] - mean) ** 2
    return squares


@kernel
def gradient_descent(call: int, seat: Seat, own: Steepness) -> None:
    strategy = seat.strategy
    if call == BOUND:
        seat.bound = math.sqrt(seat.n * seat.round + own.excess)
    elif call == START:
        own.excess = 0.0
        fill(strategy, 1 / seat.n)
    elif call == LEARN:
        if seat.clip > 1:
            own.excess += max(4 * squared_spread(seat.signal) - seat.n, 0.0)
        add(strategy, -2 / math.sqrt(seat.n * seat.round + own.excess), seat.signal)
        project(strategy)
    elif call == ADMIT:
        strategy[seat.newcomer] = 0.0
        normalise_positive(strategy)


class GradientDescent(Agent):
    """Steps against the losses, then back to the nearest distribution.

    Rule: p <- proj(p - eta_t l) with eta_t = 2 / sqrt(G), where G sums max(n, 4 |l - mean l|^2), and so is n t for
    losses in [0, 1].
    Default: no parameter.
    Bound: sqrt(G).
    """

    kernel = gradient_descent
