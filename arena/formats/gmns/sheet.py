"""One of a GMNS folder's tables, whose columns are asked for by name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.formats.files import reading
from arena.formats.table import Table
from arena.networks.headings import Heading, plain_name

Texts: TypeAlias = NDArray[np.object_]
Mask: TypeAlias = NDArray[np.bool_]
MISSING = ("NaN", "nan", "NULL", "null")


class Sheet:
    """A column that is absent reads as blank. `file` goes before its errors, if the caller does not name it."""

    def __init__(self, table: Table, file: Path | None, headings: Mapping[int, Heading] | None = None) -> None:
        self.table = table
        self.file = file
        self.headings = headings or {at: Heading(text) for at, text in enumerate(table.rows[0])}
        self._positions: dict[str, list[int]] = {}
        for at, heading in self.headings.items():
            self._positions.setdefault(plain_name(heading.text), []).append(at)

    def __len__(self) -> int:
        return len(self.table.rows) - 1

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self:
                with reading(self.file):
                    raise InputError(f"line {self.table.lines[0]} must be a header with a column {name}")

    def refuse(self, bad: Mask, name: str, fault: str) -> None:
        """Refuse the first of these rows, by its cell in that column."""
        if bad.any():
            row = 1 + int(np.argmax(bad))
            at = self._positions[name][0]
            with reading(self.file):
                raise InputError(f"{self.table.place(row, at)}: the {name} {self.table.rows[row, at]!r:.60} {fault}")

    def keep(self, rows: Mask) -> None:
        if not rows.all():
            self.table.rows = self.table.rows[np.r_[True, rows]]
            self.table.lines = self.table.lines[np.r_[True, rows]]

    def text(self, name: str) -> Texts:
        if name not in self:
            return np.full(len(self), "", object)
        at, *repeats = self._positions[name]
        if repeats:
            with reading(self.file):
                raise InputError(f"line {self.table.lines[0]} has two columns called {name!r}")
        cells: Texts = self.table.rows[1:, at]
        cells[pd.Series(cells, dtype=object).isin(MISSING).to_numpy()] = ""
        return cells

    def words(self, name: str) -> Texts:
        return as_ids(self.text(name), lower=True)

    def ids(self, name: str, required: bool = False) -> Texts:
        ids = as_ids(self.text(name))
        if required:
            self.require(name)
            self.refuse(ids == "", name, "is missing")
        return ids

    def keys(self, name: str) -> pd.Index:
        """The ids that name the rows."""
        keys = pd.Index(self.ids(name, required=True), dtype=object)
        self.refuse(keys.duplicated(), name, "is there twice")
        return keys

    def numbers(self, *names: str, signed: bool = False) -> dict[str, Floats]:
        """These columns by name, read together so that they share one decimal mark."""
        columns = {name: np.full(len(self), np.nan) for name in names}
        if filled := [name for name in columns if any(self.text(name))]:
            with reading(self.file):
                values = self.table.numbers(1, [self._positions[name][0] for name in filled], lenient=True)
            columns.update(zip(filled, values.T, strict=True))
        for name in () if signed else filled:
            self.refuse(columns[name] < 0, name, "is negative")
        return columns


def as_ids(cells: Any, lower: bool = False) -> Texts:
    """As text. A column of whole numbers with blanks comes out of pandas as 7.0, which is the id 7."""
    codes, names = pd.factorize(np.asarray(cells, object), use_na_sentinel=False)
    texts = (
        pd.Series(names, dtype=object)
        .map(str)
        .astype("string[pyarrow]")
        .str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    )
    ids: Texts = (texts.str.lower() if lower else texts).to_numpy(object)[codes]
    return ids
