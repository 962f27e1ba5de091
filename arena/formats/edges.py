"""Edge lists and trips: tables with a header and a row for each link, trip or origin."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arena.core.checks import flag
from arena.core.errors import InputError
from arena.formats.files import only_options
from arena.formats.numbers import is_number, read_numbers
from arena.formats.table import TABLE_OPTIONS, Table
from arena.networks import links, trips
from arena.networks.columns import FileNotes, how_to_map
from arena.networks.costs import TIMES
from arena.networks.headings import Heading, choose_columns, meanings, plain_name, read_ignore
from arena.networks.wide import heads_a_matrix

INTEGER = re.compile("0|-?[1-9][0-9]{0,17}")
DURATION = re.compile(r"\d+ days?|(\d+ days?,? )?\d+:\d\d:\d\d(\.\d+)?")  # as pandas and spreadsheets write one
DASHES = ("-", "\u2013", "\u2014")  # no trips, in a matrix
COLUMN_OPTIONS = ("columns", "ignore")


def read_edges(table: Table, name: str, options: Mapping[str, Any]) -> pd.DataFrame:
    exact = flag("exact_names", options.get("exact_names", False))
    edges = _read_records(table, FileNotes(name), options, links.STANDARD)
    kinds = meanings([Heading(label) for label in edges], links.STANDARD)
    ends = [label for label, kind in zip(edges, kinds, strict=True) if kind in ("from", "to")]
    ends = [label for label in ends if edges[label].dtype.kind != "i"]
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
    """Whether the header is clearly one of links. `head`, `tail`, `a` and `b` may as well be a matrix's actions."""
    names = set(map(plain_name, table.rows[0]))
    usual = ({"from", "to"}, {"source", "target"}, {"init_node", "term_node"}, {"from_node", "to_node"})
    if any(ends <= names for ends in usual):
        return True
    kinds = set(meanings([Heading(text) for text in table.rows[0] if len(text) > 1], links.STANDARD))
    return {"from", "to"} <= kinds and bool(kinds - {"from", "to", "name", None})


def read_trip_table(path: Path, options: dict[str, Any], file: FileNotes) -> pd.DataFrame:
    """A row for each trip, or a row for each origin and a column for each destination."""
    only_options(options, *TABLE_OPTIONS, *COLUMN_OPTIONS)
    table = Table(path, {key: options[key] for key in TABLE_OPTIONS if key in options}, totals=True)
    if not options.keys() & {*COLUMN_OPTIONS} and (matrix := _read_matrix(table)) is not None:
        file.attach(matrix)
        return matrix
    table.refuse_totals()
    if "columns" not in options and all(map(is_number, table.rows[0])):
        raise InputError(
            f"line {table.lines[0]} must be a header, and it holds only numbers. A list of trips needs the header "
            "origin,destination,demand. A matrix needs its destinations above it, and also its origins in a first "
            "column, under a corner such as origin/destination"
        )
    return _read_records(table, file, options, trips.STANDARD)


def _read_matrix(table: Table) -> pd.DataFrame | None:
    """The trips with their origins and destinations as labels, or None if the table is not laid out so."""
    # A pivot table has a line above its destinations that only says what they are.
    captions = table.rows[0, 1:].tolist()
    has_caption = "" in captions[1:] or (len(captions) > 1 and len(set(captions)) == 1 and not is_number(captions[0]))
    top = 1 if len(table.rows) > 2 and has_caption and "" not in table.rows[1, 1:] else 0
    corner, *destinations = map(_label, table.rows[top])
    origins = list(map(_label, table.rows[top + 1 :, 0]))
    if not heads_a_matrix(corner, origins, destinations, trips.STANDARD):
        return None
    for labels, place in (destinations, lambda at: (top, at + 1)), (origins, lambda at: (top + 1 + at, 0)):
        if "" in labels:
            raise InputError(f"{table.place(*place(labels.index('')))}: the node is missing")
    cells = table.rows[top + 1 :, 1:]
    for dash in DASHES:
        cells[cells == dash] = ""
    values = table.numbers(top + 1, range(1, len(table.columns)), lenient=True)
    return pd.DataFrame(values, pd.Index(origins, name=corner), destinations)


def _label(cell: str) -> str:
    """pandas writes the node 7 as 7.0 if its column once had a blank."""
    return unicodedata.normalize("NFC", re.sub(r"^(\d+)\.0$", r"\1", cell))


def _read_records(
    table: Table, file: FileNotes, options: Mapping[str, Any], standard: Mapping[str, str]
) -> pd.DataFrame:
    """Every column but those to ignore, under its heading. Unknown ones stay text, for `Network` to judge."""
    ignore = read_ignore(options.get("ignore", ()), table.rows[0])
    headings = choose_columns(table.rows[0].tolist(), standard, options.get("columns", {}), ignore)
    kinds = dict(zip(headings, meanings(list(headings.values()), standard), strict=True))
    names = [plain_name(headings[at].text) for at, kind in kinds.items() if kind]
    if repeated := [each for each in names if names.count(each) > 1]:
        raise InputError(f"line {table.lines[0]} has two columns called {repeated[0]!r}")
    ends = (standard["from"], standard["to"])
    lacking = [end for end in ends if end not in kinds.values()]
    if lacking or len(table.rows) < 2:
        fix = f". {how_to_map(lacking[0], file, 'demand' in standard)}" if lacking else ""
        raise InputError(
            f"line {table.lines[0]} must be a header with columns {ends[0]} and {ends[1]}, above the rows{fix}"
        )
    columns = _read_columns(table, kinds, ends)
    _require_every_capacity(table, [(kind, columns[at]) for at, kind in kinds.items()])
    records = pd.DataFrame({at: columns[at] for at in kinds}).set_axis([headings[at].text for at in kinds], axis=1)
    file._replace(ignore=file.ignore or ignore).attach(records)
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
