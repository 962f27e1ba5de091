"""Tsallis-INF."""

import math

from arena_agents.core.agent import Agent
from arena_agents.core.estimates import Estimator, charge_estimates, forget_estimates
from arena_agents.core.native import kernel
from arena_agents.core.numerics import inverse, largest, scale
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter


class Normaliser(Estimator):
    distance: float  # (min Lh - z) / sqrt t, which lies between 1 and sqrt n and moves little in a round


@kernel
def tsallis_inf(call: int, seat: Seat, own: Normaliser) -> None:
    scores, strategy = seat.state, seat.strategy
    if call == BOUND:
        seat.bound = 4 * math.sqrt(seat.n * (seat.round + own.variance)) + 1 + own.overshoot
        return
    if call == START:
        own.distance = 1.0
        forget_estimates(own)
    elif call == LEARN:
        charge_estimates(seat, own, 1 / math.sqrt(seat.round + own.variance), 0.0)
    elif call == ADMIT:
        enter(scores, seat.newcomer, 0.0)
    top, eta, distance = largest(scores), 1 / math.sqrt(seat.round + 1 + own.variance), own.distance
    mass = 0.0
    for _ in range(50):  # Newton's method on mass^(-1/2), which is nearly linear in the distance
        mass, slope = 0.0, 0.0
        for i in range(seat.n):
            root = 1 / (eta * (top - scores[i]) + distance)
            strategy[i] = root * root
            mass += root * root
            slope += root * root * root
        if abs(mass - 1) < 1e-10:
            break
        distance += mass * (math.sqrt(mass) - 1) / slope
        distance = distance if distance > 1 else 1.0
    own.distance = distance
    scale(strategy, inverse(mass))


class TsallisINF(Agent):
    """A bandit learner that needs no horizon, and does better still when losses are merely random.

    Rule: p_i = (t + V) / (Lh_i - z)^2 with z such that p sums to 1, and Lh as in EXP3.
    Default: no parameter.
    Bound: 4 sqrt(n (t + V)) + 1 + U, in expectation (pseudo-regret).
    """

    name = "tsallis-inf"
    kernel = tsallis_inf
    feedback = "bandit"
    draws = True
    bound_is_expected = True
