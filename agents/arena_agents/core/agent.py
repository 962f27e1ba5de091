"""The class that every agent derives from."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from arena_agents.core.errors import InputError
from arena_agents.core.native import Floats, Ints, Kernel, Singles, Struct
from arena_agents.core.text import spell

if TYPE_CHECKING:
    from arena_agents.core.learner import Learner

FEEDBACK = ("bandit", "links", "full")  # each shows all that the one before it does


class PathGraph(NamedTuple):
    """The graph of a seat whose actions are its paths."""

    nodes: int
    tail: Ints
    head: Ints
    usable: Ints  # the links between source and target; if acyclic, each before those that can follow it
    acyclic: bool
    source: int
    target: int


@dataclass(frozen=True)
class Setting:
    """What an agent is told before round 1."""

    actions: int  # where the set grows, the most it can hold; on a graph, the links
    rounds: int | None
    labels: Sequence[str] = ()
    payoff: Floats | None = None  # in a matrix game: own actions by the opponent's
    equilibrium: Callable[[], Floats] | None = None
    graph: PathGraph | None = None
    feedback: str = "full"
    mode: str = "sampled"
    seed: int = 0  # the seat's own, for agents written in Python

    @property
    def horizon(self) -> int:
        if self.rounds is None:
            raise InputError("this agent tunes its step to the horizon: give rounds=, give a step, or use AdaHedge")
        return self.rounds


class Feedback(NamedTuple):
    """What an agent written in Python is shown after a round."""

    losses: Floats  # one an action, NaN where hidden; scaled to [0, 1], though in a crowd they can pass 1
    action: int  # -1 if none was drawn
    opponent_action: int  # -1 if there is none to see
    costs: Floats  # the same losses in the game's own units, such as travel time


class Agent:
    """An agent's parameters. Each seat of each match gets a fresh copy, so the object itself never changes.

    To write one in Python, define `act`, and `start` and `learn` if you need them. A compiled agent sets `kernel`
    and defines `prepare` instead.
    """

    name: ClassVar[str] = ""  # in text forms; by default the class's name, hyphenated
    kernel: ClassVar[Kernel | None] = None
    feedback: ClassVar[str] = "full"  # the least that it needs
    space: str = "listed"  # "listed" actions, the "links" of a graph, or "any"
    opaque: ClassVar[bool] = False  # it has no strategy apart from its draw
    draws: ClassVar[bool] = False  # it learns from a drawn action, so one is drawn for it in mixed mode too
    bound_is_expected: ClassVar[bool] = False  # its bound is on the mean over runs, not on each run
    observation: Singles  # kept up to date where `window` is positive
    _given: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *positional: Any, **named: Any) -> Self:
        agent = super().__new__(cls)
        object.__setattr__(agent, "_given", (positional, named))
        return agent

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = "".join(f"-{c.lower()}" if c.isupper() else c for c in cls.__name__).strip("-_")
        if "act" in vars(cls):
            cls.kernel = None

    def start(self, setting: Setting) -> None:
        """A match begins."""

    def act(self) -> ArrayLike:
        """Return the next action's index, or a distribution over the actions."""
        raise NotImplementedError(f"{type(self).__name__} must define act()")

    def learn(self, feedback: Feedback) -> None:
        """A round has been played."""

    def prepare(self, setting: Setting) -> Struct:
        """The kernel's third argument, by default all zeros. Raise `InputError` if the setting will not do."""
        return self.kernel.own() if self.kernel else Struct()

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
        return self.kernel is not None

    def learner(
        self,
        actions: int,
        rounds: int | None = None,
        *,
        loss_range: tuple[float, float] = (0.0, 1.0),
        seed: int | None = None,
    ) -> Learner:
        """This agent on its own, for your own loop. If `loss_range` ends at infinity, losses are not scaled."""
        from arena_agents.core.learner import Learner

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
        return {key: _plain(value) for key, value in given.items() if repr(value) != defaults.get(key)}

    def __str__(self) -> str:
        return spell(type(self).name, self.arguments())

    def __repr__(self) -> str:
        return f"<Agent {self}>"


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value
