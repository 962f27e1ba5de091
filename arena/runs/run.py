"""One match's trajectory."""

from __future__ import annotations

import bisect
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arena.agent.base import Agent
from arena.agent.registry import make_agents
from arena.answers.trace import FIRST_ROUNDS, Rounds, Trace, chosen_rounds
from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError
from arena.engine.game import Game
from arena.engine.log import Records
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.reports.distances import distance_table
from arena.results.result import Part, Result, Tables, table_property
from arena.results.summary import Summary, optional, spliced
from arena.runs.options import options_in
from arena.runs.reach import held_back
from arena.runs.schedule import Schedule
from arena.runs.storing import require_same_rules, restore_game, store_game
from arena.runs.tracing import trace_match
from arena.runs.trajectory import final_measures, final_seats

if TYPE_CHECKING:
    from arena.reports.panel import Panel

FIGURE_TABLES = ("nodes", "links", "equilibrium", "periods")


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
    periods: int | None = optional()  # between events, if there are several; regrets, gaps and times are of the last
    facts: Mapping[str, Any] = spliced()  # the game's own
    out_of_reach: Sequence[str] | None = optional()
    measures: Mapping[str, float] = spliced()
    seats: Mapping[str, Mapping[str, Any]]
    pending: Sequence[Mapping[Any, Any]] | None = optional()  # forecasts of the rounds that await their outcome


class Run(Result):
    """What `play` returns. docs/runs.md describes the columns."""

    kind = "run"
    rounds = table_property("rounds", "A row for each logged round and seat.")
    strategies = table_property("strategies", "A row for each logged round, seat and action.")
    links = table_property("links", "On a network: each link's flow.")
    routes = table_property("routes", "On a network: each listed route's flow.")
    periods = table_property("periods", "In a crowd: a row for each period between events, and each group of seats.")
    classes = table_property("classes", "In a crowd with classes of driver: each class's mean trip on the last day.")
    experts = table_property("experts", "With a table of opinions: each expert's mean loss, beside the forecast's.")
    paths = table_property("paths", "In the flow game: the average play as a feasible flow, path by path.")

    cast: Sequence[Agent] = ()  # of a match just played: its agents, which need not be registered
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

    @property
    def link_days(self) -> pd.DataFrame:
        """On a network: each link's flow and time on each logged day."""
        if "link_days" not in self.tables:
            raise InputError("this run has no flows by day; play with log_links=True")
        return self.tables["link_days"]

    @property
    def forecasts(self) -> pd.DataFrame:
        """With a table of opinions: every round's date, forecast, outcome and loss, whichever were logged."""
        if "forecasts" not in self.tables:
            raise InputError(
                "this run has no forecasts; they are made when expert advice is played on a table of opinions and "
                "outcomes, and not on losses or against an adversary"
            )
        return self.tables["forecasts"]

    def trace(self, rounds: Rounds = FIRST_ROUNDS) -> Trace:
        """Round by round, what a lecture would show: of the first so many rounds, of a range of them, or of "all".

        They are played again from the seed, and refused if they then differ from the log.
        """
        scenario = self.scenario
        if "agents" not in scenario:
            raise InputError(f"a trace plays a match again, and this {self.kind} does not hold the agents to do so")
        if "game" in scenario:
            require_same_rules(scenario["game"], self.game)
        played = self.summary["rounds"]
        wanted = chosen_rounds(rounds, played)
        options = MatchOptions(**options_in(scenario))
        match = Match(self.game, self.cast or make_agents(scenario["agents"]), options)
        if every := Schedule(scenario["log"], played).every:
            logged = np.arange(wanted[0] - wanted[0] % every, wanted[-1] + every, every).clip(1, played)
        else:
            logged = self.rounds["round"].unique()
            logged = logged[logged.searchsorted(wanted[0]) : logged.searchsorted(wanted[-1]) + 1]
        log = {name: self._rows_at(name, logged) for name in ("rounds", "strategies")}
        return trace_match(match, scenario["seed"], wanted, log)

    @functools.cached_property
    def distances(self) -> pd.DataFrame:
        """In a matrix game: the KL and Euclidean distance to the equilibrium, in each logged round."""
        return distance_table(self.tables)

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
        played = self.summary["rounds"]
        schedule = Schedule(self.scenario["log"], played)
        for name in "rounds", "strategies":
            tables[name] = self._rows_at(name, schedule.sample(played)) if schedule.every else self.tables[name]
        return tables

    def _rows_at(self, name: str, wanted: Ints) -> pd.DataFrame:
        import pyarrow as pa
        import pyarrow.parquet as pq

        part = self.tables.parts[name]
        if not isinstance(part, Path):
            return self.tables[name][self.tables[name]["round"].isin(wanted)]
        with pq.ParquetFile(part, pre_buffer=False) as file:  # in batches, since the whole may not fit in memory
            kept = [batch.filter(np.isin(batch["round"], wanted)) for batch in file.iter_batches(use_threads=False)]
        return pa.Table.from_batches(kept).to_pandas()

    def panels(self) -> list[Panel]:
        from arena.reports.forecasts import forecast_panel
        from arena.reports.matches import match_panels, orbit_length

        tables = self.figure_tables()
        played = self.summary["rounds"]
        schedule = Schedule(self.scenario["log"], played)
        if schedule.every and (length := orbit_length(self.summary["kind"], tables["strategies"])):
            whole = schedule.between(0, min(played, length * schedule.every))
            tables["orbits"] = self._rows_at("strategies", np.union1d(whole, schedule.sample(played)))
        panels = list(match_panels(self.summary, tables))
        return [*panels, forecast_panel(self.forecasts)] if "forecasts" in self.tables else panels


def run_summary(match: Match, row: Records, scenario: Mapping[str, Any], pending: Part | None = None) -> RunSummary:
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
        periods=bisect.bisect(match.game.period_starts, rounds) if match.has_periods else None,
        facts=match.game.facts({**measures, "seats": seats}, rounds),
        out_of_reach=held_back(seats, rounds) or None,
        measures=measures,
        seats=seats,
        pending=None if pending is None else Tables({"": pending})[""].to_dict("records"),
    )
