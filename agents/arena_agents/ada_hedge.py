"""AdaHedge (de Rooij, van Erven, Grunwald and Koolen, 2014, Follow the leader if you can, hedge if you must)."""

from arena.agent.seat import PerAction
from arena.core.compiled import Floats
from arena.core.compiled.lanes import where
from arena.core.compiled.vectors import dot, inverse, largest, log, smallest
from arena_agents.adoption import CALM_RATE
from arena_agents.starts import Prior
from arena_agents.tuning import enter

FASTEST = 1e100  # stands for the infinite rate while D = 0, at which softmax is uniform over the leaders


class AdaHedge(Prior):
    """Hedge that tunes its own rate; shifting or scaling the losses does not change its play.

    Rule: p = softmax(-eta L) with eta = ln n / D, where D sums each round's expected loss minus its mix loss.
    Default: no parameter.
    Bound: 2 D, which is at most sqrt(t ln n) + (4/3) ln n + 2 for losses in [0, 1].
    """

    scores: PerAction
    gaps: float  # D
    eta: float
    potential: float  # ln(sum exp(eta * scores)) / eta, whose fall in a round is the mix loss

    _abreast = True

    def begin(self) -> None:
        super().begin()
        self.begin_scores(self.scores)

    def next_rate(self) -> float:
        return where(self.gaps > 1 / FASTEST, log(float(self.n)) * inverse(self.gaps), FASTEST)

    def weigh(self, p: Floats) -> float:
        """Write the strategy at the present rate, and return the potential."""
        return log(self.posterior(p, self.eta, self.scores)) / self.eta + largest(self.scores)

    def update(self, loss: Floats, p: Floats) -> None:
        scores = self.scores
        least = smallest(loss)  # measured from the least, equal losses leave D at exactly 0
        expected = dot(p, loss, least)
        for i in range(self.n):
            scores[i] -= loss[i] - least
        gap = expected - (self.potential - self.weigh(p))
        self.gaps += where(gap > 0, gap, 0.0)

    def strategy(self, p: Floats) -> None:
        self.eta = self.next_rate()
        self.potential = self.weigh(p)

    def bound(self) -> float:
        if self.start_is_chosen:
            return (1 + self.rarity() * inverse(log(float(self.n)))) * self.gaps
        return 2 * self.gaps

    def adopt(self, p: Floats) -> None:
        self.gaps = max(self.gaps, log(float(self.n)) / CALM_RATE)
        self.eta = self.next_rate()
        self.adopt_scores(self.scores, self.eta, p)
        self.potential = 0.0  # since the weights sum to 1

    def admit(self, action: int) -> None:
        enter(self.scores, action, 0.0)
