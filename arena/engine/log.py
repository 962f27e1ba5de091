"""Writing a logged round as one row of floats, and reading such rows back.

A row holds the round, the game's measures, `FIELDS` for each group of seats, then the strategies, their averages and,
where actions come and go, their numbers.
"""

import math
from typing import NamedTuple

from arena.engine.board import MEASURE, Board, Place
from arena_agents.core.native import Floats, helper, invoke, kernel, signed
from arena_agents.core.numerics import add, fill, smallest
from arena_agents.core.seat import BOUND, REACH

BEFORE_LEARNING, AFTER_LEARNING = 0, 1
FIELDS = (
    "action",
    "reward",
    "mean_reward",
    "best_mean_reward",
    "regret",
    "realised_regret",
    "bound",
    "swap_regret",
    "tracking_regret",
    "out_of_reach",
)
WIDTH = len(FIELDS)
ACTION, REWARD, MEAN_REWARD, BEST_MEAN_REWARD, REGRET, REALISED_REGRET, REGRET_BOUND = range(7)
SWAP, TRACKING, OUT_OF_REACH = range(7, WIDTH)


@kernel
def log_round(call: int, board: Board, now: int) -> None:
    """Strategies are logged as they were played, bounds once the agents have seen the round's losses."""
    row = board.log[board.logged]
    if call == BEFORE_LEARNING:
        fill(row, 0.0)
        row[0] = now
        invoke(board.game, MEASURE, board, board.rules)
        for i in range(len(board.measures)):
            row[1 + i] = board.measures[i]
        write_strategies(board, row[1 + len(board.measures) + WIDTH * board.groups :])
        return
    for index in range(board.count):
        seat = board.seats[index]
        seat.least_loss, seat.bound = seat.best / seat.span, math.nan
        if seat.bounded:
            invoke(seat.kernel, BOUND, seat, seat.own)
        measure_reach(seat)
        if board.auditor:
            invoke(board.auditor, MEASURE, seat, seat.audit)
        at, share = 1 + len(board.measures) + WIDTH * seat.group, seat.share
        row[at + ACTION] = seat.action if board.sampled and share == 1 else -1
        row[at + REWARD] -= share * seat.paid
        row[at + MEAN_REWARD] -= share * (seat.low_total + seat.paid_total) / now
        row[at + BEST_MEAN_REWARD] -= share * (seat.low_total + seat.best) / now
        row[at + REGRET] += share * (seat.expected_total - seat.best)
        row[at + REALISED_REGRET] += share * (seat.paid_total - seat.best)
        row[at + REGRET_BOUND] += share * (seat.bound * seat.span + seat.clipped_total)
        row[at + SWAP] += share * seat.swap_regret
        row[at + TRACKING] += share * seat.tracking_regret
        row[at + OUT_OF_REACH] += share * seat.out_of_reach
    board.logged += 1
    board.next_due = board.due[board.logged]


@helper
def measure_reach(seat: Place) -> None:
    if seat.hops:
        invoke(seat.space, REACH, seat, seat.paths)
    elif not seat.confined:
        return
    least = seat.within_hops if seat.hops else smallest(seat.total)
    rounding = 1e-9 * abs(seat.low_total + least)
    seat.out_of_reach = least - seat.best if least - seat.best > rounding else 0.0


@helper
def write_strategies(board: Board, out: Floats) -> None:
    columns = board.columns
    for index in range(board.count):
        seat = board.seats[index]
        at = seat.first_column
        if at >= 0:
            add(out[at : at + seat.n], seat.column_share, seat.strategy)
            add(out[columns + at : columns + at + seat.n], seat.column_share / board.weight, seat.average)
            if board.grows:
                for i in range(seat.n):
                    out[2 * columns + at + i] = 1 + (i if seat.space else signed(seat.names[i]))


class Rows(NamedTuple):
    """Views of logged rows; the first axis of each is the logged round."""

    round: Floats
    measures: Floats
    fields: Floats  # round, group, field
    probability: Floats
    average: Floats
    names: Floats  # one more than each action's number, 0 for an empty place; no columns unless actions come and go


def split_rows(rows: Floats, measures: int, groups: int, columns: int) -> Rows:
    start = 1 + measures + WIDTH * groups
    fields = rows[:, 1 + measures : start].reshape(len(rows), groups, WIDTH)
    strategies = (rows[:, start + k * columns : start + (k + 1) * columns] for k in range(3))
    return Rows(rows[:, 0], rows[:, 1 : 1 + measures], fields, *strategies)
