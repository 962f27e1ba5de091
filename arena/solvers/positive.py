"""Packing and covering programs, which get the width-free method and an exactly feasible answer."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from arena.engine.chunks import Progress
from arena.solvers.duel import ROUNDING, step_limit
from arena.solvers.packing import Packing, begin_step, end_step, offer_bound, pack
from arena.solvers.sparse import Rows, make_rows, multiply
from arena_agents.core.native import Floats, Struct, kernel
from arena_agents.core.numerics import position, smallest


class Answer(NamedTuple):
    """For maximising c.x: a point, multipliers for the rows, and the proved bounds at each logged step."""

    x: Floats | None
    weights: Floats | None
    log: list[tuple[int, float, float]]
    status: str | None = None  # "infeasible" or "unbounded", if that was proved


class Columns(Struct):
    rows: Rows  # a row here is a column of the program, divided by its objective coefficient
    lengths: Floats


@kernel
def send_column(call: int, packing: Packing, columns: Columns) -> None:
    rows, per_capacity = columns.rows, packing.per_capacity
    begin_step(packing)
    multiply(rows, packing.lengths, columns.lengths)
    shortest = smallest(columns.lengths)
    offer_bound(packing, shortest)
    best, tightest = position(columns.lengths, shortest), 0.0
    for k in range(rows.first[best], rows.first[best + 1]):
        tightest = max(tightest, rows.entry[k] * per_capacity[rows.column[k]])
    for k in range(rows.first[best], rows.first[best + 1]):
        packing.seat.signal[rows.column[k]] = -rows.entry[k] * per_capacity[rows.column[k]] / tightest
    packing.amounts[best] += 1 / tightest
    packing.value += 1 / tightest
    end_step(packing, True)


def solve_packing(
    c: Floats, matrix: Any, b: Floats, epsilon: float, max_steps: int | None, progress: Progress | None
) -> Answer:
    """Maximise c.x subject to Ax <= b and x >= 0, where A and b have no negative entry.

    The weights y have A'y >= c, so they also solve the covering program that is its dual.
    """
    x, y, log = np.zeros(len(c)), np.zeros(len(b)), [(0, 0.0, 0.0)]
    if ((c > 0) & (matrix.sum(axis=0) == 0)).any():
        return Answer(x, None, [(0, 0.0, math.inf)], "unbounded")
    blocking = matrix.T @ (b == 0)
    rows, columns = np.flatnonzero(b > 0), np.flatnonzero((c > 0) & (blocking == 0))
    if len(columns):
        scaled = sparse.diags_array(1 / c[columns]) @ matrix[rows][:, columns].T
        problem = Columns(rows=make_rows(scaled), lengths=np.zeros(len(columns)))
        limit = step_limit(max_steps, scaled.nnz // 15 + len(rows), epsilon)
        packing, log = pack(b[rows], len(columns), send_column, problem, epsilon, limit, progress)
        x[columns], y[rows] = packing.best_amounts / c[columns], packing.best_lengths * (1 + ROUNDING)
        x *= (1 - ROUNDING) / ((matrix @ x)[rows] / b[rows]).max()
    y[b == 0] = (c[blocking > 0] / blocking[blocking > 0]).max(initial=0) * (1 + ROUNDING)  # they cost nothing
    log[-1] = log[-1][0], float(c @ x), float(b @ y)
    return Answer(x, y, log)


def solve_covering(
    c: Floats, matrix: Any, b: Floats, epsilon: float, max_steps: int | None, progress: Progress | None
) -> Answer:
    """Maximise c.x subject to Ax <= b and x >= 0, where A and c have no positive entry, through its dual."""
    dual = solve_packing(-b, -matrix.T.tocsr(), -c, epsilon, max_steps, progress)
    return Answer(dual.weights, dual.x, [(step, -upper, -lower) for step, lower, upper in dual.log])
