"""Edge lists and trip lists: tables with a header and a row for each link or trip."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from arena.formats.numbers import read_numbers
from arena.formats.table import Table
from arena.networks import links, trips
from arena.networks.links import plain_name
from arena_agents.core.errors import InputError

NODE_COLUMNS = ("from", "to", "origin", "destination")


def read_edges(path: Path, options: dict[str, Any]) -> pd.DataFrame:
    return _read_records(Table(path, options), links.STANDARD, NODE_COLUMNS[:2])


def read_trip_list(path: Path, options: dict[str, Any]) -> pd.DataFrame:
    return _read_records(Table(path, options), trips.STANDARD, NODE_COLUMNS[2:])


def _read_records(table: Table, standard: Mapping[str, str], ends: tuple[str, ...]) -> pd.DataFrame:
    """The known columns. One with a name near a known one is taken for a slip, and others are left out."""
    names = [plain_name(re.sub(r"\s*[(\[].*[)\]]$", "", name)) for name in table.rows[0]]  # less a unit, as in time (s)
    known = {at: standard[name] for at, name in enumerate(names) if name in standard}
    for at, name in enumerate(names):
        if at in known and names.count(name) > 1:
            raise InputError(f"line {table.lines[0]} has two columns called {name!r}")
        if at not in known and (near := difflib.get_close_matches(name, standard, 1, 0.75)):
            raise InputError(f"{table.place(0, at)}: unknown column {table.rows[0][at]!r}. Did you mean {near[0]!r}?")
    if not set(ends) <= set(known.values()) or len(table.rows) < 2:
        raise InputError(f"line {table.lines[0]} must be a header with columns {ends[0]} and {ends[1]}, above the rows")
    columns: dict[str, Any] = {}
    numeric = [at for at, kind in known.items() if kind not in (*ends, "name", "polynomial")]
    if numeric:
        values = table.numbers(1, numeric, lenient=True)
        columns |= {names[at]: values[:, k] for k, at in enumerate(numeric)}
    text = {at: [row[at] for row in table.rows[1:]] for at in known if at not in numeric}
    nodes = {cell for at, cells in text.items() if known[at] in ends for cell in cells}
    integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", node) for node in nodes)
    for at, cells in text.items():
        if known[at] in ends and "" in cells:
            raise InputError(f"{table.place(cells.index('') + 1, at)}: the node is missing")
        if known[at] == "polynomial":
            columns[names[at]] = [_polynomial(cell, table.place(row, at)) for row, cell in enumerate(cells, 1)]
        else:
            columns[names[at]] = list(map(int, cells)) if integers and known[at] in ends else [c or None for c in cells]
    return pd.DataFrame(columns)


def _polynomial(cell: str, place: str) -> Any:
    return read_numbers(re.split(r",?\s+", cell.strip("[] ")), lambda _: place) if cell else None
