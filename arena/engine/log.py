"""Writing a logged round as one record of floats."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agent.seat import BOUND, REACH
from arena.core.compiled import Floats, exact, exact_kernel, invoke, never_abreast, signed
from arena.core.compiled.lanes import where
from arena.core.compiled.vectors import add, assign, fill, smallest
from arena.engine.state import MEASURE, MatchState, SeatState

BEFORE_LEARNING, AFTER_LEARNING, PERIOD_ENDS = range(3)
FIELDS = (
    "action",
    "reward",
    "mean_reward",
    "best_mean_reward",
    "regret",
    "total_regret",
    "realised_regret",
    "bound",
    "swap_regret",
    "tracking_regret",
    "out_of_reach",
)
ACTION, REWARD, MEAN_REWARD, BEST_MEAN_REWARD, REGRET, TOTAL_REGRET = range(6)
REALISED, BOUNDED, SWAP, TRACKING, OUT_OF_REACH = range(6, 11)
LINE = np.dtype([(name, np.float64) for name in FIELDS])  # one group of seats in one round
Records = NDArray[Any]


@functools.lru_cache(maxsize=64)
def record_type(measures: int, groups: int, columns: int = 0, grows: bool = False, links: int = 0) -> np.dtype[Any]:
    """Where actions come and go, `names` has one more than each one's number, and 0 for an empty place."""
    return np.dtype(
        [
            ("round", np.float64),
            ("measures", np.float64, (measures,)),
            ("seats", LINE, (groups,)),
            ("flow", np.float64, (links,)),
            ("time", np.float64, (links,)),
            ("probability", np.float64, (columns,)),
            ("average", np.float64, (columns,)),
            ("names", np.float64, (columns if grows else 0,)),
        ]
    )


@exact_kernel
def log_round(call: int, state: MatchState, now: int) -> None:
    """Strategies are logged as they were played, bounds once the agents have seen the round's losses."""
    log = state.log
    row = log.period_rows[state.period] if call == PERIOD_ENDS else log.rows[log.logged]
    seats_start = 1 + len(state.measures)
    seats_stop = seats_start + len(FIELDS) * log.groups
    if call != AFTER_LEARNING:
        fill(row, 0.0)
        row[0] = now
        invoke(state.game, MEASURE, state, state.rules)
        assign(row[1:seats_start], 1.0, state.measures)
    if call == BEFORE_LEARNING:
        write_links(state, row[seats_stop:])
        write_strategies(state, row[seats_stop + 2 * log.links :])
        return
    for index in range(state.count):
        seat = state.seats[index]
        write_line(state, seat, row[seats_start + len(FIELDS) * seat.role.group :], now)
    if state.period:
        add_earlier_periods(state, row, now)
    if call == AFTER_LEARNING:
        log.logged += 1
        log.next_due = log.due[log.logged]


@never_abreast
def add_earlier_periods(state: MatchState, row: Floats, now: int) -> None:
    """The ledger holds one period, and these four columns are of the whole match."""
    earlier = state.log.period_rows[state.period - 1]
    for group in range(state.log.groups):
        line = 1 + len(state.measures) + len(FIELDS) * group
        for mean in line + MEAN_REWARD, line + BEST_MEAN_REWARD:
            row[mean] += earlier[mean] * state.earlier_rounds / now
        for total in line + TOTAL_REGRET, line + OUT_OF_REACH:
            row[total] += earlier[total]


@never_abreast
def write_links(state: MatchState, out: Floats) -> None:
    links = state.log.links
    for link in range(links):
        out[link] = state.link_flow[link]
        out[links + link] = state.link_time[link]


@exact
def write_line(state: MatchState, seat: SeatState, line: Floats, now: int) -> None:
    """Add a seat's share to its group's line."""
    ledger = seat.ledger
    best = seat.outcome.best
    share = seat.role.share
    if state.comparer:
        invoke(state.comparer, MEASURE, seat, ledger.comparators)
    line[ACTION] = seat.action if state.sampled and share == 1 else -1
    line[REWARD] -= share * ledger.paid
    line[MEAN_REWARD] -= share * (ledger.origin_total + ledger.paid_total) / now
    line[BEST_MEAN_REWARD] -= share * (ledger.origin_total + best) / now
    line[REGRET] += share * (ledger.expected_total - best)
    line[TOTAL_REGRET] = line[REGRET]
    line[REALISED] += share * (ledger.paid_total - best)
    line[BOUNDED] += math.nan if state.period else share * regret_bound(seat)
    line[SWAP] += share * ledger.swap_regret
    line[TRACKING] += share * ledger.tracking_regret
    line[OUT_OF_REACH] += share * out_of_reach(seat)


@exact
def regret_bound(seat: SeatState) -> float:
    """The agent's bound in the game's units, with the cost that the clip hid from it."""
    if not seat.role.bounded or seat.outcome.voids_bound:
        return math.nan
    seat.least_loss = seat.outcome.best / seat.role.span
    seat.bound = math.nan
    invoke(seat.kernel, BOUND, seat, seat.fields)
    return seat.bound * seat.role.span + seat.ledger.clipped_total


@exact
def out_of_reach(seat: SeatState) -> float:
    """How much more the best of the seat's own actions has cost than the best of all."""
    if not seat.hops and not seat.role.confined:
        return 0.0
    total = seat.ledger.total
    if seat.hops:
        assign(seat.preview, 1.0, total)
        invoke(seat.space, REACH, seat, seat.paths)
    least = seat.preview[0] if seat.hops else smallest(total)
    rounding = 1e-9 * abs(seat.ledger.origin_total + least)
    return where(least - seat.outcome.best > rounding, least - seat.outcome.best, 0.0)


@exact
def write_strategies(state: MatchState, out: Floats) -> None:
    columns = state.log.columns
    for index in range(state.count):
        seat = state.seats[index]
        at = seat.role.first_column
        if at >= 0:
            share = seat.role.column_share
            add(out[at : at + seat.n], share, seat.strategy)
            add(out[columns + at : columns + at + seat.n], share / state.weight, seat.ledger.average)
            if state.grows:
                for i in range(seat.n):
                    out[2 * columns + at + i] = 1 + (i if seat.space else signed(seat.outcome.names[i]))
