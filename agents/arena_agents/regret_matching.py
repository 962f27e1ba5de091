"""Regret matching."""

import math

from arena_agents.core.agent import Agent, Setting
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import assign, dot, normalise_positive
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat


class Matching(Struct):
    floor: float  # of the summed regrets
    squares: float


@kernel
def regret_matching(call: int, seat: Seat, own: Matching) -> None:
    regrets = seat.state
    if call == BOUND:
        seat.bound = math.sqrt(own.squares)
        return
    if call == START:
        own.squares = 0.0
    elif call == LEARN:
        loss, floor, squares = seat.signal, own.floor, 0.0
        expected = dot(seat.strategy, loss)
        for i in range(seat.n):
            regret = expected - loss[i]
            regrets[i] = regrets[i] + regret if regrets[i] + regret > floor else floor
            squares += regret * regret
        own.squares += squares
    elif call == ADMIT:
        regrets[seat.newcomer] = 0.0
    assign(seat.strategy, 1.0, regrets)
    normalise_positive(seat.strategy)


class RegretMatching(Agent):
    """Plays each action in proportion to the regret for not having played it.

    Rule: Q <- Q + r, and p is proportional to [Q]+.
    Default: no parameter.
    Bound: sqrt(sum |r|^2), which is at most sqrt(n t) for losses in [0, 1].
    """

    kernel = regret_matching

    def prepare(self, setting: Setting) -> Struct:
        return Matching(floor=-math.inf)
