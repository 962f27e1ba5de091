"""One match's trajectory."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arena.engine.game import Game
from arena.engine.match import Match
from arena.games.experts import ExpertAdvice
from arena.games.matrix import MatrixGame
from arena.games.routes import Crowd
from arena.results.result import Part, Result, table_property
from arena.runs.reach import held_back, reach_facts
from arena.runs.schedule import Schedule
from arena.runs.storing import restore_game, store_game
from arena.runs.trajectory import final_summary
from arena.solvers.minmax import equilibrium
from arena.solvers.wardrop import wardrop
from arena_agents.core.native import Floats

if TYPE_CHECKING:
    from arena.reports.panel import Panel

SOLVED_CELLS = 1_000_000  # a larger game is not solved just to draw its equilibrium
NAMED_EXPERTS = 100
FIGURE_TABLES = ("nodes", "links", "equilibrium")


class Run(Result):
    """What `play` returns. docs/runs.md describes the columns."""

    kind = "run"
    rounds = table_property("rounds", "A row for each logged round and seat.")
    strategies = table_property("strategies", "A row for each logged round, seat and action.")
    links = table_property("links", "On a network: each link's flow.")
    routes = table_property("routes", "On a network: each listed route's flow.")

    held_back: Sequence[str] = ()  # of a match just played: the seats whose best path was out of reach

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

        part, wanted = self.tables.parts[name], schedule.sample(self.summary["rounds"])
        if not isinstance(part, Path):
            return self.tables[name][self.tables[name]["round"].isin(wanted)]
        with pq.ParquetFile(part, pre_buffer=False) as file:  # in batches, since the whole may not fit in memory
            kept = [batch.filter(np.isin(batch["round"], wanted)) for batch in file.iter_batches(use_threads=False)]
        return pa.Table.from_batches(kept).to_pandas()

    def panels(self) -> list[Panel]:
        from arena.reports.matches import match_panels

        return list(match_panels(self.summary, self.figure_tables()))


def summarise(match: Match, row: Floats, scenario: dict[str, Any]) -> dict[str, Any]:
    """A run's summary, from its last logged row and what is known of the game."""
    game, final, rounds = match.game, final_summary(match, row), int(row[0])
    summary: dict[str, Any] = {"name": scenario["title"]} if scenario.get("title") else {}
    summary |= {"game": game.name, "kind": game.kind, "rounds": rounds, "seed": scenario.get("seed")}
    summary |= {"mode": match.terms.mode, "feedback": match.terms.feedback, "partial": rounds < match.terms.rounds}
    if isinstance(game, MatrixGame):
        summary["value"] = equilibrium(game).value if game.payoff.size <= SOLVED_CELLS else None
    elif isinstance(game, ExpertAdvice):
        (seat,) = final["seats"].values()
        best = -seat["best_mean_reward"] * rounds
        summary |= {"loss": best + seat["regret"], "realised_loss": best + seat["realised_regret"], "best_loss": best}
        summary |= {"regret": seat["regret"], "bound": seat["bound"]}
        summary |= {"experts": game.experts[:NAMED_EXPERTS], "score": game.score or "losses as given"}
    elif isinstance(game, Crowd):
        summary |= _travel_times(game, final)
    return summary | reach_facts(held_back(final["seats"], rounds)) | final


def _travel_times(game: Crowd, final: dict[str, Any]) -> dict[str, Any]:
    """The times of a mean trip, then the totals over all trips."""
    trips = game.network.trips
    selfish, best = (
        wardrop(game.network, gap=1e-7, objective=aim, max_sweeps=game.sweep_limit(100)).total_time
        for aim in ("user", "system")
    )
    return {
        "trip_time": final["last_total_time"] / trips.demand.sum(),
        "equilibrium_trip_time": selfish / trips.demand.sum(),
        "optimum_trip_time": best / trips.demand.sum(),
        "price_of_anarchy": selfish / best if best else 1.0,
        "internal_demand": trips.internal or None,
        "total_time": final["total_time"],
        "last_total_time": final["last_total_time"],
        "equilibrium_time": selfish,
        "optimum_time": best,
    }


def reference_tables(match: Match) -> dict[str, Part]:
    game = match.game
    if isinstance(game, MatrixGame) and game.payoff.size <= SOLVED_CELLS:
        return {"equilibrium": functools.partial(_equilibrium_table, game)}
    return dict(game.outcome(match))


def _equilibrium_table(game: MatrixGame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "seat": np.repeat(game.seats, game.shape),
            "action": np.concatenate([np.arange(size) for size in game.shape]),
            "probability": np.concatenate([equilibrium(game).row, equilibrium(game).column]),
        }
    )
