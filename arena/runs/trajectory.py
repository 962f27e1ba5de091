"""From the engine's logged rows to tables and a summary."""

from pathlib import Path
from typing import Any

import numpy as np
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
    terms = match.options
    columns = {name: rows["seats"][name] for name in FIELDS}
    expected = np.array([agent.bound_is_expected for agent in match.groups.agents])
    if expected.any():
        columns["expected_bound"] = np.where(expected, columns["bound"], np.nan)
        columns["bound"] = np.where(expected, np.nan, columns["bound"])
    unasked = ["swap_regret"] * (not terms.swap) + ["tracking_regret"] * (terms.switches is None)
    if not is_confined(match):
        unasked.append("out_of_reach")
    return {name: values for name, values in columns.items() if name not in unasked}


def _text(names: Any, indices: Ints) -> pa.Array:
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
    label, labels = np.zeros(rows["probability"].shape, np.int64), []  # type: ignore[var-annotated]
    for block in groups.blocks:
        numbers = codes = np.arange(block.columns.stop - block.columns.start)
        group[block.columns], action[block.columns] = block.group, numbers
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


def final_summary(match: Match, row: Records) -> dict[str, Any]:
    """What the last logged row says."""
    rows = row[None]
    groups = match.groups
    columns = {name: values[0].tolist() for name, values in seat_columns(match, row[None]).items()}
    del columns["action"], columns["reward"]
    averages = {
        block.group: rows["average"][0, block.columns][
            rows["names"][0, block.columns] > 0 if match.layout.grows else slice(None)
        ]
        for block in groups.blocks
    }
    seats = {
        name: {"agent": str(agent), **{key: values[at] for key, values in columns.items()}, "average": averages.get(at)}
        for at, (name, agent) in enumerate(zip(groups.names, groups.agents, strict=True))
    }
    return dict(zip(match.game.measures, rows["measures"][0], strict=True)) | {"seats": seats}


class Trajectory:
    """Collects logged rows: in memory, or with a folder, in Parquet files as they come."""

    def __init__(self, match: Match, folder: Path | None) -> None:
        self.match, self.folder = match, folder
        self.last = np.zeros((), match.record_type)
        self._held: list[Records] = []
        self._cells = 0
        self._writers: dict[str, Any] = {}

    def add(self, rows: Records) -> None:
        if len(rows):
            self._held.append(rows)
            self.last, self._cells = rows[-1, ...], self._cells + len(rows) * self.match.row_width
        if self._cells > BATCH_CELLS:
            self._flush()

    def _flush(self) -> None:
        if self.folder is None or not self._held:
            return
        import pyarrow.parquet as pq

        rows, self._held, self._cells = np.concatenate(self._held), [], 0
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
        rows, self._held = np.concatenate(self._held), []
        return {name: lambda build=build: build(self.match, rows).to_pandas() for name, build in BUILDERS.items()}  # type: ignore[misc]
