"""Predictive RM+."""

import math

from arena_agents.core.agent import Agent
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import dot, normalise_positive
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat


class Surprise(Struct):
    squares: float


@kernel
def predictive_regret_matching(call: int, seat: Seat, own: Surprise) -> None:
    regrets, previous, strategy = seat.state, seat.spare, seat.strategy
    if call == BOUND:
        seat.bound = math.sqrt(2 * own.squares)
        return
    if call == START:
        own.squares = 0.0
    elif call == LEARN:
        loss, squares = seat.signal, 0.0
        expected = dot(strategy, loss)
        for i in range(seat.n):
            regret = expected - loss[i]
            regrets[i] = regrets[i] + regret if regrets[i] + regret > 0 else 0.0
            squares += (regret - previous[i]) ** 2
            previous[i] = regret
        own.squares += squares
    elif call == ADMIT:
        regrets[seat.newcomer] = previous[seat.newcomer] = 0.0
    for i in range(seat.n):
        strategy[i] = regrets[i] + previous[i]
    normalise_positive(strategy)


class PredictiveRegretMatchingPlus(Agent):
    """RM+ that expects the last regrets to come again.

    Rule: Q <- [Q + r]+, and p is proportional to [Q + r]+.
    Default: no parameter.
    Bound: sqrt(2 sum |r_t - r_{t-1}|^2).
    """

    name = "predictive-rm+"
    kernel = predictive_regret_matching
