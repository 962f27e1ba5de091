"""Two-player zero-sum and constant-sum matrix games."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from arena.engine.board import FORESEE, FULL, MEASURE, PLAY, RESET, Board, Place
from arena.engine.game import Game, Layout
from arena.engine.match import Match
from arena.games.arrays import (
    LARGEST,
    checked_labels,
    checked_matrix,
    copied_matrix,
    long_form,
    require_finite,
    wide_form,
)
from arena.games.labels import is_unlabelled, matching_order
from arena_agents.core.agent import Agent, Setting
from arena_agents.core.errors import InputError, number
from arena_agents.core.native import Floats, Kernel, Matrix, Struct, helper, kernel
from arena_agents.core.numerics import assign, fill, largest, one_hot, smallest


class Payoffs(Struct):
    payoff: Matrix
    transposed: Matrix  # so that sampled play reads a column as it reads a row
    least: float
    constant: float
    by_row: Floats
    by_column: Floats


@helper
def products(rules: Payoffs, x: Floats, y: Floats) -> None:
    """With B = payoff - least, write B y and x'B in one pass. The shift keeps a constant game exact."""
    payoff, least, by_row, by_column = rules.payoff, rules.least, rules.by_row, rules.by_column
    rows, columns = payoff.shape
    fill(by_column, 0.0)
    for block in range(rows // 4):
        i = 4 * block
        x0, x1, x2, x3 = x[i], x[i + 1], x[i + 2], x[i + 3]
        sum0 = sum1 = sum2 = sum3 = 0.0
        for j in range(columns):
            b0, b1 = payoff[i, j] - least, payoff[i + 1, j] - least
            b2, b3 = payoff[i + 2, j] - least, payoff[i + 3, j] - least
            sum0, sum1, sum2, sum3 = sum0 + b0 * y[j], sum1 + b1 * y[j], sum2 + b2 * y[j], sum3 + b3 * y[j]
            by_column[j] += b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3
        by_row[i], by_row[i + 1], by_row[i + 2], by_row[i + 3] = sum0, sum1, sum2, sum3
    for i in range(rows - rows % 4, rows):
        x0, sum0 = x[i], 0.0
        for j in range(columns):
            b0 = payoff[i, j] - least
            sum0 += b0 * y[j]
            by_column[j] += b0 * x0
        by_row[i] = sum0


@helper
def affine(out: Floats, offset: float, sign: float, values: Floats) -> None:
    for i in range(len(out)):
        out[i] = offset + sign * values[i]


@helper
def show_opponent(seat: Place, opponent: Place, sampled: bool) -> None:
    if len(seat.context) and seat.feedback == FULL:
        if sampled:
            one_hot(seat.context, opponent.action)
        else:
            assign(seat.context, 1.0, opponent.strategy)


@kernel
def matrix_game(call: int, board: Board, rules: Payoffs) -> None:
    row, column = board.seats[0], board.seats[1]
    if call == RESET:
        fill(row.context, 0.0)
        fill(column.context, 0.0)
        return
    if call == PLAY:
        show_opponent(row, column, board.sampled)
        show_opponent(column, row, board.sampled)
        if board.sampled:
            row.other, column.other = column.action, row.action
            affine(row.loss, 0.0, -1.0, rules.transposed[column.action])
            affine(column.loss, -rules.constant, 1.0, rules.payoff[row.action])
            return
    by_row, by_column, least, measures = rules.by_row, rules.by_column, rules.least, board.measures
    for averages in range(1 + (call == MEASURE)):
        x, y = (row.average, column.average) if averages else (row.strategy, column.strategy)
        if call != MEASURE or averages or board.sampled:  # mixed play has just computed the current strategies'
            products(rules, x, y)
        if call == MEASURE:
            mass = board.weight if averages else 1.0
            lower, upper = smallest(by_column) / mass, largest(by_row) / mass
            measures[1 - averages] = upper - lower if upper > lower else 0.0
            measures[2], measures[3] = least + lower, least + upper
    if call == PLAY:
        affine(row.loss, -least, -1.0, by_row)
        affine(column.loss, least - rules.constant, 1.0, by_column)
    elif call == FORESEE:
        affine(board.seats[board.focus].signal, 0.0, 2.0 * board.focus - 1, by_column if board.focus else by_row)
    else:
        row.best, column.best = smallest(row.total), smallest(column.total)


def _labelled(table: pd.DataFrame, axis: str, labels: Iterable[Any] | None) -> tuple[pd.DataFrame, Iterable[Any]]:
    """The table with the labels of one axis. Its own labels in another order take their cells with them."""
    own = getattr(table, axis)
    if labels is None:
        return table, own
    given = pd.Index(list(labels), object)
    if not is_unlabelled(own) and sorted(map(str, given)) == sorted(map(str, own)):
        table = table.take(matching_order("the matrix's actions", own, "those given", given), axis=axis)
    return table, given


class MatrixGame(Game):
    """The row player gets `payoff[i, j]` and the column player `constant` minus that.

    Give the row player's `payoff` or `loss`, as nested lists, an array or a DataFrame, whose index and columns then
    label the actions.
    """

    kind = "matrix_game"
    seats = ("row_0", "column_0")
    measures = ("gap", "last_gap", "lower", "upper")
    preview = "losses"

    def __init__(
        self,
        *unnamed: Any,
        payoff: Any = None,
        loss: Any = None,
        rows: Iterable[Any] | None = None,
        columns: Iterable[Any] | None = None,
        constant: float = 0.0,
        name: str | None = None,
    ) -> None:
        if unnamed or (payoff is None) == (loss is None):
            raise InputError("say what the matrix holds for the row player: give payoff= or loss=, and not both")
        table = loss if payoff is None else payoff
        if isinstance(table, pd.DataFrame):
            table, rows = _labelled(table, "index", rows)
            table, columns = _labelled(table, "columns", columns)
        matrix = copied_matrix("the matrix", table)
        self.payoff = matrix if loss is None else 0.0 - matrix
        self.payoff.flags.writeable = False
        self.rows = checked_labels("row", rows, matrix.shape[0])
        self.columns = checked_labels("column", columns, matrix.shape[1])
        self.constant = number("constant", constant, -LARGEST)
        self.floors, self.ceilings = self.payoff.min(axis=1), self.payoff.max(axis=0)  # of each row, and each column
        self.least, self.most = float(self.floors.min()), float(self.ceilings.max())
        require_finite("the matrix", matrix, self.least, self.most)
        self.measuring_cost = matrix.size // 5
        self.name = name or "{}x{} game".format(*matrix.shape)

    @classmethod
    def from_payoffs(cls, row_payoff: Any, column_payoff: Any, **labels: Any) -> Self:
        """A game from both players' payoffs, each indexed [row, column]. They must have a constant sum.

        Two DataFrames are matched by label.
        """
        if isinstance(row_payoff, pd.DataFrame) and isinstance(column_payoff, pd.DataFrame):
            rows = matching_order("column_payoff's rows", column_payoff.index, "row_payoff's", row_payoff.index)
            columns = matching_order(
                "column_payoff's columns", column_payoff.columns, "row_payoff's", row_payoff.columns
            )
            column_payoff = column_payoff.iloc[rows, columns]
        first, second = checked_matrix("row_payoff", row_payoff), checked_matrix("column_payoff", column_payoff)
        if first.shape != second.shape:
            raise InputError(f"the two players' payoffs have different shapes, {first.shape} and {second.shape}")
        sums = first + second
        rounding = 1e-9 * np.ptp(first) + 1e-15 * max(np.abs(first).max(), np.abs(second).max())
        if np.ptp(sums) > rounding:
            low, high = (np.unravel_index(at, sums.shape) for at in (sums.argmin(), sums.argmax()))
            raise InputError(
                f"the game is not zero-sum or constant-sum: the payoffs add up to {sums[low]:.12g} in row "
                f"{low[0] + 1}, column {low[1] + 1} but to {sums[high]:.12g} in row {high[0] + 1}, column {high[1] + 1}"
            )
        if isinstance(column_payoff, pd.DataFrame) and not isinstance(row_payoff, pd.DataFrame):
            row_payoff = pd.DataFrame(first, column_payoff.index, column_payoff.columns)
        return cls(payoff=row_payoff, constant=float(sums[0, 0]), **labels)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def span(self) -> float:
        """The payoffs' range; 1 for a constant game, so that it can always divide."""
        return max(self.most - self.least, 1e-300) if self.most > self.least else 1.0

    @functools.cached_property
    def _transposed(self) -> Floats:
        return np.ascontiguousarray(self.payoff.T)

    @functools.cached_property
    def _column_payoff(self) -> Floats:
        payoff = self.constant - self.payoff.T
        payoff.flags.writeable = False
        return payoff

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        sides = (self.rows, self.payoff), (self.columns, self._column_payoff)
        return Layout([Setting(len(labels), rounds, labels, payoff) for labels, payoff in sides], self.shape[::-1])

    def install(self, match: Match) -> tuple[Kernel, Struct]:
        match.seats.set(low=(-self.most, self.least - self.constant), span=self.span)
        rules = Payoffs(payoff=self.payoff, least=self.least, constant=self.constant)
        rules.by_row, rules.by_column = map(np.zeros, self.shape)
        if match.terms.mode == "sampled":
            rules.transposed = self._transposed
        return matrix_game, rules

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        options = {"name": self.name, "rows": self.rows, "columns": self.columns, "constant": self.constant}
        return options, {"payoffs": long_form(self.payoff, "row", "column", "payoff")}

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        return cls(payoff=wide_form(tables["payoffs"]), **options)
