"""What an agent is told: before a match, and after each round."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError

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
