"""EXP3 with implicit exploration (Neu, 2015, Explore no more)."""

from arena_agents.exp3 import EXP3


class EXP3IX(EXP3):
    """EXP3 with biased estimates of low variance, so that single runs stay near the mean.

    Rule: p = softmax(-eta Lh), where the drawn action's Lh grows by l / (p + eta / 2).
    Default: eta = sqrt(2 ln n / (n (T + V))).
    Bound: ln n / eta + eta n t + U, in expectation (pseudo-regret).
    """

    name = "exp3-ix"
    exploration = 0.5
