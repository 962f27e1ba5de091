"""Hedge over experts that look for patterns (Freund and Schapire, 1997; Egnor, 2000, Iocaine Powder)."""

import math
from typing import Any

import numpy as np

from arena.agent.setting import Setting
from arena.core.compiled import Floats, Matrix
from arena.core.compiled.vectors import add, dot, fill, scale, softmax, total
from arena_agents.patterns import EXPERTS, PatternExperts

DISCOUNTS = (1.0, 0.99, 0.95, 0.8)
RATES = (3.0, 4.0, 6.0, 8.0)
HEDGES = len(RATES)
PURE_PRIOR = 0.001  # on the pure actions together, and again on uniform play


class PatternHedge(PatternExperts):
    """Exploits patterns in a matrix game's drawn actions, and is still a no-regret learner.

    Rule: longest matches and decayed context counts predict both players' next actions. Each prediction gives experts:
    its best response, and the responses to that. Four discounted Hedges mix the experts, and a plain Hedge mixes those
    four, uniform play and the pure actions.
    Default: the plain Hedge has eta = sqrt(8 ln(1000 n) / T), and a prior of 1/1000 on the pure actions.
    Bound: ln(1000 n) / eta + eta t / 8.
    """

    eta: float
    scores: Matrix  # Hedge, expert
    weights: Floats
    mixes: Matrix  # each Hedge's strategy
    master: Floats  # log-weights of the Hedges, uniform play and the pure actions
    trust: Floats

    def prepare(self, setting: Setting) -> dict[str, Any]:
        n = setting.actions
        priors = np.repeat([(1 - 2 * PURE_PRIOR) / HEDGES, PURE_PRIOR, PURE_PRIOR / n], [HEDGES, 1, n])
        return super().prepare(setting) | {
            "eta": math.sqrt(8 * math.log(n / PURE_PRIOR) / setting.horizon),
            "scores": np.zeros((HEDGES, EXPERTS)),
            "weights": np.zeros(EXPERTS),
            "mixes": np.zeros((HEDGES, n)),
            "master": np.log(priors),
            "trust": np.zeros(len(priors)),
        }

    def update(self, loss: Floats, p: Floats) -> None:
        advice = self.advice
        gains = self.weights
        mean = total(loss) / self.n
        for expert in range(EXPERTS):
            gains[expert] = mean - loss[advice[expert]] if advice[expert] >= 0 else 0.0
        for hedge in range(HEDGES):
            scale(self.scores[hedge], DISCOUNTS[hedge])
            add(self.scores[hedge], 1.0, gains)
            self.master[hedge] -= self.eta * dot(self.mixes[hedge], loss)
        self.master[HEDGES] -= self.eta * mean
        add(self.master[HEDGES + 1 :], -self.eta, loss)
        self.remember(self.action, self.opponent_action)

    def strategy(self, p: Floats) -> None:
        self.consult()
        softmax(self.trust, 1.0, self.master)
        for i in range(self.n):
            p[i] = self.trust[HEDGES] / self.n + self.trust[HEDGES + 1 + i]
        for hedge in range(HEDGES):
            self.mix_advice(hedge)
            add(p, self.trust[hedge], self.mixes[hedge])

    def mix_advice(self, hedge: int) -> None:
        """One Hedge's strategy. An expert with no advice stands for uniform play."""
        advice = self.advice
        weights = self.weights
        mix = self.mixes[hedge]
        softmax(weights, RATES[hedge], self.scores[hedge])
        fill(mix, 0.0)
        undecided = 0.0
        for expert in range(EXPERTS):
            if advice[expert] >= 0:
                mix[advice[expert]] += weights[expert]
            else:
                undecided += weights[expert]
        for i in range(self.n):
            mix[i] += undecided / self.n

    def bound(self) -> float:
        return math.log(self.n / PURE_PRIOR) / self.eta + self.eta * self.t / 8
