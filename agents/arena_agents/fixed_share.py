"""Fixed-Share, which tracks a best action that changes."""

import math
from dataclasses import dataclass

from arena_agents.core.agent import Setting
from arena_agents.core.errors import whole
from arena_agents.core.native import Struct, helper, kernel
from arena_agents.core.numerics import exp, fill, largest, log, normalise_positive, smallest, total
from arena_agents.core.pace import Pace, rate, slow_down
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, overshoot
from arena_agents.hedge import Tunable, log_count


class Sharing(Pace):
    share: float
    switches: int


@helper
def description_length(log_n: float, rounds: int, switches: int, share: float) -> float:
    """Minus the logarithm of the prior weight on an action sequence with at most that many switches."""
    switches = min(switches, rounds - 1)
    return (switches + 1) * log_n - switches * math.log(share) - (rounds - 1 - switches) * math.log1p(-share)


@kernel
def fixed_share(call: int, seat: Seat, own: Sharing) -> None:
    strategy = seat.strategy
    if call == BOUND:
        length = description_length(math.log(seat.n), seat.round, own.switches, own.share)
        seat.bound = length / rate(own) + own.eta * seat.round / 8 + own.overshoot
    elif call == START:
        own.variance = own.overshoot = 0.0
        fill(strategy, 1 / seat.n)
    elif call == LEARN:
        before = rate(own)
        slow_down(own, before, overshoot(seat))
        loss, eta = seat.signal, rate(own)
        if eta < before:
            for i in range(seat.n):
                strategy[i] = exp(eta / before * log(strategy[i]))
        least = smallest(loss)
        for i in range(seat.n):
            strategy[i] *= exp(eta * (least - loss[i]))
        kept, shared = (1 - own.share) / total(strategy), own.share / seat.n
        for i in range(seat.n):
            strategy[i] = kept * strategy[i] + shared
    elif call == ADMIT:
        strategy[seat.newcomer] = largest(strategy) / seat.n
        normalise_positive(strategy)


@dataclass(frozen=True)
class FixedShare(Tunable):
    """Hedge that keeps some weight on every action, to compete with sequences of k `switches`.

    Rule: p <- (1 - a) norm(p exp(-eta l)) + a / n with a = min(1/2, k / (T - 1)). When eta falls, p is first raised
    to the ratio of the two rates.
    Default: k = 5 and eta = sqrt(8 B_T / (T + V)), where B_t = (k + 1) ln n - k ln a - (t - 1 - k) ln(1 - a).
    Bound: B_t / eta_t + eta_1 t / 8 + sum eta_t s_t / 2, on tracking regret too.
    """

    switches: int = 5
    kernel = fixed_share

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("switches", self.switches)

    def prepare(self, setting: Setting) -> Struct:
        share = min(0.5, self.switches / max(setting.horizon - 1, 1))
        length = description_length(log_count(setting), setting.horizon, self.switches, share)
        eta = self.eta or math.sqrt(8 * length / setting.horizon)
        return Sharing(eta=eta, caution=0 if self.eta else 1 / setting.horizon, share=share, switches=self.switches)
