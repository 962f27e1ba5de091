"""Swap regret and tracking regret, which the ledger keeps on request."""

import math

import numpy as np

from arena.engine.board import PLAY, RESET, Place
from arena_agents.core.errors import within_limit
from arena_agents.core.native import Ints, Matrix, Struct, kernel
from arena_agents.core.numerics import fill, smallest


class Audit(Struct):
    swaps: Matrix  # [i, j]: the loss of playing j whenever the strategy said i
    sequences: Matrix  # [k, i]: the least loss of a sequence with at most k switches that ends on i


@kernel
def audit(call: int, seat: Place, own: Audit) -> None:
    swaps, sequences = own.swaps, own.sequences
    if call == RESET:
        for i in range(len(swaps)):
            fill(swaps[i], 0.0)
        for k in range(len(sequences)):
            fill(sequences[k], 0.0)
    elif call == PLAY:
        loss, low = seat.loss, seat.low
        for i in range(len(swaps)):
            chance = seat.strategy[i]
            for j in range(seat.n):
                swaps[i, j] += chance * (loss[j] - low)
        for k in range(len(sequences) - 1, -1, -1):
            switched = smallest(sequences[k - 1]) if k else math.inf
            for i in range(seat.n):
                sequences[k, i] = (switched if switched < sequences[k, i] else sequences[k, i]) + loss[i] - low
    else:
        seat.swap_regret = seat.expected_total
        for i in range(len(swaps)):
            seat.swap_regret -= smallest(swaps[i])
        if len(sequences):
            seat.tracking_regret = seat.expected_total - smallest(sequences[len(sequences) - 1])


def open_audits(sizes: Ints, swap: bool, switches: int | None) -> Audit:
    """A row for each seat, given the seats' numbers of actions."""
    audits = Audit(len(sizes))
    for name, rows in ("swaps", sizes * swap), ("sequences", 0 if switches is None else switches + 1):
        cells = rows * sizes.astype(float)
        within_limit("cells for swap or tracking regret", cells.sum(), 10**8)
        starts = (np.cumsum(cells) - cells).astype(np.int64)
        audits.bind(name, np.zeros(int(cells.sum())), None, starts, (rows, sizes))
    return audits
