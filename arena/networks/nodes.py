"""What `Network` is told of its nodes: a list of them, or a table as `node_table` gives."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import pandas as pd

from arena.core.errors import InputError, unknown
from arena.networks.geometry import Positions, table_crs

COLUMNS = ("node", "through", "x", "y", "crs")


class Nodes(NamedTuple):
    names: list[Hashable]
    zones: list[Hashable]
    positions: Positions | None = None
    crs: str | None = None


def read_nodes(nodes: Iterable[Hashable] | pd.DataFrame) -> Nodes:
    if not isinstance(nodes, pd.DataFrame):
        return Nodes(list(nodes), zones=[])
    table: pd.DataFrame = nodes
    for column in table:
        if column not in COLUMNS:
            raise unknown("column of nodes", column, COLUMNS)
    if "node" not in table or ("x" in table) != ("y" in table):
        raise InputError("a table of nodes needs a column 'node', and both of 'x' and 'y' or neither")
    if "through" in table and not table["through"].isin([True, False]).all():
        raise InputError("the nodes' column 'through' must be true or false in every row")
    names = table["node"].tolist()
    zones = table["node"][~table["through"].astype(bool)].tolist() if "through" in table else []
    positions = dict(zip(names, table[["x", "y"]].to_numpy().tolist(), strict=True)) if "x" in table else None
    return Nodes(names, zones, positions, table_crs(table))
