"""A finished tournament."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from arena.agent.base import Agent
from arena.agent.registry import make_agent
from arena.core.checks import whole
from arena.games.matrix import MatrixGame
from arena.results.result import table_property
from arena.runs.play import play
from arena.runs.run import Run
from arena.runs.storing import OfGames

if TYPE_CHECKING:
    from arena.reports.panel import Panel


class Tournament(OfGames):
    """What `tournament` returns. docs/tournaments.md describes the columns."""

    kind = "tournament"
    matches = table_property("matches", "A row for each match.")
    standings = table_property("standings", "A row for each entrant, the best first.")
    seated: dict[str, Agent]  # the objects themselves, which only the process that played has

    @property
    def cross_table(self) -> pd.DataFrame:
        """Each row's mean score against each column; NaN where they did not meet."""
        names, scores = self.scenario["names"], self.tables["cross_table"]["score"].to_numpy()
        return pd.DataFrame(scores.reshape(len(names), -1), names, names)

    def as_game(self) -> MatrixGame:
        """The cross-table as a game whose actions are the entrants; against a field, the columns are the field."""
        table, entrants = self.cross_table, len(self.scenario["agents"])
        table = table.fillna(-table.T).fillna(0.0)
        return MatrixGame(
            payoff=table.iloc[:entrants, entrants:] if self.scenario["field"] else table, name="cross-table"
        )

    def replay(self, match: int, log: str | int = "all") -> Run:
        """Play the match in that row of `matches` again, and return its whole trajectory."""
        row, scenario = self.matches.iloc[whole("match", match, 0, len(self.matches) - 1)], self.scenario
        described = dict(zip(scenario["names"], scenario["agents"] + scenario["field"], strict=True))
        seated = getattr(self, "seated", described)
        agents = [make_agent(seated[name]) for name in (row["row"], row["column"]) if name]
        terms = {key: scenario[key] for key in ("rounds", "mode", "feedback", "noise")}
        game = self.playable(self.summary["games"].index(row["game"]))
        return play(game, agents, seed=int(row["seed"]), log=log, **terms)

    def panels(self) -> list[Panel]:
        from arena.reports.standings import tournament_panels

        return list(tournament_panels(self.standings, self.cross_table, self.tables["curves"]))
