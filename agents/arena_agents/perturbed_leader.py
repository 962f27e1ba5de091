"""Follow the perturbed leader (Kalai and Vempala, 2005, Efficient algorithms for online decision problems)."""

import math

from arena.agent.seat import play_cheapest
from arena.agent.setting import Setting
from arena.core.compiled import Floats
from arena.core.compiled.draws import derive, uniform
from arena.core.compiled.vectors import add, log
from arena_agents.adoption import CALM_RATE
from arena_agents.leaders import Leading
from arena_agents.tuning import Tunable, large_squares, log_count


class PerturbedLeader(Leading, Tunable):
    """Follows the leader after fresh noise. On a graph it needs one shortest path a round, cycles or not.

    Rule: argmin (L - Z / eta) with Z ~ Exp(1); on a graph, the shortest path under L + Z / eta.
    Default: eta = sqrt((1 + ln n) / T); on a graph, sqrt(nodes (1 + ln links) / T).
    Bound: (1 + ln n) / eta + eta (t + S), in expectation, on listed actions.
    """

    squares: float  # S, with each round's term scaled by its share of the first step

    opaque = True
    bound_is_expected = True

    def default_eta(self, setting: Setting) -> float:
        # A path's loss is at most 1, so a link's is far less, and the noise on it must be too.
        shrink = setting.graph.nodes if setting.graph else 1
        return math.sqrt(shrink * (1 + log_count(setting)) / self.tuned_for(setting))

    def is_cautious(self) -> bool:
        return False

    def update(self, loss: Floats, p: Floats) -> None:
        if self.seat.large_losses and not self.seat.space:
            self.squares += self.slowing() * large_squares(loss, p)
        self.next_step()
        add(self.scores, -1.0, loss)

    def strategy(self, p: Floats) -> None:
        scores = self.scores
        key = derive(self.seat.key, self.t)
        noise = (-1 if self.seat.space else 1) / self.rate()  # on a graph, lengths must not be negative
        for i in range(self.n):
            p[i] = noise * log(uniform(key, i)) - scores[i]
        play_cheapest(self.seat)

    def bound(self) -> float:
        if self.seat.space:
            return math.nan
        return (1 + math.log(self.n)) / self.rate() + self.eta * (self.paced_rounds() + self.squares)

    def lag(self, action: int, odds: float) -> float:
        """Exact for two actions, of which one that is d behind leads with chance exp(-eta d) / 2."""
        return -log(2 * odds / (1 + odds)) / self.rate()

    def adopt(self, p: Floats) -> None:
        self.calm_down(self.eta / CALM_RATE)
        super().adopt(p)
