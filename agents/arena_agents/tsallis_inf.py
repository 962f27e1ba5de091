"""Tsallis-INF (Zimmert and Seldin, 2021, An optimal algorithm for stochastic and adversarial bandits)."""

import math

from arena.core.compiled import Floats
from arena.core.compiled.vectors import inverse, largest, scale, smallest
from arena_agents.adoption import floored
from arena_agents.estimates import Estimating
from arena_agents.starts import Starting
from arena_agents.tuning import enter

CALM_AGE = 1000  # the least t + V after `adopt`


class TsallisINF(Estimating, Starting):
    """A bandit learner that needs no horizon, and does better still when losses are merely random.

    Rule: p_i = (t + V) / (Lh_i - z)^2 with z such that p sums to 1, and Lh as in EXP3.
    Default: no parameter.
    Bound: 4 sqrt(n (t + V)) + 1 + U, in expectation (pseudo-regret).
    """

    distance: float  # (min Lh - z) / sqrt t, which lies between 1 and sqrt n and moves little in a round
    head_start: float  # the spread of the first estimates

    name = "tsallis-inf"

    def begin(self) -> None:
        """A chosen start is played because Lh begins at 1 / sqrt p."""
        super().begin()
        self.distance = 1.0
        if self.start_is_chosen:
            scores = self.scores
            for i in range(self.n):
                scores[i] = -1 / math.sqrt(self.opening[i]) if self.opening[i] > 0 else -math.inf
            self.distance = -largest(scores)
            self.head_start = math.nan if self.start_has_zeros else largest(scores) - smallest(scores)

    def update(self, loss: Floats, p: Floats) -> None:
        self.charge(loss[self.action], p, 1 / math.sqrt(self.t + self.variance), 0.0)

    def strategy(self, p: Floats) -> None:
        """Finds z by Newton's method on mass^(-1/2), which is nearly linear in the distance."""
        scores = self.scores
        top = largest(scores)
        eta = 1 / math.sqrt(self.t + 1 + self.variance)
        distance = self.distance
        mass = 0.0
        for _ in range(50):
            mass = slope = 0.0
            for i in range(self.n):
                root = 1 / (eta * (top - scores[i]) + distance)
                p[i] = root * root
                mass += root * root
                slope += root * root * root
            if abs(mass - 1) < 1e-10:
                break
            distance += mass * (math.sqrt(mass) - 1) / slope
            distance = distance if distance > 1 else 1.0
        self.distance = distance
        scale(p, inverse(mass))

    def bound(self) -> float:
        return 4 * math.sqrt(self.n * (self.t + self.variance)) + 1 + self.overshoot + self.head_start

    def adopt(self, p: Floats) -> None:
        """Its floor is 1 / age, the share of an action that has lost every round. Small shares grow slowly."""
        self.variance = max(self.variance, CALM_AGE - self.t)
        age = self.t + 1 + self.variance
        for i in range(self.n):
            self.scores[i] = -math.sqrt(age / max(floored(p[i], self.n), 1 / age))
        self.distance = -largest(self.scores) / math.sqrt(age)

    def admit(self, action: int) -> None:
        enter(self.scores, action, 0.0)
