"""EXP3 with implicit exploration."""

from arena_agents.core.agent import Setting
from arena_agents.exp3 import EXP3, Exploration


class EXP3IX(EXP3):
    """EXP3 with biased estimates of low variance, so that single runs stay near the mean.

    Rule: p = softmax(-eta Lh), where the drawn action's Lh grows by l / (p + eta / 2).
    Default: eta = sqrt(2 ln n / (n (T + V))).
    Bound: ln n / eta + eta n t + U, in expectation (pseudo-regret).
    """

    name = "exp3-ix"

    def prepare(self, setting: Setting) -> Exploration:
        exploration = super().prepare(setting)
        exploration.gamma = exploration.eta / 2
        return exploration
