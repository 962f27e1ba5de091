"""Tables of numbers whose first row and first column may be names: payoffs, experts' losses, daily costs."""

import re

import numpy as np
import pandas as pd

from arena.core.errors import InputError
from arena.formats.files import Source, reading, split_options
from arena.formats.numbers import is_number, spelt_number
from arena.formats.table import Table
from arena.games.expert_columns import INDEX_COLUMNS, TIME_COLUMNS
from arena.networks.headings import TOTALS, plain_name

CORNER = re.compile(r"(?i)rows?|actions?|strateg(y|ies)|names?|labels?|id|index|unnamed: 0|.+[/\\].+")  # heads labels


def _ambiguous(table: Table, option: str, why: str) -> InputError:
    part = f"line {table.lines[0]}" if option == "header" else f"column {table.columns[0]}"
    return InputError(
        f"{part} could be names or numbers, since {why}; add :{option}=true to the file's name if they are names, "
        f"or :{option}=false if not"
    )


def _are_names(table: Table, option: str, cells: list[str]) -> bool:
    """Whether the first row or column (less the corner) holds names, judged by its own cells."""
    text = [cell for cell in cells if cell and not is_number(cell)]
    if text and len(text) < len(cells) - cells.count(""):
        raise _ambiguous(table, option, f"it mixes numbers with text such as {text[0]!r}")
    return bool(text)


def _counts(cells: list[str], others: list[str], square: bool) -> bool:
    """Whether cells read 0, 1, 2 or 1, 2, 3 in a way that payoffs seldom do."""
    start = 0 if cells[0] == "0" else 1
    if len(cells) < 2 or any(cell != str(at) for at, cell in enumerate(cells, start)):
        return False
    return len(cells) >= 3 + start or (square and len(cells) > 2) or all("." in cell or "," in cell for cell in others)


def find_names(table: Table) -> tuple[bool, bool]:
    """Whether there is a header, and a column of labels."""
    rows = table.rows[:2000].tolist()
    header = table.header
    labels = table.labels
    corner = rows[0][0]
    top = rows[0][1:]
    side = [row[0] for row in rows[1:]]
    text_corner = not is_number(corner)
    if not corner and top and side and header is not False and labels is not False:
        named = any(cell and not is_number(cell) for cell in top + side)
        if named or header or labels or (_rising(top) and _rising(side)):
            return True, True
        raise InputError(
            f"{table.place(0, 0)} is empty; fill it, or add :header=true if the first row and column are names"
        )
    if text_corner:  # it belongs to a header or to labels, or to both
        if header is None and (not top or _are_names(table, "header", top)):
            header = True
        only_row = not side and not header
        heading = header and CORNER.fullmatch(corner)
        if labels is None and top and (only_row or heading or _are_names(table, "labels", side)):
            labels = True
        if header is None and labels is None:
            raise _ambiguous(table, "header", f"{corner!r} is its only text")
        if header is None and labels is False:
            header = True
        if labels is None and header is False:
            labels = True
    _refuse_counting(table, rows, header, labels)
    return bool(header), bool(labels)


def _refuse_counting(table: Table, rows: list[list[str]], header: bool | None, labels: bool | None) -> None:
    """A first row or column that is still in doubt, and counts up, may be names."""
    top = 1 if header else 0
    left = 1 if labels else 0
    first_row = rows[0][left:]
    first_column = [row[0] for row in rows[top:]]
    height, width = len(table.rows) - top, len(first_row)
    if header is None and height > 1 and width and _counts(first_row, rows[1][left:], height == width + 1):
        raise _ambiguous(table, "header", "it counts up")
    beside = [row[-1] for row in rows[top:20]]
    if labels is None and width > 1 and height and _counts(first_column, beside, width == height + 1):
        raise _ambiguous(table, "labels", "it counts up")


def _rising(cells: list[str]) -> bool:
    values = np.array([spelt_number(cell, ".") for cell in cells], float)
    return bool((np.diff(values) > 0).all() and (len(values) > 1 or values[0] == 0))


def read_grid(table: Table, blanks: bool = False) -> pd.DataFrame:
    header, labels = find_names(table)
    top = 1 if header else 0
    left = 1 if labels else 0
    names = table.rows[0, left:].tolist() if header else None
    if names and len(names) > 1 and names[-1].lower() in TOTALS:
        raise InputError(f"column {table.columns[-1]} holds totals, not data; delete it, or give it another name")
    values = table.numbers(top, range(left, len(table.columns)), blanks)
    return pd.DataFrame(values, table.rows[top:, 0] if labels else None, names, copy=False)


def load_days(source: Source) -> pd.DataFrame:
    """A table of daily link costs: a row a day, a column a link."""
    path, options = split_options(source)
    with reading(path):
        return read_grid(without_times(Table(path, options)))


def without_times(table: Table) -> Table:
    """Leave out the columns that only say which round a row is."""
    names = [plain_name(name) for name in table.rows[0]]
    timed = [name in TIME_COLUMNS or (not at and name in INDEX_COLUMNS) for at, name in enumerate(names)]
    timed[0] &= table.labels is not False and (bool(names[0]) or not all(map(is_number, names[1:])))
    if any(timed) and not all(timed) and table.header is not False:
        table.rows = table.rows[:, ~np.array(timed)]
        table.columns = table.columns[~np.array(timed)]
        table.header = True
        table.labels = False if timed[0] else table.labels
    return table
