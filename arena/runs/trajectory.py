"""From the engine's logged rows to tables and a summary."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from arena.core.compiled import Floats, Ints
from arena.engine.log import FIELDS, Records
from arena.engine.match import Match
from arena.results.result import Part

BATCH_CELLS = 2_000_000


def is_confined(match: Match) -> bool:
    """Whether some seat cannot take every path."""
    return bool(match.seats.every("confined").any() or match.seats.every("hops").any())


def seat_columns(match: Match, rows: Records) -> dict[str, Floats]:
    """The ledger's columns, each a round by a group of seats."""
    columns = {name: rows["seats"][name] for name in FIELDS}
    expected = np.array([agent.bound_is_expected for agent in match.groups.agents])
    if expected.any():
        columns["expected_bound"] = np.where(expected, columns["bound"], np.nan)
        columns["bound"] = np.where(expected, np.nan, columns["bound"])
    if not match.has_periods:
        del columns["total_regret"]
    if not match.options.swap:
        del columns["swap_regret"]
    if match.options.switches is None:
        del columns["tracking_regret"]
    if not is_confined(match):
        del columns["out_of_reach"]
    return columns


def _text(names: Iterable[str], indices: Ints) -> pa.Array:
    return pa.array(list(names), pa.large_string()).take(indices)


def rounds_table(match: Match, rows: Records) -> pa.Table:
    names = match.groups.names
    columns: dict[str, Any] = {name: values.ravel() for name, values in seat_columns(match, rows).items()}
    rounds = rows["round"].astype(np.int64).repeat(len(names))
    return pa.table(
        {
            "round": rounds,
            **({"period": match.period_of(rounds)} if match.has_periods else {}),
            "seat": _text(names, np.tile(np.arange(len(names)), len(rows))),
            **columns | {"action": columns["action"].astype(np.int64)},
            **{name: rows["measures"][:, at].repeat(len(names)) for at, name in enumerate(match.game.measures)},
        }
    )


def strategies_table(match: Match, rows: Records) -> pa.Table:
    groups = match.groups
    group, action = np.zeros((2, groups.columns), np.int64)
    label = np.zeros(rows["probability"].shape, np.int64)
    labels: list[str] = []
    for block in groups.blocks:
        numbers = codes = np.arange(block.columns.stop - block.columns.start)
        group[block.columns] = block.group
        action[block.columns] = numbers
        if match.layout.grows:
            names = rows["names"][:, block.columns].astype(np.int64)
            numbers = np.unique(names[names > 0]) - 1
            codes = np.searchsorted(numbers, names - 1)
        label[:, block.columns] = len(labels) + codes
        labels += match.game.labels(match, block.seat, numbers)
    held = np.flatnonzero(rows["names"]) if match.layout.grows else slice(None)
    return pa.table(
        {
            "round": rows["round"].astype(np.int64).repeat(groups.columns)[held],
            "seat": _text(groups.names, np.tile(group, len(rows))[held]),
            "action": np.tile(action, len(rows))[held],
            "probability": rows["probability"].ravel()[held],
            "average": rows["average"].ravel()[held],
            "label": _text(labels, label.ravel()[held]),
        }
    )


def link_days_table(match: Match, rows: Records) -> pa.Table:
    network = match.game.roads()
    assert network
    links = np.arange(len(network.tail))
    return pa.table(
        {
            "round": rows["round"].astype(np.int64).repeat(len(links)),
            "link": _text(network.link_names, np.tile(links, len(rows))),
            "flow": rows["flow"].ravel(),
            "time": rows["time"].ravel(),
        }
    )


BUILDERS = {"rounds": rounds_table, "strategies": strategies_table}


def final_measures(match: Match, row: Records) -> dict[str, float]:
    return dict(zip(match.game.measures, row["measures"], strict=True))


def final_seats(match: Match, row: Records) -> dict[str, dict[str, Any]]:
    """What the last logged row says of each group of seats."""
    groups = match.groups
    columns = {name: values[0].tolist() for name, values in seat_columns(match, row[None]).items()}
    del columns["action"], columns["reward"]
    averages = {}
    for block in groups.blocks:
        held = row["names"][block.columns] > 0 if match.layout.grows else slice(None)
        averages[block.group] = row["average"][block.columns][held]
    return {
        name: {"agent": str(agent), **{key: values[at] for key, values in columns.items()}, "average": averages.get(at)}
        for at, (name, agent) in enumerate(zip(groups.names, groups.agents, strict=True))
    }


class Trajectory:
    """Collects logged rows: in memory, or with a folder, in Parquet files as they come."""

    def __init__(self, match: Match, folder: Path | None) -> None:
        self.match = match
        self.folder = folder
        self.last = np.zeros((), match.record_type)
        self._builders = BUILDERS | ({"link_days": link_days_table} if match.logs_links else {})
        self._held: list[Records] = []
        self._cells = 0
        self._writers: dict[str, Any] = {}

    def add(self, rows: Records) -> None:
        if len(rows):
            self._held.append(rows)
            self.last = rows[-1, ...]
            self._cells += len(rows) * self.match.row_width
        if self._cells > BATCH_CELLS and self.folder:
            self._flush(self.folder, None)

    def _makers(self, match: Match, late: Records | None) -> dict[str, Callable[[], pa.Table]]:
        """Of the rows that are held, and of a last one that was logged too late to have its strategies."""
        self._held = [_joined([np.zeros(0, self.match.record_type), *self._held])]
        (rows,) = self._held
        with_late = rows if late is None else _joined([rows, late])
        return {
            name: functools.partial(build, match, rows if name == "strategies" else with_late)
            for name, build in self._builders.items()
        }

    def _flush(self, folder: Path, late: Records | None) -> None:
        import pyarrow.parquet as pq

        for name, make in self._makers(self.match, late).items():
            table = make()
            if name not in self._writers:
                repeating = ["seat", "action", "label", "link"]  # a dictionary on the floats would triple the time
                self._writers[name] = pq.ParquetWriter(
                    folder / f"{name}.parquet", table.schema, use_dictionary=repeating
                )
            if len(table):
                self._writers[name].write_table(table)
        self._held = []
        self._cells = 0

    def tables(self, match: Match, late: Records | None) -> dict[str, Part]:
        """Of a log in memory. They are built when asked for, as of `match`, which may be a copy."""
        return {name: functools.partial(_frame, make) for name, make in self._makers(match, late).items()}

    def close(self, late: Records | None) -> dict[str, Part]:
        if self.folder is None:
            return self.tables(self.match, late)
        self._flush(self.folder, late)
        for writer in self._writers.values():
            writer.close()
        return {name: self.folder.absolute() / f"{name}.parquet" for name in self._builders}


def _joined(parts: list[Records]) -> Records:
    """As plain numbers, since NumPy is slow to join records."""
    return np.concatenate([part.view(np.float64) for part in parts]).view(parts[0].dtype)


def _frame(make: Callable[[], pa.Table]) -> pd.DataFrame:
    return make().to_pandas()
