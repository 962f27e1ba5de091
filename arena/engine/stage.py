"""A match as its game sees it: the seats, and the memory that they play in."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.agent.base import Agent
from arena.agent.setting import Setting
from arena.core.checks import within_limit
from arena.core.compiled import ROOM, Floats, Ints
from arena.core.compiled.arrays import aligned_zeros
from arena.engine.options import AVERAGING, MatchOptions
from arena.engine.state import MatchState, SeatState

VECTORS = ("strategy", "cost", "loss", "total", "average", "preview", "path")
NOTHING_DUE = np.zeros(1, np.int64)


class Layout(NamedTuple):
    """The seats as a game lays them out for given agents. Seats that are alike share one `Setting` object."""

    settings: Sequence[Setting]
    context: Sequence[int] | Ints  # the size of the game's part of each seat's observation
    weights: Floats | None = None  # a crowd has these, and is logged by group
    shown: Sequence[bool] | None = None  # whose strategies a crowd logs
    grows: bool = False
    closes: bool = False  # actions may be closed for a time
    plan: Any = None  # the game's own, for `install`


class Stage:
    def __init__(self, layout: Layout, agents: Sequence[Agent], options: MatchOptions, feedback: list[str]) -> None:
        self.layout = layout
        self.agents = agents
        self.options = options
        self.feedback = feedback  # by seat
        self.sees_all = np.zeros(len(agents), bool)  # by seat, whether its agent learns from every action's loss
        sizes = [setting.actions for setting in layout.settings]
        within_limit("actions over all seats", sum(sizes), 10**8)
        self.starts = [0, *itertools.accumulate(sizes)]
        self.seats = SeatState(len(sizes), capacity=sizes, n=sizes, bounded=True, opponent=-1)
        starts = np.array(self.starts[:-1])
        room = ROOM * (self.starts[-1] // ROOM + 2)  # so that every vector begins a cache line
        for name, vector in zip(VECTORS, aligned_zeros((len(VECTORS), room)), strict=True):
            self.seats.bind(name, vector, None, starts)
        self.seats.bind("costs", self.seats.cost, None, starts)
        if layout.closes:
            self.seats.bind("intention", np.zeros(room), None, starts)
        self.state = MatchState(
            seats=self.seats,
            count=len(sizes),
            sampled=options.mode == "sampled",
            noise=options.noise,
            turns=2 if options.alternate else 1,
            power=AVERAGING.index(options.averaging),
            grows=layout.grows,
            due=NOTHING_DUE,
        )

    def action_numbers(self, seat: int) -> Ints:
        """By which `Game.labels` knows a seat's present actions."""
        if not self.layout.grows or self.layout.settings[seat].graph:
            return np.arange(self.seats[seat].n)
        numbers: Ints = self.seats[seat].names.astype(np.int64)
        return numbers

    def vector(self, name: str, seat: int) -> Floats:
        """A view of one seat's strategy, cost, or other entry of `VECTORS`."""
        view: Floats = getattr(self.seats, name)[self.starts[seat] :][: self.seats.every("n")[seat]]
        return view
