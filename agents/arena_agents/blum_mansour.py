"""The reduction from swap regret to regret (Blum and Mansour, 2007, From external to internal regret)."""

import math
from typing import Any

from arena.agent.rule import PerPair
from arena.agent.setting import Setting
from arena.core.checks import within_limit
from arena.core.compiled import Floats, Matrix, helper
from arena.core.compiled.vectors import add, fill, scale, total
from arena_agents.adoption import CALM_RATE
from arena_agents.starts import Prior
from arena_agents.tuning import Tunable, enter, log_count

LEAST_MOVE = 1e-260  # as small as `softmax` goes: a prior must leave the chain positive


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


class BlumMansour(Prior, Tunable):
    """A copy of Hedge for each action, which together have no swap regret. A round costs O(n^3).

    Rule: play the stationary distribution p of the copies' strategies, and charge copy i the losses p_i l.
    Default: eta = sqrt(8 n ln n / T).
    Bound: n ln n / eta + eta t / 8 + eta S / 2, on swap regret too.
    """

    scores: PerPair  # a row for each copy of Hedge
    chain: PerPair
    later_caution: float  # from `adopt` on, a default step falls with V as Hedge's does

    def default_eta(self, setting: Setting) -> float:
        return math.sqrt(8 * setting.actions * log_count(setting) / self.tuned_for(setting))

    def prepare(self, setting: Setting) -> dict[str, Any]:
        within_limit("actions", setting.actions, 2000)
        state = super().prepare(setting)
        return state | {"later_caution": self.pacing(setting, cautious=True)["caution"]} if self.eta is None else state

    def is_cautious(self) -> bool:
        return False

    def begin(self) -> None:
        super().begin()
        for i in range(self.n):
            self.begin_scores(self.scores[i])

    def update(self, loss: Floats, p: Floats) -> None:
        self.slow_down(self.rate(), loss, p)
        for i in range(self.n):
            add(self.scores[i, : self.n], -p[i], loss)

    def strategy(self, p: Floats) -> None:
        n = self.n
        for i in range(n):
            self.posterior(self.chain[i, :n], self.rate(), self.scores[i, :n])
            if self.start_is_chosen:
                for j in range(n):
                    self.chain[i, j] = max(self.chain[i, j], LEAST_MOVE)
        stationary(p, self.chain)
        if self.start_has_zeros:
            for i in range(n):
                p[i] = p[i] if self.opening[i] > 0 else 0.0

    def bound(self) -> float:
        return self.n * self.rarity() / self.rate() + self.eta * self.paced_rounds() / 8 + self.overshoot

    def adopt(self, p: Floats) -> None:
        """If every copy plays p, then p is stationary."""
        self.caution = self.later_caution
        self.calm_down(self.eta / CALM_RATE)
        for i in range(self.n):
            self.adopt_scores(self.scores[i, : self.n], self.rate(), p)

    def admit(self, action: int) -> None:
        for i in range(self.n):
            enter(self.scores[i, : self.n], action, math.log(self.n) / self.rate())
        fill(self.scores[action], 0.0)
