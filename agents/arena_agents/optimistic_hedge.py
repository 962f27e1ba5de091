"""Hedge that expects the last losses to come again."""

import math

from arena_agents.core.agent import Setting
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import largest, smallest, softmax
from arena_agents.core.pace import Pace, rate
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter
from arena_agents.hedge import Tunable, log_count


class Optimism(Pace):
    surprise: float  # the sum of eta_t span(l_t - l_{t-1})^2


@kernel
def optimistic_hedge(call: int, seat: Seat, own: Optimism) -> None:
    scores, previous = seat.state, seat.spare  # scores = -(L + the last losses)
    if call == BOUND:
        seat.bound = math.log(seat.n) / rate(own) + own.surprise / 8
        return
    if call == START:
        own.surprise = own.variance = 0.0
    elif call == LEARN:
        loss, change = seat.signal, seat.strategy
        for i in range(seat.n):
            change[i] = loss[i] - previous[i]
            scores[i] -= loss[i] + change[i]
            previous[i] = loss[i]
        square = (largest(change) - smallest(change)) ** 2
        own.surprise += rate(own) * square
        own.variance += max(square / 4 - 1, 0.0)
    elif call == ADMIT:
        enter(scores, seat.newcomer, math.log(seat.n) / rate(own))
        previous[seat.newcomer] = 0.0
    softmax(seat.strategy, rate(own), scores)


class OptimisticHedge(Tunable):
    """Hedge that counts the last losses twice. In self-play at eta = 1/2 the gap falls as 1/T.

    Rule: p = softmax(-eta (L + l_t)).
    Default: eta = sqrt(2 ln n / (T + V)), which is safe against anyone.
    Bound: ln n / eta_t + sum eta_t span(l_t - l_{t-1})^2 / 8.
    """

    kernel = optimistic_hedge

    def prepare(self, setting: Setting) -> Struct:
        if self.eta:
            return Optimism(eta=self.eta)
        return Optimism(eta=math.sqrt(2 * log_count(setting) / setting.horizon), caution=1 / setting.horizon)
