"""One match's trajectory."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.engine.game import Game
from arena.engine.log import Records
from arena.engine.match import Match
from arena.results.result import Result, table_property
from arena.results.summary import Summary, optional, spliced
from arena.runs.reach import held_back
from arena.runs.schedule import Schedule
from arena.runs.storing import restore_game, store_game
from arena.runs.trajectory import final_measures, final_seats

if TYPE_CHECKING:
    from arena.reports.panel import Panel

FIGURE_TABLES = ("nodes", "links", "equilibrium")


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunSummary(Summary):
    name: str | None = optional()
    game: str
    kind: str
    rounds: int
    seed: int | None
    mode: str
    feedback: str | Sequence[str]
    partial: bool
    facts: Mapping[str, Any] = spliced()  # the game's own
    out_of_reach: Sequence[str] | None = optional()
    measures: Mapping[str, float] = spliced()
    seats: Mapping[str, Mapping[str, Any]]


class Run(Result):
    """What `play` returns. docs/runs.md describes the columns."""

    kind = "run"
    rounds = table_property("rounds", "A row for each logged round and seat.")
    strategies = table_property("strategies", "A row for each logged round, seat and action.")
    links = table_property("links", "On a network: each link's flow.")
    routes = table_property("routes", "On a network: each listed route's flow.")

    held_back: Sequence[str] = ()  # of a match just played: the seats whose best path was out of reach

    @property
    def joint(self) -> Floats:
        """In a normal-form game: the average joint play, indexed by all players' actions."""
        if "joint" not in self.tables:
            raise InputError("joint play is kept only for a NormalForm, and only if it has at most 50 million payoffs")
        table = self.tables["joint"]
        joint = np.zeros(self.summary["actions"])
        joint[tuple(table.drop(columns="probability").to_numpy().T)] = table["probability"]
        return joint

    @functools.cached_property
    def game(self) -> Game:
        return restore_game(self.scenario["game"], self.tables)

    def store_inputs(self) -> None:
        if "game" not in self.scenario:
            self.scenario["game"], tables = store_game(self.game)
            self.tables.parts.update(tables)

    def figure_tables(self) -> dict[str, pd.DataFrame]:
        """The tables that figures are drawn from, thinned to about 1,000 rounds."""
        tables = {name: self.tables[name] for name in FIGURE_TABLES if name in self.tables}
        schedule = Schedule(self.scenario["log"], self.summary["rounds"])
        for name in "rounds", "strategies":
            tables[name] = self._thinned(name, schedule) if schedule.every else self.tables[name]
        return tables

    def _thinned(self, name: str, schedule: Schedule) -> pd.DataFrame:
        import pyarrow as pa
        import pyarrow.parquet as pq

        part = self.tables.parts[name]
        wanted = schedule.sample(self.summary["rounds"])
        if not isinstance(part, Path):
            return self.tables[name][self.tables[name]["round"].isin(wanted)]
        with pq.ParquetFile(part, pre_buffer=False) as file:  # in batches, since the whole may not fit in memory
            kept = [batch.filter(np.isin(batch["round"], wanted)) for batch in file.iter_batches(use_threads=False)]
        return pa.Table.from_batches(kept).to_pandas()

    def panels(self) -> list[Panel]:
        from arena.reports.matches import match_panels

        return list(match_panels(self.summary, self.figure_tables()))


def run_summary(match: Match, row: Records, scenario: Mapping[str, Any]) -> RunSummary:
    """From a run's last logged row, and what is known of the game."""
    rounds = int(row["round"])
    measures = final_measures(match, row)
    seats = final_seats(match, row)
    return RunSummary(
        name=scenario.get("title") or None,
        game=match.game.name,
        kind=match.game.kind,
        rounds=rounds,
        seed=scenario.get("seed"),
        mode=match.options.mode,
        feedback=match.options.feedback,
        partial=rounds < match.options.rounds,
        facts=match.game.facts({**measures, "seats": seats}, rounds),
        out_of_reach=held_back(seats, rounds) or None,
        measures=measures,
        seats=seats,
    )
