"""The class that every agent derives from."""

import difflib
import inspect
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from arena.agent.adapter import SeatCallback, adapt
from arena.agent.hooks import never_called, require_signature, uncalled_methods
from arena.agent.learner import Learner
from arena.agent.seat import Seat
from arena.agent.setting import FEEDBACK, Feedback, Setting
from arena.core.checks import choice
from arena.core.compiled import Floats, Singles
from arena.core.compiled.faults import Fault
from arena.core.errors import InputError
from arena.core.registry import hyphenated
from arena.core.text import require_arguments, spell

HOOKS = ("start", "act", "learn")
MISTAKEN = {"update": "learn", "observe": "learn", "strategy": "act", "reset": "start", "begin": "start"}
FOR_RULES = ("bound", "admit", "foresee", "prepare")


class Agent:
    """An agent's parameters. Each seat of each match gets a fresh copy, so the object itself never changes.

    To write one in any Python, define `act`, and `start` and `learn` if you need them. A `Rule` runs compiled.
    """

    name: ClassVar[str] = ""  # in text forms; by default the class's name, hyphenated
    feedback: ClassVar[str] = "full"  # the least that it needs
    space: str = "listed"  # "listed" actions, the "links" of a graph, or "any"
    gives_lengths: ClassVar[bool] = True  # on a graph it takes the shortest path under its weights, not a walk by them
    opaque: ClassVar[bool] = False  # it has no strategy apart from its draw
    draws: ClassVar[bool] = False  # it learns from a drawn action, so one is drawn for it in mixed mode too
    bound_is_expected: ClassVar[bool] = False  # its bound is on the mean over runs, not on each run
    observation: Singles  # kept up to date where `rounds_observed` is positive
    _given: tuple[tuple[Any, ...], dict[str, Any]]
    _checked: ClassVar[type | None] = None

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = hyphenated(cls.__name__)
        if "kernel" in vars(cls):
            raise InputError(f"{cls.__name__}.kernel would never be called; write the agent as an arena_agents.Rule")

    def __new__(cls, *positional: Any, **named: Any) -> Self:
        """A hand-written constructor may keep its arguments under any name, so they are noted here."""
        if positional or named:
            require_arguments(cls.name, cls, named, positional)
        agent = super().__new__(cls)
        vars(agent)["_given"] = positional, named
        if cls._checked is not cls:
            cls._check_class()
            cls._checked = cls
        return agent

    @classmethod
    def _check_class(cls) -> None:
        choice(f"feedback for {cls.__name__}", cls.feedback, FEEDBACK)
        missing = [hook for hook in HOOKS if getattr(cls, hook) is getattr(Agent, hook)]
        for name in uncalled_methods(cls, dir(Agent)):
            if name in FOR_RULES:
                raise InputError(f"{cls.__name__}.{name} would never be called; only a Rule has that method")
            if name in MISTAKEN or difflib.get_close_matches(name, missing, cutoff=0.75):
                raise never_called(cls, name, HOOKS, MISTAKEN)
        require_signature(cls, Agent, "adopt")

    def start(self, setting: Setting) -> None:
        """A match begins."""

    def act(self) -> ArrayLike:
        """Return the next action's index, or a distribution over the actions."""
        raise InputError(f"{type(self).__name__} must define act()")

    def learn(self, feedback: Feedback) -> None:
        """A round has been played."""

    def adopt(self, p: Floats) -> None:
        """Carry on from this distribution: a match's `start`, or its own with the closed routes left out.

        `act` is called next.
        """

    def preview(self) -> str | None:
        """What it wants to see before it plays: "losses" against the others' strategies, or experts' "opinions"."""
        return None

    def rounds_observed(self) -> int:
        """How many recent rounds `observation` shows."""
        return 0

    def learns(self) -> bool:
        """False if its strategy never changes, so that it need not be called after a round."""
        return True

    def is_bandit(self) -> bool:
        """Whether it learns from its own loss alone, under any feedback. That loss must then tell nothing of others."""
        return self.feedback == "bandit" and not self.rounds_observed()

    def admits_actions(self) -> bool:
        """Whether it can play a set of actions that grows."""
        return False

    def adopts_strategies(self) -> bool:
        """Whether it can carry on from a strategy that it is handed."""
        return type(self).adopt is not Agent.adopt

    def is_trusted(self) -> bool:
        """Whether it is compiled and built in, so that it cannot hang or crash its process."""
        return False

    def take_seats(self, setting: Setting, seats: Seat, rows: Sequence[int]) -> list[SeatCallback]:
        """Put it in some rows of a seat table. Returns the callbacks through which it runs in Python, if it does."""
        if self.preview() or self.admits_actions():
            raise InputError(f"{self} has act and learn, and only a Rule can look ahead or admit actions")
        return adapt(self, setting, seats, rows)

    def blame(self, fault: Fault, when: str) -> BaseException:
        """What to raise for an exception in its code."""
        fault.error.add_note(f"{self} raised this {when}")
        return fault.error

    def learner(
        self,
        actions: int,
        rounds: int | None = None,
        *,
        loss_range: tuple[float, float] = (0.0, 1.0),
        seed: int | None = None,
    ) -> Learner:
        """This agent on its own, for your own loop. If `loss_range` ends at infinity, losses are not scaled."""
        return Learner(self, actions, rounds, loss_range, seed)

    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments that differ from their defaults."""
        positional, named = self._given
        if not positional and not named:
            return {}
        signature = inspect.signature(type(self).__init__)
        given: dict[str, Any] = {}
        for key, value in list(signature.bind(self, *positional, **named).arguments.items())[1:]:
            given |= value if signature.parameters[key].kind is inspect.Parameter.VAR_KEYWORD else {key: value}
        defaults = {key: repr(parameter.default) for key, parameter in signature.parameters.items()}
        return {key: as_lists(value) for key, value in given.items() if repr(value) != defaults.get(key)}

    def __str__(self) -> str:
        return spell(type(self).name, self.arguments())

    def __repr__(self) -> str:
        return f"<Agent {self}>"


def as_lists(value: Any) -> Any:
    if isinstance(value, list | tuple | range):
        return [as_lists(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value
