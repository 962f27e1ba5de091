"""Learning agents for repeated games, one file an algorithm."""

import sys

from arena.agent.base import Agent
from arena.agent.learner import Learner
from arena.agent.policy import Policy
from arena.agent.registry import REGISTRY, load_plugin, make_agent, register, register_agents
from arena.agent.rule import PerPair, Rule
from arena.agent.seat import PerAction
from arena.agent.setting import Feedback, Setting
from arena.core.compiled import Floats, IntMatrix, Ints, Matrix, ReadOnly
from arena.core.errors import InputError
from arena_agents.ada_hedge import AdaHedge
from arena_agents.aliases import ALIASES
from arena_agents.anytime_hedge import AnytimeHedge
from arena_agents.best_response import BestResponse
from arena_agents.blum_mansour import BlumMansour
from arena_agents.conditional_regret_matching import ConditionalRegretMatching
from arena_agents.discounted_regret_matching import DiscountedRegretMatching
from arena_agents.exp3 import EXP3
from arena_agents.exp3_ix import EXP3IX
from arena_agents.fixed import Fixed
from arena_agents.fixed_share import FixedShare
from arena_agents.follow_the_leader import FollowTheLeader
from arena_agents.gradient_descent import GradientDescent
from arena_agents.hedge import Hedge
from arena_agents.logit import Logit
from arena_agents.minmax import MinMax
from arena_agents.mwu import MWU
from arena_agents.optimistic_gradient_descent import OptimisticGradientDescent
from arena_agents.optimistic_hedge import OptimisticHedge
from arena_agents.path_hedge import PathHedge
from arena_agents.pattern_hedge import PatternHedge
from arena_agents.perturbed_leader import PerturbedLeader
from arena_agents.predictive_regret_matching import PredictiveRegretMatchingPlus
from arena_agents.randomized_weighted_majority import RandomizedWeightedMajority
from arena_agents.regret_matching import RegretMatching
from arena_agents.regret_matching_plus import RegretMatchingPlus
from arena_agents.roshambo import RoShamBo
from arena_agents.tsallis_inf import TsallisINF
from arena_agents.weighted_majority import WeightedMajority

__all__ = [
    "EXP3",
    "EXP3IX",
    "MWU",
    "REGISTRY",
    "AdaHedge",
    "Agent",
    "AnytimeHedge",
    "BestResponse",
    "BlumMansour",
    "ConditionalRegretMatching",
    "DiscountedRegretMatching",
    "Feedback",
    "Fixed",
    "FixedShare",
    "Floats",
    "FollowTheLeader",
    "GradientDescent",
    "Hedge",
    "InputError",
    "IntMatrix",
    "Ints",
    "Learner",
    "Logit",
    "Matrix",
    "MinMax",
    "OptimisticGradientDescent",
    "OptimisticHedge",
    "PathHedge",
    "PatternHedge",
    "PerAction",
    "PerPair",
    "PerturbedLeader",
    "Policy",
    "PredictiveRegretMatchingPlus",
    "RandomizedWeightedMajority",
    "ReadOnly",
    "RegretMatching",
    "RegretMatchingPlus",
    "RoShamBo",
    "Rule",
    "Setting",
    "TsallisINF",
    "WeightedMajority",
    "load_plugin",
    "make_agent",
    "register",
]

register_agents(sys.modules[__name__])  # as a plugin's are
REGISTRY.aliases |= {alias: name for name, aliases in ALIASES.items() for alias in aliases}
