"""EXP3 with implicit exploration."""

from arena_agents.core.agent import Setting
from arena_agents.exp3 import EXP3, Estimator


class EXP3IX(EXP3):
    """EXP3 with biased estimates of low variance, so that single runs stay near the mean.

    Rule: p = softmax(-eta Lh), where the drawn action's Lh grows by l / (p + eta / 2).
    Default: eta = sqrt(2 ln n / (n T)).
    Bound: ln n / eta + eta n t, in expectation (pseudo-regret).
    """

    name = "exp3-ix"

    def prepare(self, setting: Setting) -> Estimator:
        estimator = super().prepare(setting)
        estimator.gamma = estimator.eta / 2
        return estimator
