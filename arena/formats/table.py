"""The one reader of delimited text. It finds the separator, and leaves out titles and empty rows and columns."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from arena.core.arrays import MAX_CELLS
from arena.core.checks import choice, flag, within_limit
from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError
from arena.formats.files import only_options, read_text
from arena.formats.numbers import is_number, read_numbers
from arena.networks.headings import TOTALS

SEPARATORS = "\t;|,"  # a comma last, since it may be a decimal mark
MARKS = {"point": ".", "comma": ","}
TABLE_OPTIONS = ("header", "labels", "decimal")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


class Table:
    """`rows` is an array of the stripped cells; `lines` and `columns` number them as the file does.

    The options are `header` and `labels` (whether the first row and the first column hold names) and `decimal`.
    A last row of totals is refused, unless the caller says that it deals with `totals` itself.
    """

    def __init__(self, path: Path, options: dict[str, Any], totals: bool = False) -> None:
        only_options(options, *TABLE_OPTIONS)
        self.header, self.labels = (flag(key, options[key]) if key in options else None for key in ("header", "labels"))
        self.decimal = MARKS[choice("decimal mark", options["decimal"], MARKS)] if "decimal" in options else None
        text = read_text(path)
        if declared := re.match(r'"?sep=([,;|\t: ])"?[,;\t]*(?=\n)', text, re.IGNORECASE):
            text = text[declared.end() :]
        self.separator = declared[1] if declared else _separator(text)
        within_limit("cells", text.count(self.separator) if self.separator != " " else 0, MAX_CELLS + 10**6)
        self.rows, self.lines, self.columns = _trim(*_split(text, self.separator))
        if not totals:
            self.refuse_totals()

    def refuse_totals(self) -> None:
        if len(self.rows) > 1 and self.rows[-1, 0].lower().rstrip(":") in TOTALS:
            raise InputError(f"line {self.lines[-1]} is a row of totals, not data; delete it, or give it another name")

    def place(self, row: int, column: int) -> str:
        return f"line {self.lines[row]}, column {self.columns[column]}"

    def numbers(self, first_row: int, columns: Sequence[int], lenient: bool = False) -> Floats:
        if first_row >= len(self.rows) or not columns:
            raise InputError(f"line {self.lines[0]} has names, but there are no numbers to go with them")
        return read_numbers(
            self.rows[first_row:].take(columns, axis=1).ravel().tolist(),
            lambda at: self.place(first_row + at // len(columns), columns[at % len(columns)]),
            decimal=self.decimal,
            dots_may_group=self.separator == ";" and not self.decimal,
            lenient=lenient,
        ).reshape(-1, len(columns))


def _trim(rows: Any, lines: Ints, lengths: Ints) -> tuple[Any, Ints, Ints]:
    """The cells without titles and empty rows and columns, and the numbers of the lines and columns that are left."""
    filled = rows != ""
    if not filled.any():
        raise InputError("the file has no cells with anything in them")
    kept = np.flatnonzero(filled.any(axis=1))
    kept = kept[_count_titles(rows[kept[:20]], filled[kept[-200:]], lengths[kept[:20]]) :]
    rows, lines, lengths, filled = (by_row[kept] for by_row in (rows, lines, lengths, filled))
    one_short = len(kept) > 1 and lengths[0] == lengths[1] - 1 and filled[1, lengths[0]]
    if one_short and not any(map(is_number, rows[0])):  # a header without its corner, as R and aligned text have
        rows[0] = np.roll(rows[0], 1)
        filled[0] = np.roll(filled[0], 1)
        lengths[0] = lengths[1]
    columns = np.flatnonzero(filled.any(axis=0)) + 1
    if (lengths < columns[-1]).any():
        counts = np.bincount(lengths)
        usual = lengths[0] if counts[lengths[0]] == counts.max() else counts.argmax()
        odd = np.argmax(lengths < usual) if usual >= columns[-1] else np.argmax(filled[:, usual:].any(axis=1))
        raise InputError(f"line {lines[odd]} has {lengths[odd]} cells, where the other lines have {usual}")
    return rows[:, columns - 1] if len(columns) < rows.shape[1] else rows, lines, columns


def _count_titles(first_rows: Any, last_filled: Any, lengths: Ints) -> int:
    """A title is text above the table that fills too few cells to be its header."""
    counts = np.bincount(last_filled.sum(axis=1))
    usual = np.flatnonzero(counts == counts.max())[-1]
    margin = last_filled.any(axis=0).argmax()
    for at, (row, following) in enumerate(itertools.pairwise(first_rows)):
        cells = row[row != ""]
        lone = len(cells) == 1 and usual > 1 and any(row[: margin + 1])  # a one-column table's header fills another
        comment = cells[0].startswith("#") and lengths[at] != lengths[at + 1]
        short = len(cells) < usual - 1 and not any(map(is_number, following[margin + 1 :]))
        if is_number(cells[0]) or not (lone or comment or short):
            return at
    return len(first_rows) - 1


def _separator(text: str) -> str:
    """The first separator that splits most of the last lines, where no title is; else white space."""
    lines = [line[:5000] for line in text.rstrip().rsplit("\n", 40)[-40:] if line.strip()]
    lines = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines]
    first_lines = [re.sub(r'"[^"]*"', "x", line) for line in text.lstrip()[:100_000].split("\n", 20)[:20]]
    for separator in SEPARATORS:
        if separator != "," and _is_within_cells(separator, first_lines):
            continue
        if 2 * sum(separator in line for line in lines) > len(lines) or (
            lines and separator == "," and "," in lines[-1]
        ):
            return separator
    return next((separator for separator in SEPARATORS if separator in lines[-1]), " ")


def _is_within_cells(mark: str, first_lines: list[str]) -> bool:
    """Whether a header without this mark has as many commas as the rows that have it, as in `1,2,auto;bike`."""
    for at, header in enumerate(first_lines[:-1]):
        if mark in header:
            return False
        if header.count(",") > 1 and mark in "".join(first_lines[at:]):
            return all(line.count(",") == header.count(",") for line in first_lines[at:] if line.strip())
    return False


def _split(text: str, separator: str) -> tuple[Any, Ints, Ints]:
    """The stripped cells, padded to one width, and each row's line number and number of cells."""
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$", "", text.replace("\t", " "))
    cells = []
    ends = [0]
    lines = []
    try:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for row in filter(None, reader):
            cells += row
            ends.append(len(cells))
            lines.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; is a quotation mark left open?") from None
    lengths = np.diff(ends)
    within_limit("cells", len(lengths) * lengths.max(initial=0), MAX_CELLS + 10**6)
    grid = np.full((len(lengths), lengths.max(initial=0)), "", object)
    grid[np.arange(grid.shape[1]) < lengths[:, None]] = np.fromiter(map(str.strip, cells), object, len(cells))
    return grid, np.array(lines), lengths
