"""A finished tournament."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from arena.agent.base import Agent
from arena.agent.registry import make_agent
from arena.core.checks import whole
from arena.games.matrix import MatrixGame
from arena.results.result import table_property
from arena.results.summary import Summary, optional
from arena.runs.options import options_in
from arena.runs.play import play
from arena.runs.run import Run
from arena.runs.storing import OfGames
from arena.tournaments.ratings import fill_cross_table

if TYPE_CHECKING:
    from arena.reports.panel import Panel


@dataclasses.dataclass(frozen=True, kw_only=True)
class TournamentSummary(Summary):
    name: str | None = optional()
    games: list[str]
    rounds: int
    repeats: int
    seed: int | None
    matches: int
    failed_matches: int
    out_of_reach: Sequence[str] | None = optional()
    standings: list[dict[str, Any]]
    errors: list[dict[str, Any]]


class Tournament(OfGames):
    """What `tournament` returns. docs/tournaments.md describes the columns."""

    kind = "tournament"
    matches = table_property("matches", "A row for each match.")
    standings = table_property("standings", "A row for each entrant, the best first.")
    seated: dict[str, Agent]  # the objects themselves, which only the process that played has

    @property
    def cross_table(self) -> pd.DataFrame:
        """Each row's mean score against each column; NaN where they did not meet."""
        names = self.scenario["names"]
        scores = self.tables["cross_table"]["score"].to_numpy()
        return pd.DataFrame(scores.reshape(len(names), -1), names, names)

    def as_game(self) -> MatrixGame:
        """The cross-table as a game whose actions are the entrants; against a field, the columns are the field."""
        names = self.scenario["names"]
        table = pd.DataFrame(fill_cross_table(self.cross_table.to_numpy()), names, names)
        if self.scenario["field"]:
            entrants = len(self.scenario["agents"])
            table = table.iloc[:entrants, entrants:]
        return MatrixGame(payoff=table, name="cross-table")

    def replay(self, match: int, log: str | int = "all") -> Run:
        """Play the match in that row of `matches` again, and return its whole trajectory."""
        row = self.matches.iloc[whole("match", match, 0, len(self.matches) - 1)]
        scenario = self.scenario
        described = dict(zip(scenario["names"], scenario["agents"] + scenario["field"], strict=True))
        seated = getattr(self, "seated", described)
        agents = [make_agent(seated[name]) for name in (row["row"], row["column"]) if name]
        game = self.playable(self.summary["games"].index(row["game"]))
        return play(game, agents, seed=int(row["seed"]), log=log, **options_in(scenario))

    def panels(self) -> list[Panel]:
        from arena.reports.standings import tournament_panels

        return list(tournament_panels(self.standings, self.cross_table, self.tables["curves"]))
