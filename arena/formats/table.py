"""The one reader of delimited text. It finds the separator, and leaves out titles and empty rows and columns."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena.formats.files import only_options, read_text
from arena.formats.numbers import is_number, read_numbers
from arena.games.arrays import MAX_CELLS
from arena_agents.core.errors import InputError, choice, flag, within_limit
from arena_agents.core.native import Floats

SEPARATORS = "\t;|,"  # a comma last, since it may be a decimal mark
MARKS = {"point": ".", "comma": ","}
TOTALS = {"total", "totals", "grand total", "sum", "subtotal"}
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


class Table:
    """Rows of stripped cells, all of one width, with their line numbers.

    The options are `header` and `labels` (whether the first row and the first column hold names) and `decimal`.
    """

    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        only_options(options, "header", "labels", "decimal")
        self.header, self.labels = (flag(key, options[key]) if key in options else None for key in ("header", "labels"))
        self.decimal = MARKS[choice("decimal mark", options["decimal"], MARKS)] if "decimal" in options else None
        text = read_text(path)
        if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
            text = text[declared.end() :]
        self.separator = declared[1] if declared else _separator(text)
        within_limit("cells", text.count(self.separator) if self.separator != " " else 0, MAX_CELLS + 10**6)
        numbered = [(line, row) for line, row in _split(text, self.separator) if any(row)]
        if not numbered:
            raise InputError("the file has no cells with anything in them")
        self.lines, self.rows = [line for line, _ in numbered], [row for _, row in numbered]
        self._drop_titles()
        self._square_up()
        if len(self.rows) > 1 and self.rows[-1][0].lower().rstrip(":") in TOTALS:
            raise InputError(f"line {self.lines[-1]} is a row of totals, not data; delete it, or give it another name")

    def _drop_titles(self) -> None:
        """A title is text above the table that fills too few cells to be its header."""
        filled = Counter(len(row) - row.count("") for row in self.rows[-200:])
        usual = max(filled, key=lambda count: (filled[count], count))
        margin = min(next(at for at, cell in enumerate(row) if cell) for row in self.rows[-200:])
        titles = 0
        for row, following in itertools.pairwise(self.rows[:20]):
            cells = [cell for cell in row if cell]
            # A one-column table's header also fills one cell, but not the first.
            lone = len(cells) == 1 and usual > 1 and any(row[: margin + 1])
            comment = cells[0].startswith("#") and len(row) != len(following)
            short = len(cells) < usual - 1 and not any(map(is_number, following[margin + 1 :]))
            if is_number(cells[0]) or not (lone or comment or short):
                break
            titles += 1
        del self.rows[:titles], self.lines[:titles]

    def _square_up(self) -> None:
        rows = self.rows
        lengths = Counter(map(len, rows))
        usual = max(lengths, key=lambda length: (lengths[length], length == len(rows[0])))
        if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1 and not any(map(is_number, rows[0])) and rows[1][-1]:
            rows[0].insert(0, "")  # a header without its corner, as R and aligned text have
            usual = len(rows[0])
        for line, row in zip(self.lines, rows, strict=True):
            if len(row) != usual:
                if any(row[usual:]) or (len(row) < usual and any(any(other[len(row) :]) for other in rows)):
                    raise InputError(f"line {line} has {len(row)} cells, where the other lines have {usual}")
                row[:] = (row + [""] * usual)[:usual]
        empty = {at for at in range(usual) if not rows[0][at] and not any(row[at] for row in rows)}
        self.columns = [at + 1 for at in range(usual) if at not in empty]
        if empty:
            self.rows = [[row[column - 1] for column in self.columns] for row in rows]

    def cells(self, first_row: int, columns: Sequence[int]) -> list[str]:
        """Some columns' cells from a row on, row by row."""
        if list(columns) == list(range(len(self.columns))):
            return list(itertools.chain.from_iterable(self.rows[first_row:]))
        return [row[column] for row in self.rows[first_row:] for column in columns]

    def place(self, row: int, column: int) -> str:
        return f"line {self.lines[row]}, column {self.columns[column]}"

    def numbers(self, first_row: int, columns: Sequence[int], lenient: bool = False) -> Floats:
        if first_row >= len(self.rows) or not columns:
            raise InputError(f"line {self.lines[0]} has names, but there are no numbers to go with them")
        return read_numbers(
            self.cells(first_row, columns),
            lambda at: self.place(first_row + at // len(columns), columns[at % len(columns)]),
            decimal=self.decimal,
            dots_may_group=self.separator == ";" and not self.decimal,
            lenient=lenient,
        ).reshape(-1, len(columns))


def _separator(text: str) -> str:
    """The first separator that splits most of the last lines, where no title is; else white space."""
    lines = [line[:5000] for line in text.rstrip().rsplit("\n", 40)[-40:] if line.strip()]
    lines = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines]
    for separator in SEPARATORS:
        if 2 * sum(separator in line for line in lines) > len(lines) or (
            lines and separator == "," and "," in lines[-1]
        ):
            return separator
    return next((separator for separator in SEPARATORS if separator in lines[-1]), " ")


def _split(text: str, separator: str) -> list[tuple[int, list[str]]]:
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$", "", text.replace("\t", " "))
    try:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    except ValueError:
        raise InputError(f"line 1: {separator!r} cannot separate cells") from None
    try:
        return [(reader.line_num, list(map(str.strip, row))) for row in reader]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; is a quotation mark left open?") from None
