"""Turning what users pass as a table of numbers into a checked array and labels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from arena.core.checks import within_limit
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.core.text import distinct

MAX_CELLS = 50_000_000
LARGEST = 1e100


def checked_matrix(what: str, table: Any) -> Floats:
    """A read-only copy with at least one cell, all finite."""
    matrix = copied_matrix(what, table)
    require_finite(what, matrix, matrix.min(), matrix.max())
    return matrix


def copied_matrix(what: str, table: Any) -> Floats:
    if hasattr(table, "shape"):
        within_limit(f"cells in {what}", float(np.prod(table.shape, dtype=float)), MAX_CELLS)
    try:
        if np.iscomplexobj(table):
            raise TypeError("complex numbers have no order")
        matrix = np.array(table.toarray() if hasattr(table, "toarray") else table, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be rows of numbers, all of one length: {_first_fault(table) or error}") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{what} must have two dimensions and at least one cell, not shape {matrix.shape}")
    matrix.flags.writeable = False
    return matrix


def require_finite(what: str, matrix: Floats, least: float, most: float) -> None:
    if not -LARGEST <= least <= most <= LARGEST:
        row, column = np.argwhere(~(np.abs(matrix) <= LARGEST))[0]
        raise InputError(
            f"{what} has {matrix[row, column]} in row {row + 1}, column {column + 1}; "
            "every cell must be a finite number within 1e100 of zero"
        )


def _first_fault(table: Any) -> str | None:
    if isinstance(table, list | tuple) and all(hasattr(row, "__len__") for row in table):
        for index, row in enumerate(table):
            if len(row) != len(table[0]):
                return f"row {index + 1} has {len(row)} cells and row 1 has {len(table[0])}"
    return None


def checked_labels(what: str, labels: Iterable[Any] | None, count: int) -> list[str]:
    """Labels as text, by default the indices. Repeats are numbered, so that each names one action."""
    if labels is None:
        return list(map(str, range(count)))
    names = list(map(str, labels))
    if len(names) != count:
        raise InputError(f"{len(names)} {what} labels were given for {count} {what}s")
    return distinct(names)


def long_form(matrix: Floats, row: str, column: str, value: str) -> pd.DataFrame:
    """A matrix as a table with a row for each cell, which Parquet stores well at any width."""
    rows, columns = np.indices(matrix.shape, np.int32).reshape(2, -1)
    return pd.DataFrame({row: rows, column: columns, value: matrix.ravel()}, copy=False)


def wide_form(table: pd.DataFrame) -> Floats:
    """The inverse of `long_form`."""
    matrix: Floats = table.iloc[:, 2].to_numpy().reshape(-1, int(table.iloc[-1, 1]) + 1)
    return matrix


def divisor(width: float) -> float:
    """A range that can always divide: 1 if it is empty."""
    return max(float(width), 1e-300) if width > 0 else 1.0
