"""Tables of numbers whose first row and first column may be names: payoffs, experts' losses, daily costs."""

import re
from typing import Any

import numpy as np
import pandas as pd

from arena.formats.files import Source, reading, split_options
from arena.formats.numbers import is_number, spelt_number
from arena.formats.table import TOTALS, Table
from arena.games.experts import ExpertAdvice
from arena.networks.links import plain_name
from arena_agents.core.errors import InputError, unknown

TIME_COLUMNS = {"round", "day", "date", "timestamp", "step", "week", "month", "year"}
INDEX_COLUMNS = {"", "time", "t", "index", "id", "#"}  # only as the first; elsewhere they could be an expert's name
CORNER = re.compile(r"(?i)rows?|actions?|strateg(y|ies)|names?|labels?|id|index|unnamed: 0|.+[/\\].+")  # heads labels
TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}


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
    rows, header, labels = table.rows[:2000].tolist(), table.header, table.labels
    corner, top, side = rows[0][0], rows[0][1:], [row[0] for row in rows[1:]]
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
        only_row, heading = not side and not header, header and CORNER.fullmatch(corner)
        if labels is None and top and (only_row or heading or _are_names(table, "labels", side)):
            labels = True
        if header is None and labels is None:
            raise _ambiguous(table, "header", f"{corner!r} is its only text")
        if header is None and labels is False:
            header = True
        if labels is None and header is False:
            labels = True
    first_row, first_column = rows[0][bool(labels) :], [row[0] for row in rows[bool(header) :]]
    height, width = len(table.rows) - bool(header), len(first_row)
    if header is None and height > 1 and width and _counts(first_row, rows[1][bool(labels) :], height == width + 1):
        raise _ambiguous(table, "header", "it counts up")
    beside = [row[-1] for row in rows[bool(header) : 20]]
    if labels is None and width > 1 and height and _counts(first_column, beside, width == height + 1):
        raise _ambiguous(table, "labels", "it counts up")
    return bool(header), bool(labels)


def _rising(cells: list[str]) -> bool:
    values = np.array([spelt_number(cell, ".") for cell in cells], float)
    return bool((np.diff(values) > 0).all() and (len(values) > 1 or values[0] == 0))


def read_grid(table: Table) -> pd.DataFrame:
    header, labels = find_names(table)
    names = table.rows[0, int(labels) :].tolist() if header else None
    if names and len(names) > 1 and names[-1].lower() in TOTALS:
        raise InputError(f"column {table.columns[-1]} holds totals, not data; delete it, or give it another name")
    values = table.numbers(int(header), range(labels, len(table.columns)))
    return pd.DataFrame(values, table.rows[int(header) :, 0] if labels else None, names, copy=False)


def load_days(source: Source) -> pd.DataFrame:
    """A table of daily link costs: a row a day, a column a link."""
    path, options = split_options(source)
    with reading(path):
        return read_grid(_without_times(Table(path, options)))


def load_experts(source: Source, outcome: str | None = None) -> ExpertAdvice:
    """A row a round and a column an expert: opinions beside the `outcome` column, or else plain losses.

    A column called "outcome" is taken for it, and a column of dates or round numbers is left out.
    """
    path, options = split_options(source)
    with reading(path):
        outcome = options.pop("outcome", outcome)
        wanted = plain_name("outcome" if outcome is None else outcome)
        table = _without_times(Table(path, options), wanted)
        names = [plain_name(name) for name in table.rows[0]]
        if wanted not in names:
            if outcome is not None:
                raise unknown("outcome column", outcome, table.rows[0].tolist())
            try:
                return ExpertAdvice(losses=read_grid(table), name=path.name)
            except InputError as error:
                raise InputError(
                    f"{error}. If the table holds opinions, name the outcome's column with --outcome"
                ) from None
        if names.count(wanted) > 1:
            raise InputError(f"line {table.lines[0]} has two columns called {wanted!r}")
        truth = names.index(wanted)
        experts = [at for at in range(_has_labels(table, truth), len(names)) if at != truth]
        if not experts or len(table.rows) < 2:
            raise InputError("the table needs a column for an expert, and a row for a round")
        cells = _opinions(table, [*experts, truth])
        labels = [table.rows[0][at] for at in experts]
        return ExpertAdvice(opinions=cells[:, :-1], outcomes=cells[:, -1], experts=labels, name=path.name)


def _has_labels(table: Table, truth: int) -> bool:
    if table.labels is not None or truth == 0:
        return bool(table.labels and truth)
    first, outcomes = ([row[at].lower() for row in table.rows[1:2000]] for at in (0, truth))
    unlike = len(set(first)) == len(first) > 2 and not set(first) <= set(outcomes)
    if unlike and (not is_number(first[0]) or _counts(first, [""], False)):
        raise _ambiguous(table, "labels", "no value in it comes twice")
    return False


def _without_times(table: Table, kept: str | None = None) -> Table:
    """Leave out the columns that only say which round a row is."""
    names = [plain_name(name) for name in table.rows[0]]
    timed = [
        name != kept and (name in TIME_COLUMNS or (not at and name in INDEX_COLUMNS)) for at, name in enumerate(names)
    ]
    timed[0] &= table.labels is not False and (bool(names[0]) or not all(map(is_number, names[1:])))
    if any(timed) and not all(timed) and table.header is not False:
        table.rows, table.columns = table.rows[:, ~np.array(timed)], table.columns[~np.array(timed)]
        table.header, table.labels = True, False if timed[0] else table.labels
    return table


def _opinions(table: Table, columns: list[int]) -> Any:
    """Numbers if the outcomes are; else text, compared without regard to case."""
    codes, spellings = pd.factorize(table.rows[1:].take(columns, axis=1).ravel())
    codes, words = codes.reshape(-1, len(columns)), [spelling.casefold() for spelling in spellings]
    if missing := [code for code, word in enumerate(words) if word in MISSING]:
        row, column = np.argwhere(codes == missing[0])[0]
        raise InputError(f"{table.place(row + 1, columns[column])}: an opinion or outcome is missing")
    if set(words) <= {*TRUTHS, "0", "1"}:
        return np.array([TRUTHS.get(word, word) for word in words], float)[codes]
    return table.numbers(1, columns) if is_number(words[codes[0, -1]]) else np.array(words, object)[codes]
