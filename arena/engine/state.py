"""The state of a match as kernels see it, split by who writes it, and the calls that a game answers."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from arena.agent.seat import PerAction, Seat
from arena.agent.setting import FEEDBACK
from arena.core.compiled import ArrayOf, Floats, Ints, Kernel, Matrix, Part, Shared, Singles, Struct, helper

RESET = 0  # a match begins
FORESEE = 1  # write what seat `focus` asked to see in its `preview`
PLAY = 2  # write every seat's `cost`, and its `context` if it has one
MEASURE = 3  # write `measures` and every seat's `best`
GROW = 4  # ask the engine to admit new actions
CHANGE = 5  # round `next_change` is about to be played, under new conditions; write the next such round there

LINKS = FEEDBACK.index("links")
FULL = FEEDBACK.index("full")

RUNNING, NO_DISTRIBUTION, OUT_OF_RANGE, GAME_FAILED, NEEDS_ROOM = range(5)  # values of `halted`

WholePerAction = Annotated[NDArray[np.uint32], ArrayOf("uint32", length="n")]


class Role(Part):
    """Set before the match, and then only read."""

    low: Shared[float]  # the agent sees min(clip, (cost - low) / span)
    span: Shared[float]
    open_ended: bool  # costs have no handy limit, so the game lifts `clip`, and sometimes a loss passes it
    draws: bool
    external: bool  # `action` is set from outside
    feedback: int
    learns: bool
    admits: bool  # its agent could, even if the seat's actions are fixed
    adopts: bool
    gives_lengths: bool  # it writes link weights, and takes their shortest path
    previews: bool
    capacity: int  # the most actions that it can hold
    bounded: bool  # the agent's bound applies to the regret that is reported
    confined: bool  # some actions of the game are not among those that it can take
    group: int
    share: Shared[float]  # of its group
    first_column: int  # in the log of strategies, or -1
    column_share: Shared[float]


class Outcome(Part):
    """Written by the game."""

    cost: PerAction  # of each action this round, in the game's units
    clip: float  # the largest scaled loss that is shown
    opponent: int  # the opponent's drawn action, in a game that has one
    context: Floats  # the game's part of an observation
    best: float  # the total of the best action in hindsight, listed or not, counted as `total` is
    voids_bound: bool  # some cost has left the range for which the agent's bound was proved
    names: WholePerAction  # where actions come and go, their numbers
    has_closed: bool
    closed: WholePerAction  # 1 for an action that cannot be taken now


class Ledger(Part):
    """Written by the engine. Sums are over the present period, and count costs from each round's `origin`."""

    origin: float  # `low`, or for relative losses the round's least cost
    paid: float  # this round's cost: the drawn action's, or in mixed mode the strategy's
    total: PerAction
    average: PerAction  # not yet divided by the match's `weight`
    expected_total: float
    paid_total: float
    origin_total: float
    clipped_total: float  # the expected cost that the clip has hidden from the agent
    comparators: Struct  # for swap and tracking regret
    swap_regret: float
    tracking_regret: float


class SeatState(Seat):
    """What the agent sees, and the rest of its seat. The engine writes these four as well."""

    draw_key: int
    observation: Singles
    intention: PerAction  # while closed actions are left out of `strategy`, what the agent wrote there
    intended_action: int

    role: Role
    outcome: Outcome
    ledger: Ledger


class Log(Part):
    logger: Kernel
    due: Ints  # the rounds to log, then 0
    next_due: int
    rows: Matrix
    logged: int
    groups: int
    columns: int
    links: int  # how many are logged
    period_rows: Matrix  # for each period that has ended, the first part of a row for its last round


class MatchState(Struct):
    # Set before the match.
    seats: SeatState
    count: int
    sampled: bool
    noise: Shared[float]
    turns: int  # 2 for alternating updates
    power: int  # a period's round t has weight t^power in the averages
    previews: bool
    grows: bool
    shows_links: bool  # somebody reads `link_flow`
    game: Kernel
    rules: Struct
    observer: Kernel
    comparer: Kernel
    range_checker: Kernel

    # Written by the engine.
    round: int
    key: int
    period: int  # how many times the conditions have changed since round 1
    earlier_rounds: int  # those before the present period
    weight: float  # of the period's rounds so far
    focus: int  # the seat that looks ahead, or that has stopped the match
    halted: int
    log: Log

    # Written by the game.
    measures: Floats
    next_change: int  # or 0
    revisits: bool  # it wants GROW after each round, even if no action is ever new
    link_flow: Floats  # on a network, those of the last round
    link_time: Floats


@helper
def round_weight(state: MatchState, now: int) -> float:
    age = float(now - state.earlier_rounds)
    return 1.0 if state.power == 0 else age if state.power == 1 else age * age
