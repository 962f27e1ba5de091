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
    return pa.table(
        {
            "round": rows["round"].astype(np.int64).repeat(len(names)),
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
        self._held: list[Records] = []
        self._cells = 0
        self._writers: dict[str, Any] = {}

    def add(self, rows: Records) -> None:
        if len(rows):
            self._held.append(rows)
            self.last = rows[-1, ...]
            self._cells += len(rows) * self.match.row_width
        if self._cells > BATCH_CELLS:
            self._flush()

    def _take_held(self) -> Records:
        rows = np.concatenate(self._held)
        self._held = []
        self._cells = 0
        return rows

    def _flush(self) -> None:
        if self.folder is None or not self._held:
            return
        import pyarrow.parquet as pq

        rows = self._take_held()
        for name, build in BUILDERS.items():
            table = build(self.match, rows)
            if name not in self._writers:
                repeating = ["seat", "action", "label"]  # trying a dictionary on the floats would triple the time
                self._writers[name] = pq.ParquetWriter(
                    self.folder / f"{name}.parquet", table.schema, use_dictionary=repeating
                )
            self._writers[name].write_table(table)

    def close(self) -> dict[str, Part]:
        self._flush()
        for writer in self._writers.values():
            writer.close()
        if self.folder:
            return {name: self.folder.absolute() / f"{name}.parquet" for name in BUILDERS}
        rows = self._take_held()
        return {name: functools.partial(_frame, build, self.match, rows) for name, build in BUILDERS.items()}


def _frame(build: Callable[[Match, Records], pa.Table], match: Match, rows: Records) -> pd.DataFrame:
    return build(match, rows).to_pandas()
