"""Blum and Mansour's reduction from swap regret to regret."""

import math

import numpy as np

from arena_agents.core.agent import Setting
from arena_agents.core.errors import within_limit
from arena_agents.core.native import Floats, Matrix, Struct, helper, kernel
from arena_agents.core.numerics import add, fill, scale, softmax, total
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter, overshoot
from arena_agents.hedge import Tunable, log_count


class Copies(Struct):
    eta: float
    overshoot: float
    scores: Matrix  # a row for each copy of Hedge
    chain: Matrix


@helper
def stationary(out: Floats, chain: Matrix) -> None:
    """The stationary distribution of a positive chain, which it overwrites.

    This is Grassmann, Taksar and Heyman's elimination: it never subtracts, so tiny probabilities stay accurate.
    """
    for k in range(len(out) - 1, 0, -1):
        leaving = total(chain[k, :k])
        for i in range(k):
            chain[i, k] /= leaving
            add(chain[i, :k], chain[i, k], chain[k, :k])
    out[0] = 1.0
    for k in range(1, len(out)):
        out[k] = 0.0
        for i in range(k):
            out[k] += out[i] * chain[i, k]
        scale(out[: k + 1], 1 / (1 + out[k]))


@kernel
def blum_mansour(call: int, seat: Seat, own: Copies) -> None:
    n, scores = seat.n, own.scores
    if call == BOUND:
        seat.bound = n * math.log(n) / own.eta + own.eta * (seat.round / 8 + own.overshoot / 2)
        return
    if call == START:
        own.overshoot = 0.0
    elif call == LEARN:
        own.overshoot += overshoot(seat)
    for i in range(n):
        if call == START or (call == ADMIT and i == seat.newcomer):
            fill(scores[i], 0.0)
        elif call == LEARN:
            add(scores[i, :n], -seat.strategy[i], seat.signal)
        elif call == ADMIT:
            enter(scores[i, :n], seat.newcomer, math.log(n) / own.eta)
        softmax(own.chain[i, :n], own.eta, scores[i, :n])
    stationary(seat.strategy, own.chain)


class BlumMansour(Tunable):
    """A copy of Hedge for each action, which together have no swap regret. A round costs O(n^3).

    Rule: play the stationary distribution p of the copies' strategies, and charge copy i the losses p_i l.
    Default: eta = sqrt(8 n ln n / T).
    Bound: n ln n / eta + eta t / 8 + eta S / 2, on swap regret too.
    """

    kernel = blum_mansour

    def prepare(self, setting: Setting) -> Struct:
        n = setting.actions
        within_limit("actions", n, 2000)
        eta = self.eta or math.sqrt(8 * n * log_count(setting) / setting.horizon)
        return Copies(eta=eta, scores=np.zeros((n, n)), chain=np.zeros((n, n)))
