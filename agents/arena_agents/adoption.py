"""What the rules share that carry on from a strategy which they are handed, in `adopt`.

A young learner takes large steps, which would throw a settled crowd into days as wild as its first. So one that adopts
takes at most a calm step. Each limit is a ceiling, so adopting again changes nothing, and real experience is kept.
"""

import math

from arena.agent.rule import Rule
from arena.core.compiled import Floats, exact
from arena.core.compiled.vectors import log

LEAST_SHARE = 1e-4  # a weight that is multiplied could never grow from 0
MOST_ADDED = 0.01  # by that floor, over all actions
CALM_RATE = 0.1  # of exponential weights. On roads whose time is a fourth power of the flow, they swing above 1/8
CALM_STEP = 0.02  # of the rules that add to a share, and so move a small one as far as a large one
OPTIMISM = 3  # a rule that counts the last losses twice swings at a step that many times smaller
LEAST_AGE = 100  # rounds
MOST_SKIPPED = 10_000  # rounds


@exact
def floored(share: float, actions: int) -> float:
    return max(share, min(LEAST_SHARE, MOST_ADDED / actions))


@exact
def floored_total(p: Floats) -> float:
    mass = 0.0
    for i in range(len(p)):
        mass += floored(p[i], len(p))
    return mass


@exact
def write_scores(scores: Floats, rate: float, p: Floats) -> None:
    """The scores for which exp(rate * scores) is p, with the floor under it, and sums to 1."""
    mass = floored_total(p)
    for i in range(len(p)):
        scores[i] = log(floored(p[i], len(p)) / mass) / rate


@exact
def forget_unplayed(last: Floats, p: Floats) -> None:
    """For an optimistic rule: an action with no share may have been closed, and its last loss foretells nothing."""
    for i in range(len(p)):
        last[i] = last[i] if p[i] > 0 else 0.0


class Ageing(Rule):
    """A rule whose step falls with the rounds, and which can skip the first of them."""

    skipped_rounds: int

    def step_age(self) -> int:
        return self.t + self.skipped_rounds

    def skip_to(self, age: float) -> None:
        self.skipped_rounds = max(self.skipped_rounds, math.ceil(min(age, MOST_SKIPPED)) - self.t)
