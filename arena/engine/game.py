"""What the engine asks of a game."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from arena_agents.core.agent import Agent, Setting
from arena_agents.core.native import Floats, Ints, Kernel, Struct

if TYPE_CHECKING:
    from pandas import DataFrame

    from arena.engine.match import Match


class Layout(NamedTuple):
    """The seats as a game lays them out for given agents. Seats that are alike share one `Setting` object."""

    settings: Sequence[Setting]
    context: Sequence[int]  # the size of the game's part of each seat's observation
    weights: Floats | None = None  # a crowd has these, and is logged by group
    shown: Sequence[bool] | None = None  # whose strategies a crowd logs
    grows: bool = False
    plan: Any = None  # the game's own, for `install`


class Game(ABC):
    """Rules, with no state: one object serves any number of matches."""

    kind: ClassVar[str]  # in saved runs and environment names
    version: ClassVar[int] = 0  # of its environments
    revision = 0  # of its rules; a run that was saved under another cannot be replayed
    name: str
    seats: Sequence[str]
    measures: tuple[str, ...] = ()
    preview: str | None = None  # what it can show a seat ahead of play
    feedbacks: tuple[str, ...] = ("full", "bandit")
    default_rounds = 10_000
    max_rounds: int | None = None
    unlisted: tuple[int, ...] = ()  # the seats whose actions are always a graph's paths
    measuring_cost = 0  # about the nanoseconds that a logged round takes beyond any other
    splits = False  # seats play their strategies as they are, whatever the mode

    @abstractmethod
    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout: ...

    @abstractmethod
    def install(self, match: Match) -> tuple[Kernel, Struct]:
        """Set each seat's `low` and `span`, and return the game's kernel with the struct that it works on."""

    @abstractmethod
    def store(self) -> tuple[dict[str, Any], dict[str, DataFrame]]:
        """JSON options and tables, from which `restore` builds the same game."""

    @classmethod
    @abstractmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, DataFrame]) -> Self: ...

    def with_fixed_actions(self) -> Self:
        """The same game, in which a seat's actions neither grow nor depend on its agent."""
        return self

    def make_room(self, match: Match) -> None:
        """Enlarge whatever made the kernel halt with NEEDS_ROOM."""
        raise NotImplementedError

    def labels(self, match: Match, seat: int, actions: Ints) -> Sequence[str]:
        labels = match.layout.settings[seat].labels
        return [labels[action] for action in actions]

    def outcome(self, match: Match) -> dict[str, Callable[[], DataFrame]]:
        """Makers of tables of the match's final state, beyond the log."""
        return {}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"
