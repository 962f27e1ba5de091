"""The state of a match as kernels see it, and the calls that a game answers."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from arena_agents.core.agent import FEEDBACK
from arena_agents.core.native import ArrayOf, Floats, Ints, Kernel, Matrix, Singles, Struct, helper
from arena_agents.core.seat import PerAction, Seat

RESET = 0  # a match begins
FORESEE = 1  # write the preview for seat `focus` in its `signal`
PLAY = 2  # write every seat's `loss`, and its `context` if it has one
MEASURE = 3  # write `measures` and every seat's `best`
GROW = 4  # admit new actions

LINKS, FULL = FEEDBACK.index("links"), FEEDBACK.index("full")

INVALID_STRATEGY = 1  # values of `halted`
NEEDS_ROOM = 2


class Place(Seat):
    """A seat with its line of the ledger. Losses are in the game's units; sums of them count from `low`."""

    loss: PerAction
    low: float  # the agent sees min(clip, (loss - low) / span)
    span: float
    unbounded: bool  # costs have no handy limit, so the game lifts `clip` and sometimes a loss passes it
    clipped_total: float  # the expected loss that the clip has hidden from the agent
    paid: float  # this round's loss: the drawn action's, or in mixed mode the strategy's
    average: PerAction  # not yet divided by the board's `weight`
    expected_total: float
    paid_total: float
    low_total: float
    dice: int
    draws: bool
    given: bool  # `action` is set from outside
    feedback: int
    learns: bool
    context: Floats  # the game's part of an observation
    observation: Singles
    gives_lengths: bool  # it writes link weights, and takes their shortest path
    previews: bool
    capacity: int
    best: float  # the total of the best action in hindsight, listed or not
    confined: bool  # some actions of the game are not among those that it can take
    out_of_reach: float  # then, how much more than `best` the best of its own has lost
    audit: Struct
    swap_regret: float
    tracking_regret: float
    group: int
    share: float  # of its group
    first_column: int  # in the log of strategies, or -1
    column_share: float
    names: Annotated[NDArray[np.uint32], ArrayOf("uint32", length="n")]  # where actions come and go, their numbers


class Board(Struct):
    seats: Place
    count: int
    round: int
    key: int
    sampled: bool
    noise: float
    turns: int  # 2 for alternating updates
    power: int  # round t has weight t^power in the averages
    weight: float
    game: Kernel
    rules: Struct
    focus: int
    previews: bool
    grows: bool
    halted: int
    observer: Kernel
    auditor: Kernel
    logger: Kernel
    next_due: int
    due: Ints  # the rounds to log, then 0
    logged: int
    log: Matrix
    groups: int
    columns: int
    measures: Floats


@helper
def round_weight(board: Board, now: int) -> float:
    return 1.0 if board.power == 0 else float(now) if board.power == 1 else float(now) * now
