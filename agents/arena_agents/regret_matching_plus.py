"""RM+: regret matching that forgets negative regret."""

from arena_agents.core.agent import Agent, Setting
from arena_agents.core.native import Struct
from arena_agents.regret_matching import Matching, regret_matching


class RegretMatchingPlus(Agent):
    """Regret matching that forgets negative regret.

    Rule: Q <- [Q + r]+, and p is proportional to Q.
    Default: no parameter.
    Bound: sqrt(sum |r|^2), which is at most sqrt(n t) for losses in [0, 1].
    """

    name = "rm+"
    kernel = regret_matching

    def prepare(self, setting: Setting) -> Struct:
        return Matching(floor=0.0)
