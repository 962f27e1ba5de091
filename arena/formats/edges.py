"""Edge lists and trip lists: tables with a header and a row for each link or trip."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arena.core.checks import flag
from arena.core.errors import InputError
from arena.formats.numbers import read_numbers
from arena.formats.table import Table
from arena.networks import links, trips
from arena.networks.columns import FileNotes
from arena.networks.costs import TIMES
from arena.networks.headings import Heading, is_named, plain_name, read_ignore

INTEGER = re.compile("0|-?[1-9][0-9]{0,17}")
DURATION = re.compile(r"\d+ days?|(\d+ days?,? )?\d+:\d\d:\d\d(\.\d+)?")  # as pandas and spreadsheets write one
NODE_COLUMNS = ("from", "to", "origin", "destination")


def read_edges(path: Path, options: dict[str, Any]) -> pd.DataFrame:
    exact = flag("exact_names", options.pop("exact_names", False))
    edges = _read_records(path, options, links.STANDARD, NODE_COLUMNS[:2])
    ends = [name for name in edges if Heading(name).meaning(links.STANDARD) in NODE_COLUMNS]
    ends = [name for name in ends if edges[name].dtype.kind != "i"]
    spellings: dict[str, str] = {}
    for node in () if exact else pd.unique(edges[ends].to_numpy().ravel()):
        twin = spellings.setdefault(unicodedata.normalize("NFKC", node).casefold().rstrip("."), node)
        if twin != node:
            raise InputError(
                f"the nodes {twin!r} and {node!r} look like one; spell them alike, "
                "or add :exact_names=true to the file's name if they are two"
            )
    return edges


def is_edge_list(table: Table) -> bool:
    names = set(map(plain_name, table.rows[0]))
    usual = ({"from", "to"}, {"source", "target"}, {"init_node", "term_node"}, {"from_node", "to_node"})
    return any(ends <= names for ends in usual)


def read_trip_list(path: Path, options: dict[str, Any]) -> pd.DataFrame:
    return _read_records(path, options, trips.STANDARD, NODE_COLUMNS[2:])


def _read_records(
    path: Path, options: dict[str, Any], standard: Mapping[str, str], ends: tuple[str, ...]
) -> pd.DataFrame:
    """Every column but those to ignore, under its own heading. Unknown ones stay text, for `Network` to judge."""
    ignore = options.pop("ignore", ())
    table = Table(path, options)
    ignore = read_ignore(ignore, table.rows[0])
    headings = {at: Heading(text) for at, text in enumerate(table.rows[0])}
    kinds = {at: heading.meaning(standard) for at, heading in headings.items() if not is_named(heading, ignore)}
    names = [plain_name(headings[at].text) for at, kind in kinds.items() if kind]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"line {table.lines[0]} has two columns called {repeated[0]!r}")
    if not set(ends) <= set(kinds.values()) or len(table.rows) < 2:
        fix = "; for a matrix of trips, pass pandas.read_csv(path, index_col=0)" if "origin" in ends else ""
        raise InputError(
            f"line {table.lines[0]} must be a header with columns {ends[0]} and {ends[1]}, above the rows{fix}"
        )
    columns = _read_columns(table, kinds, ends)
    _require_every_capacity(table, [(kind, columns[at]) for at, kind in kinds.items()])
    records = pd.DataFrame({at: columns[at] for at in kinds}).set_axis([headings[at].text for at in kinds], axis=1)
    FileNotes(path.name, ignore).attach(records)
    return records


def _read_columns(table: Table, kinds: Mapping[int, str | None], ends: tuple[str, ...]) -> dict[int, Any]:
    """Each column's values, read as its kind requires."""
    columns = _nodes(table, [at for at, kind in kinds.items() if kind in ends])
    for at, kind in kinds.items():
        cells = table.rows[1:, at]
        if kind == "polynomial":
            columns[at] = [_polynomial(cell, table.place(row, at)) for row, cell in enumerate(cells, 1)]
        elif kind in (None, "name"):
            columns[at] = pd.Series(np.where(cells == "", None, cells), dtype=object)
        elif kind not in ends and all(DURATION.fullmatch(cell) for cell in cells if cell) and any(cells):
            columns[at] = _durations(table, at)
    return columns | _numbers(table, {at: kind for at, kind in kinds.items() if at not in columns})


def _require_every_capacity(table: Table, columns: list[tuple[str | None, Any]]) -> None:
    """Beside a time, a blank would make the link one that never jams, and it is as likely to be a slip."""
    has_time, has_capacity = (
        np.any([pd.notna(values) for kind, values in columns if kind in wanted], axis=0)
        for wanted in (TIMES, ["capacity"])
    )
    if has_capacity.any() and (blank := has_time & ~has_capacity).any():
        line = table.lines[1 + int(np.argmax(blank))]
        raise InputError(f"line {line} has a time and no capacity; give it one, or inf if the link never jams")


def _numbers(table: Table, kinds: Mapping[int, str | None]) -> dict[int, Any]:
    """Read together, so that they share one decimal mark."""
    if not kinds:
        return {}
    columns = dict(zip(kinds, table.numbers(1, list(kinds), lenient=True).T, strict=True))
    for at, values in columns.items():
        # A graph's weights may be negative where only its capacities are wanted.
        if kinds[at] != "weight" and (values < 0).any():
            raise InputError(
                f"{table.place(1 + int(np.argmax(values < 0)), at)}: a negative {kinds[at]} is not allowed"
            )
    return columns


def _durations(table: Table, at: int) -> Any:
    try:
        return pd.to_timedelta(table.rows[1:, at])
    except (ValueError, OverflowError) as error:
        raise InputError(f"column {table.columns[at]} has a duration that cannot be read: {error}") from None


def _nodes(table: Table, at_ends: list[int]) -> dict[int, Any]:
    codes, nodes = pd.factorize(table.rows[1:].take(at_ends, axis=1).ravel())
    if "" in nodes:
        row, column = divmod(int(np.argmax(nodes[codes] == "")), len(at_ends))
        raise InputError(f"{table.place(row + 1, at_ends[column])}: the node is missing")
    nodes = (
        nodes.astype(np.int64)
        if all(map(INTEGER.fullmatch, nodes))
        else np.array([unicodedata.normalize("NFC", node) for node in nodes], object)
    )
    return {at: nodes[codes[k :: len(at_ends)]] for k, at in enumerate(at_ends)}


def _polynomial(cell: str, place: str) -> Any:
    return read_numbers(re.split(r",?\s+", cell.strip("[] ")), lambda _: place) if cell else None
