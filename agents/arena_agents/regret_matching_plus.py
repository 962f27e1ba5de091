"""RM+ (Tammelin, 2014, Solving large imperfect information games using CFR+)."""

from arena_agents.regret_matching import RegretMatching


class RegretMatchingPlus(RegretMatching):
    """Regret matching that forgets negative regret.

    Rule: Q <- [Q + r]+, and p is proportional to Q.
    Default: no parameter.
    Bound: sqrt(sum |r|^2), which is at most sqrt(n t) for losses in [0, 1].
    """

    name = "rm+"
    floor = 0.0
