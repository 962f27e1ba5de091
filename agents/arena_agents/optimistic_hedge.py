"""Optimistic Hedge (Rakhlin and Sridharan, 2013, Online learning with predictable sequences)."""

import math

from arena.agent.seat import PerAction
from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.vectors import largest, smallest
from arena_agents.adoption import CALM_RATE, OPTIMISM, forget_unplayed
from arena_agents.starts import Prior
from arena_agents.tuning import Tunable, enter, log_count


class OptimisticHedge(Prior, Tunable):
    """Hedge that counts the last losses twice. In self-play at eta = 1/2 the gap falls as 1/T.

    Rule: p = softmax(-eta (L + l_t)).
    Default: eta = sqrt(2 ln n / (T + V)), which is safe against anyone.
    Bound: ln n / eta_t + sum eta_t span(l_t - l_{t-1})^2 / 8.
    """

    scores: PerAction  # -(L + the last losses)
    last: PerAction
    surprise: float  # the sum of eta_t span(l_t - l_{t-1})^2

    _abreast = True

    def default_eta(self, setting: Setting) -> float:
        return math.sqrt(2 * log_count(setting) / self.tuned_for(setting))

    def begin(self) -> None:
        super().begin()
        self.begin_scores(self.scores)

    def update(self, loss: Floats, p: Floats) -> None:
        scores = self.scores
        last = self.last
        change = p  # which `strategy` is about to overwrite
        for i in range(self.n):
            change[i] = loss[i] - last[i]
            scores[i] -= loss[i] + change[i]
            last[i] = loss[i]
        span = largest(change) - smallest(change)
        square = span * span
        self.surprise += self.rate() * square
        self.variance += max(square / 4 - 1, 0.0)
        self.next_step()

    def strategy(self, p: Floats) -> None:
        self.posterior(p, self.rate(), self.scores)

    def bound(self) -> float:
        return self.rarity() / self.rate() + self.surprise / 8

    def adopt(self, p: Floats) -> None:
        self.calm_down(OPTIMISM * self.eta / CALM_RATE)
        forget_unplayed(self.last, p)
        self.adopt_scores(self.scores, self.rate(), p)

    def admit(self, action: int) -> None:
        enter(self.scores, action, math.log(self.n) / self.rate())
