"""The agent that already knows the answer."""

from arena_agents.core.agent import Agent, Setting
from arena_agents.core.errors import InputError
from arena_agents.core.native import Struct
from arena_agents.fixed import Plan, fixed


class MinMax(Agent):
    """Plays the solved equilibrium of a matrix game.

    Rule: the same minmax strategy every round.
    Default: no parameter.
    Bound: none; it secures the game's value but exploits nobody.
    """

    name = "minmax"
    kernel = fixed
    feedback = "bandit"

    def learns(self) -> bool:
        return False

    def prepare(self, setting: Setting) -> Struct:
        if setting.equilibrium is None:
            raise InputError("it plays matrix games only")
        return Plan(strategy=setting.equilibrium())
