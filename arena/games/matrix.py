"""Two-player zero-sum and constant-sum matrix games."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from arena.agent.base import Agent
from arena.agent.setting import Setting
from arena.core.arrays import (
    LARGEST,
    checked_labels,
    checked_matrix,
    copied_matrix,
    long_form,
    require_finite,
    wide_form,
)
from arena.core.checks import number
from arena.core.compiled import Floats, Kernel, Struct
from arena.core.errors import InputError
from arena.core.frozen import freeze, frozen_property
from arena.core.labels import aligned, is_unlabelled, matching_order
from arena.engine.game import Game, LossRange, Yardstick
from arena.engine.stage import Layout, Stage
from arena.games.matrix_products import lay_out_products, spare_threads, tiled
from arena.games.matrix_rounds import MEASURES, Payoffs, matrix_game
from arena.solvers.matrix.minmax import PayoffMatrix, Solution, solve_matrix

SOLVED_CELLS = 1_000_000  # a larger game is not solved just to summarise a run
PURE_OPPONENTS = 8


def is_constant_sum(first: Floats, second: Floats) -> bool:
    rounding = 1e-9 * np.ptp(first) + 1e-15 * max(np.abs(first).max(), np.abs(second).max())
    return bool(np.ptp(first + second) <= rounding)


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
    figures = ("strategy", "simplex")
    measures = MEASURES
    alternates = True
    pairwise = True
    preview = "losses"

    def __init__(
        self,
        *unnamed: Any,
        payoff: ArrayLike | None = None,
        loss: ArrayLike | None = None,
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
        self.rows = checked_labels("row", rows, matrix.shape[0])
        self.columns = checked_labels("column", columns, matrix.shape[1])
        self.constant = number("constant", constant, -LARGEST)
        self._matrix = PayoffMatrix(self.payoff)
        self.least = self._matrix.least
        self.most = self._matrix.most
        self.span = self._matrix.span
        require_finite("the matrix", matrix, self.least, self.most)
        self.measuring_cost = matrix.size // 5
        self.name = name or "{}x{} game".format(*matrix.shape)

    @classmethod
    def from_payoffs(cls, row_payoff: ArrayLike, column_payoff: ArrayLike, **labels: Any) -> Self:
        """A game from both players' payoffs, each indexed [row, column]. They must have a constant sum.

        Two DataFrames are matched by label.
        """
        column_payoff = aligned("column_payoff", column_payoff, "row_payoff", row_payoff)
        first, second = checked_matrix("row_payoff", row_payoff), checked_matrix("column_payoff", column_payoff)
        if first.shape != second.shape:
            raise InputError(f"the two players' payoffs have different shapes, {first.shape} and {second.shape}")
        sums = first + second
        if not is_constant_sum(first, second):
            low, high = (np.unravel_index(at, sums.shape) for at in (sums.argmin(), sums.argmax()))
            raise InputError(
                f"the game is not zero-sum or constant-sum: the payoffs add up to {sums[low]:.12g} in row "
                f"{low[0] + 1}, column {low[1] + 1} but to {sums[high]:.12g} in row {high[0] + 1}, "
                f"column {high[1] + 1}; NormalForm takes any sums"
            )
        if isinstance(column_payoff, pd.DataFrame) and not isinstance(row_payoff, pd.DataFrame):
            row_payoff = pd.DataFrame(first, column_payoff.index, column_payoff.columns)
        return cls(payoff=row_payoff, constant=float(sums[0, 0]), **labels)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def solve(self, gap: float) -> Solution:
        return solve_matrix(self._matrix, gap)

    @functools.cached_property
    def solution(self) -> Solution:
        solution = solve_matrix(self._matrix)
        freeze((solution.row, solution.column))
        return solution

    def _minmax(self, seat: int) -> Floats:
        return (self.solution.column if seat else self.solution.row).copy()

    @frozen_property
    def _transposed(self) -> Floats:
        return np.ascontiguousarray(self.payoff.T)

    @frozen_property
    def _bands(self) -> Floats:
        return tiled(self.payoff, self.least)

    @frozen_property
    def _column_payoff(self) -> Floats:
        return self.constant - self.payoff.T

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        sides = (self.rows, self.payoff), (self.columns, self._column_payoff)
        return Layout(
            [
                Setting(len(labels), rounds, labels, payoff, functools.partial(self._minmax, seat))
                for seat, (labels, payoff) in enumerate(sides)
            ],
            self.shape[::-1],
        )

    def loss_range(self, stage: Stage) -> LossRange:
        return LossRange((-self.most, self.least - self.constant), self.span)

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        rules = Payoffs(payoff=self.payoff, least=self.least, constant=self.constant)
        lay_out_products(rules, self._bands, stage)
        if stage.options.mode == "sampled":
            rules.transposed = self._transposed
        return matrix_game, rules

    def with_spare_threads(self, stage: Stage) -> AbstractContextManager[None]:
        return spare_threads(cast(Payoffs, stage.state.rules)) if stage.options.mode == "mixed" else nullcontext()

    def facts(self, final: Mapping[str, Any], rounds: int) -> dict[str, Any]:
        return {"value": self.solution.value if self.payoff.size <= SOLVED_CELLS else None}

    def outcome(self, stage: Stage) -> dict[str, Callable[[], pd.DataFrame]]:
        return {"equilibrium": self._equilibrium_table} if self.payoff.size <= SOLVED_CELLS else {}

    def _equilibrium_table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "seat": np.repeat(self.seats, self.shape),
                "action": np.concatenate([np.arange(size) for size in self.shape]),
                "probability": np.concatenate([self.solution.row, self.solution.column]),
            }
        )

    def value(self, seat: int) -> float:
        return self.constant - self.solution.value if seat else self.solution.value

    def yardstick(self, best: Floats, alike: NDArray[np.bool_], rounds: int) -> Yardstick:
        worst = np.array([self.least - self.value(0), self.value(0) - self.most])
        return Yardstick([self.value(0), self.value(1)], self.span, worst / self.span)

    def round_cost(self, mode: str) -> int:
        return 15 + (self.payoff.size // 8 if mode == "mixed" else sum(self.shape) // 3)

    def standard_field(self, seat: int, mode: str) -> list[Any]:
        """Pure actions, uniform and minmax play, learners, and two exploiters."""
        labels = self.rows if seat else self.columns
        spread = np.unique(np.linspace(0, len(labels) - 1, PURE_OPPONENTS).round().astype(int))
        pure = [{"agent": "fixed", "action": labels[at]} for at in spread]
        others = ["fixed", "minmax", "hedge", "rm+", "follow-the-leader", "best-response"]
        return [*pure, *others, "pattern-hedge"] if mode == "sampled" else [*pure, *others]

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        options = {"name": self.name, "rows": self.rows, "columns": self.columns, "constant": self.constant}
        return options, {"payoffs": long_form(self.payoff, "row", "column", "payoff")}

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        return cls(payoff=wide_form(tables["payoffs"]), **options)
