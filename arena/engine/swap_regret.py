"""Swap regret and tracking regret, which the ledger keeps on request."""

import math

import numpy as np

from arena.core.checks import within_limit
from arena.core.compiled import Ints, Matrix, Struct, helper, kernel
from arena.core.compiled.vectors import fill, smallest
from arena.engine.state import PLAY, RESET, SeatState


class Comparators(Struct):
    swaps: Matrix  # [i, j]: the cost of playing j whenever the strategy said i
    sequences: Matrix  # [k, i]: the least cost of a sequence with at most k switches that ends on i


@kernel
def compare(call: int, seat: SeatState, comparators: Comparators) -> None:
    """Clear the tables, enter a round in them, or write the two regrets in the ledger."""
    swaps = comparators.swaps
    sequences = comparators.sequences
    ledger = seat.ledger
    if call == RESET:
        for table in swaps, sequences:
            for i in range(len(table)):
                fill(table[i], 0.0)
    elif call == PLAY:
        enter_round(seat, swaps, sequences)
    else:
        ledger.swap_regret = ledger.expected_total
        for i in range(len(swaps)):
            ledger.swap_regret -= smallest(swaps[i])
        if len(sequences):
            ledger.tracking_regret = ledger.expected_total - smallest(sequences[len(sequences) - 1])


@helper
def enter_round(seat: SeatState, swaps: Matrix, sequences: Matrix) -> None:
    cost = seat.outcome.cost
    origin = seat.ledger.origin
    for i in range(len(swaps)):
        chance = seat.strategy[i]
        for j in range(seat.n):
            swaps[i, j] += chance * (cost[j] - origin)
    for k in range(len(sequences) - 1, -1, -1):
        switched = smallest(sequences[k - 1]) if k else math.inf
        for i in range(seat.n):
            sequences[k, i] = (switched if switched < sequences[k, i] else sequences[k, i]) + cost[i] - origin


def make_comparators(sizes: Ints, swap: bool, switches: int | None) -> Comparators:
    """A row for each seat, given the seats' numbers of actions."""
    comparators = Comparators(len(sizes))
    heights = {"swaps": sizes if swap else 0, "sequences": 0 if switches is None else switches + 1}
    for name, rows in heights.items():
        cells = rows * sizes.astype(float)
        within_limit("cells for swap or tracking regret", cells.sum(), 10**8)
        starts = (np.cumsum(cells) - cells).astype(np.int64)
        comparators.bind(name, np.zeros(int(cells.sum())), None, starts, (rows, sizes))
    return comparators
