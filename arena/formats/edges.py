"""Edge lists and trip lists: tables with a header and a row for each link or trip."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arena.formats.numbers import read_numbers
from arena.formats.table import Table
from arena.networks import links, trips
from arena.networks.links import plain_name
from arena_agents.core.errors import InputError, flag

INTEGER = re.compile("0|-?[1-9][0-9]{0,17}")
NODE_COLUMNS = ("from", "to", "origin", "destination")


def read_edges(path: Path, options: dict[str, Any]) -> pd.DataFrame:
    exact = flag("exact_names", options.pop("exact_names", False))
    edges = _read_records(Table(path, options), links.STANDARD, NODE_COLUMNS[:2])
    ends = [name for name in edges if links.STANDARD[name] in NODE_COLUMNS and edges[name].dtype.kind != "i"]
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
    return any(ends <= names for ends in ({"from", "to"}, {"source", "target"}, {"init_node", "term_node"}))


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
    at_ends = [at for at, kind in known.items() if kind in ends]
    codes, nodes = pd.factorize(table.rows[1:].take(at_ends, axis=1).ravel())
    if "" in nodes:
        row, column = divmod(int(np.argmax(nodes[codes] == "")), len(at_ends))
        raise InputError(f"{table.place(row + 1, at_ends[column])}: the node is missing")
    nodes = (
        nodes.astype(np.int64)
        if all(map(INTEGER.fullmatch, nodes))
        else np.array([unicodedata.normalize("NFC", node) for node in nodes], object)
    )
    columns |= {names[at]: nodes[codes[k :: len(at_ends)]] for k, at in enumerate(at_ends)}
    for at, kind in known.items():
        if kind == "polynomial":
            columns[names[at]] = [_polynomial(row[at], table.place(k, at)) for k, row in enumerate(table.rows[1:], 1)]
        elif kind == "name":
            columns[names[at]] = [cell or None for cell in table.rows[1:, at]]
    return pd.DataFrame(columns)


def _polynomial(cell: str, place: str) -> Any:
    return read_numbers(re.split(r",?\s+", cell.strip("[] ")), lambda _: place) if cell else None
