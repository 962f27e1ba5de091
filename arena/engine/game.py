"""What the rest of the package asks of a game."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena.agent.base import Agent
from arena.core.checks import choice, whole
from arena.core.compiled import Floats, Ints, Kernel, Struct
from arena.core.compiled.faults import is_own
from arena.core.errors import InputError
from arena.core.frozen import Frozen
from arena.core.registry import Registry, hyphenated
from arena.engine.stage import Layout, Stage
from arena.networks.classes import ClassTrips
from arena.networks.network import Network

if TYPE_CHECKING:
    from pandas import DataFrame

CATALOGUE = Registry[Callable[..., "Game"]]("game", "arena.games.catalogue", "arena.games")
KINDS = Registry[type["Game"]]("kind of game", "arena.games.catalogue", "arena.games")
DEFAULT_CYCLES = 1000


class LossRange(NamedTuple):
    """A seat's agent sees (cost - low) / span. Each of these is one value, or one for each seat."""

    low: ArrayLike
    span: ArrayLike
    relative: ArrayLike = False  # each round's least cost stands in for `low`
    clip: ArrayLike = 1.0  # the largest loss; infinity if the span is only a unit
    open_ended: bool = False  # the game's kernel lifts the clip as it goes


class Yardstick(NamedTuple):
    """How a tournament scores a mean reward. Each of these is one value, or one for each match and side."""

    par: ArrayLike  # the reward that scores 0
    scale: ArrayLike  # the difference that scores 1
    forfeit: ArrayLike = -1.0


class Move(NamedTuple):
    """What one seat did in a round, and what came of it, in the game's units."""

    strategy: Floats
    action: int  # -1 if none was played
    costs: Floats  # of each action
    paid: float
    regret: float  # so far


PlayRound = Callable[[], Sequence[Move]]
TraceRow = dict[str, Any]  # by column: one value, or a value for each label


class Controls(Protocol):
    def add(self, event: Mapping[str, object]) -> None:
        """An event from the next round on. If it is refused, nothing has changed."""

    def game(self) -> Game:
        """The game with all the events that have been added."""


class Game(Frozen):
    """Rules, which cannot change: one object serves any number of matches, in any threads.

    A subclass from outside the package is known at once by its class's name, hyphenated. For a game of payoffs,
    subclass `NormalForm`; docs/architecture.md says how to write any other.
    """

    kind: ClassVar[str]  # in saved runs and environment names
    version: ClassVar[int] = 0  # of its environments
    figures: ClassVar[tuple[str, ...]] = ("strategy",)  # its report's, beyond those of regret and of the measures
    revision = 0  # of its rules; a run that was saved under another cannot be replayed
    name: str
    seats: Sequence[str]
    classes: Mapping[str, range] = {}  # where the seats are in named classes, each one's
    period_starts: Sequence[int] = (1,)  # round 1, and each later one in which its conditions change
    measures: Mapping[str, str] = {}  # the log's further columns, with their titles
    measures_heading: ClassVar[tuple[str, str]] = ("The game's measures", "As they stood at each logged round.")
    preview: str | None = None  # what it can show a seat ahead of play
    feedbacks: tuple[str, ...] = ("full", "bandit")
    default_rounds = 10_000
    max_rounds: int | None = None
    unlisted: tuple[int, ...] = ()  # the seats whose actions are always a graph's paths
    measuring_cost = 0  # about the nanoseconds that a logged round takes beyond any other
    splits = False  # seats play their strategies as they are, whatever the mode
    alternates = False  # its two seats can update in turn
    pairwise = False  # a round depends on the two seats' drawn actions, and on nothing else

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", hyphenated(cls.__name__))
        if not hasattr(cls, "kind"):
            cls.kind = cls.name
        if not is_own(cls.__module__):
            CATALOGUE.add(cls.name, cls)
        if "kind" in vars(cls):
            KINDS.add(cls.kind, cls)

    # What the engine asks.

    @abstractmethod
    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        """Each seat's actions."""

    @abstractmethod
    def loss_range(self, stage: Stage) -> LossRange:
        """How each seat's costs become the losses that its agent sees, and for which its bound holds."""

    @abstractmethod
    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        """The kernel that answers the calls in `engine.state`, with the struct that it works on."""

    def with_fixed_actions(self) -> Self:
        """The same game, in which a seat's actions neither grow nor depend on its agent."""
        return self

    def starting_from(self, start: str | Mapping[str, DataFrame]) -> Self:
        """The same game, in which learners begin at the "equilibrium", or where a result's tables leave off."""
        raise InputError(
            f"start is for a crowd on a network, and {self.name} is not one; give a learner its own initial= instead"
        )

    def controls(self, stage: Stage) -> Controls:
        """The means of changing the match on that stage between its rounds."""
        raise InputError(f"only a crowd on a network can be changed while it is played, and {self.name} is not one")

    def with_spare_threads(self, stage: Stage) -> AbstractContextManager[None]:
        """Around some rounds of a match that has the machine to itself. They must not change its result."""
        return nullcontext()

    def make_room(self, stage: Stage) -> None:
        """Enlarge whatever made the kernel pause for room."""
        raise NotImplementedError

    def check(self, stage: Stage) -> None:
        """The match has halted. Raise the cause, if it lies in the game's own code."""

    def labels(self, stage: Stage, seat: int, actions: Ints) -> Sequence[str]:
        labels = stage.layout.settings[seat].labels
        return [labels[action] for action in actions]

    # What results ask.

    @abstractmethod
    def store(self) -> tuple[dict[str, Any], dict[str, DataFrame]]:
        """JSON options and tables, from which `restore` builds the same game."""

    @classmethod
    @abstractmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, DataFrame]) -> Self: ...

    def facts(self, final: Mapping[str, Any], rounds: int) -> dict[str, Any]:
        """What a run's summary says beyond `final`, which has the last logged measures and `seats`."""
        return {}

    def outcome(self, stage: Stage) -> dict[str, Callable[[], DataFrame]]:
        """Makers of tables of the match's final state, beyond the log."""
        return {}

    def period_facts(self, day: int, measures: Mapping[str, float], solves: bool) -> dict[str, float]:
        """Further columns for the period that ends on that day. Those that take solving are NaN unless `solves`."""
        return {}

    def trace_round(self, stage: Stage, play: PlayRound) -> list[TraceRow]:
        """The rows that a trace shows of the coming round. It calls `play` once, and may look at the stage around that.

        By default each seat has a row, with its strategy and each action's loss.
        """
        layout = stage.layout
        if layout.weights is not None or layout.grows or any(setting.graph for setting in layout.settings):
            raise InputError(
                f"a trace is for seats with a fixed list of actions, and {self.name} has a crowd, or routes that are "
                'not listed; play with log="all", and read the strategies table'
            )
        rows = []
        for seat, move in enumerate(play()):
            labels = self.labels(stage, seat, np.arange(len(move.strategy)))
            row: TraceRow = {
                "seat": self.seats[seat],
                "strategy": dict(zip(labels, move.strategy, strict=True)),
                "loss": dict(zip(labels, move.costs, strict=True)),
            }
            if move.action >= 0:
                row["action"] = labels[move.action]
            rows.append(row | {"paid": move.paid, "regret": move.regret})
        return rows

    def finish_trace(self, rows: list[TraceRow]) -> list[TraceRow]:
        """The rows of all the rounds, with whatever can be settled only once they are together."""
        return rows

    # What solvers, tournaments and evaluation ask.

    def solve(self, gap: float) -> Any:
        """Its minmax equilibrium, to that share of the payoffs' range."""
        raise InputError(
            f"solve is for matrix games, of two players and a constant sum, and {self.name} is not one;"
            " for a network, use wardrop"
        )

    def roads(self) -> Network | None:
        """The network whose Wardrop equilibrium is the game's solution, if there is one."""
        return None

    def traffic_on(self, day: int | None) -> tuple[Network, Sequence[ClassTrips]]:
        """That network as it is on a day, and the classes of driver on it, if there are any."""
        if (network := self.roads()) is None:
            raise InputError(f"wardrop is for networks, and {self.name} is not one; for a matrix game, use solve")
        if day is not None:
            raise InputError(f"day is for a crowd with events, and {self.name} has none; leave it out")
        return network, ()

    def value(self, seat: int) -> float | None:
        """The reward that a seat can secure and be held to, if there is one."""
        return None

    def yardstick(self, best: Floats, alike: NDArray[np.bool_], rounds: int) -> Yardstick:
        """`best` is the best action's mean reward, by match and side. In `alike` matches the entrants are the same."""
        return Yardstick(best, np.where(best == 0, 1.0, np.abs(best)))

    def round_cost(self, mode: str) -> int:
        """About how long a round takes, in units of 3 nanoseconds."""
        return 15 + len(self.seats) * (1250 if mode == "mixed" else 50)

    def standard_field(self, seat: int, mode: str) -> list[Any]:
        """The agents against which a policy in that seat is scored."""
        return ["hedge", "rm+"][: len(self.seats)]

    # The same for all games.

    def renamed(self, name: str) -> Self:
        return self._replace(name=name)

    def seat_number(self, seat: int | str) -> int:
        if not isinstance(seat, str):
            return whole("seat", seat, 0, len(self.seats) - 1)
        return self.seats.index(choice("seat", seat if "_" in seat else f"{seat}_0", self.seats))

    def episode_length(self, max_cycles: int | None) -> int:
        """By default 1,000 rounds, and never more than a table of rounds has."""
        return min(whole("max_cycles", DEFAULT_CYCLES if max_cycles is None else max_cycles), self.max_rounds or 10**15)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"
