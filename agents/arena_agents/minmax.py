"""The agent that already knows the answer (von Neumann, 1928, Zur Theorie der Gesellschaftsspiele)."""

from typing import Any

from arena.agent.setting import Setting
from arena.core.errors import InputError
from arena_agents.scripted import Scripted


class MinMax(Scripted):
    """Plays the solved equilibrium of a matrix game.

    Rule: the same minmax strategy every round.
    Default: no parameter.
    Bound: none; it secures the game's value but exploits nobody.
    """

    name = "minmax"

    def learns(self) -> bool:
        return False

    def prepare(self, setting: Setting) -> dict[str, Any]:
        if setting.equilibrium is None:
            raise InputError("it plays matrix games only")
        return {"mix": setting.equilibrium(), "cycle": []}
