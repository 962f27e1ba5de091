"""Fixed-Share (Herbster and Warmuth, 1998, Tracking the best expert)."""

import math
from typing import Annotated, Any

from arena.agent.seat import PerAction
from arena.agent.setting import Setting
from arena.core.checks import whole
from arena.core.compiled import Floats, helper
from arena.core.compiled.vectors import assign, exp, largest, log, normalise_positive, smallest, total
from arena_agents.adoption import CALM_RATE, floored
from arena_agents.starts import Prior
from arena_agents.tuning import Tunable, log_count


@helper
def description_length(log_n: float, rounds: int, switches: int, share: float) -> float:
    """Minus the logarithm of the prior weight on an action sequence with at most that many switches."""
    switches = min(switches, rounds - 1)
    return (switches + 1) * log_n - switches * math.log(share) - (rounds - 1 - switches) * math.log1p(-share)


class FixedShare(Prior, Tunable):
    """Hedge that keeps some weight on every action, to compete with sequences of k `switches`.

    Rule: p <- (1 - a) norm(p exp(-eta l)) + a / n with a = min(1/2, k / (T - 1)). When eta falls, p is first raised
    to the ratio of the two rates.
    Default: k = 5 and eta = sqrt(8 B_T / (T + V)), where B_t = (k + 1) ln n - k ln a - (t - 1 - k) ln(1 - a),
    with k at most t - 1.
    Bound: B_t / eta_t + eta_1 t / 8 + sum eta_t s_t / 2, on tracking regret too.
    """

    switches: Annotated[int, whole] = 5
    share: float  # a
    weights: PerAction

    def share_for(self, setting: Setting) -> float:
        return min(0.5, self.switches / max(setting.horizon - 1, 1))

    def default_eta(self, setting: Setting) -> float:
        length = description_length(log_count(setting), setting.horizon, self.switches, self.share_for(setting))
        return math.sqrt(8 * length / self.tuned_for(setting))

    def prepare(self, setting: Setting) -> dict[str, Any]:
        return super().prepare(setting) | {"share": self.share_for(setting)}

    def begin(self) -> None:
        super().begin()
        assign(self.weights, 1.0, self.opening)

    def update(self, loss: Floats, p: Floats) -> None:
        weights = self.weights
        before = self.rate()
        self.slow_down(before, loss, p)
        eta = self.rate()
        if eta < before:
            for i in range(self.n):
                weights[i] = exp(eta / before * log(weights[i]))
        least = smallest(loss)
        for i in range(self.n):
            weights[i] *= exp(eta * (least - loss[i]))
        kept = (1 - self.share) / total(weights)
        shared = self.share / self.n
        for i in range(self.n):
            weights[i] = kept * weights[i] + shared

    def strategy(self, p: Floats) -> None:
        assign(p, 1.0, self.weights)

    def bound(self) -> float:
        length = description_length(math.log(self.n), self.t, self.switches, self.share)
        length += self.rarity() - math.log(self.n)
        return length / self.rate() + self.eta * self.paced_rounds() / 8 + self.overshoot

    def adopt(self, p: Floats) -> None:
        self.calm_down(self.eta / CALM_RATE)
        for i in range(self.n):
            self.weights[i] = floored(p[i], self.n)
        normalise_positive(self.weights)

    def admit(self, action: int) -> None:
        self.weights[action] = largest(self.weights) / self.n
        normalise_positive(self.weights)
