"""Scoring a policy against a standard field."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arena.engine.game import Game
from arena.engine.log import MEAN_REWARD, REGRET
from arena.engine.terms import Terms
from arena.envs.seating import horizon, make_agents, open_match, seat_number
from arena.formats.load import GameLike, load_game
from arena.games.matrix import MatrixGame
from arena.results.result import Result, table_property
from arena.solvers.minmax import equilibrium
from arena_agents import Agent, Fixed, Policy
from arena_agents.core.draws import resolve_seed
from arena_agents.core.errors import InputError, whole
from arena_agents.core.registry import AgentLike, make_agent
from arena_agents.core.text import distinct

if TYPE_CHECKING:
    from arena.reports.panel import Panel

PURE_OPPONENTS = 8


class Evaluation(Result):
    """`summary` has the policy's and Hedge's mean reward, regret and worst case, beside the game's value."""

    kind = "evaluation"
    field = table_property("field", "A row for each player (the policy, or Hedge) and opponent.")

    def panels(self) -> list[Panel]:
        from arena.reports.standings import evaluation_panels

        return list(evaluation_panels(self.summary, self.field))


def standard_field(game: Game, seat: int, mode: str) -> list[Agent]:
    """Pure actions, uniform and minmax play, learners, and two exploiters. Other games have learners only."""
    if not isinstance(game, MatrixGame):
        return make_agents(["best-response"] if game.unlisted and seat else ["hedge", "rm+"][: len(game.seats)])
    labels = game.rows if seat else game.columns
    pure = [Fixed(labels[at]) for at in np.unique(np.linspace(0, len(labels) - 1, PURE_OPPONENTS).round().astype(int))]
    others = ["fixed", "minmax", "hedge", "rm+", "follow-the-leader", "best-response", "pattern-hedge"]
    return [*pure, *make_agents(others if mode == "sampled" else others[:-1])]


def evaluate(
    policy: AgentLike,
    game: GameLike,
    *,
    field: Sequence[AgentLike] | None = None,
    seat: int | str = 0,
    rounds: int | None = None,
    repeats: int = 3,
    seed: int | None = 0,
    mode: str = "sampled",
    feedback: str = "full",
    window: int = 1,
    actions: str = "listed",
) -> Evaluation:
    """Play a policy, or any agent, against each of a field. Hedge plays the same matches, for comparison.

    Give the `mode`, `feedback`, `window` and `actions` of the environment that the policy was trained in.
    """
    game, seed, repeats = load_game(game), resolve_seed(seed), whole("repeats", repeats)
    own, rounds, seats = seat_number(game, seat), horizon(game, rounds), range(len(game.seats))
    links = actions == "links" or own in game.unlisted
    agent = Policy(policy, window, links) if callable(policy) and not isinstance(policy, type) else make_agent(policy)
    opponents = standard_field(game, own, mode) if field is None else make_agents(field)
    if not opponents:
        raise InputError("the field is empty")
    names = distinct(list(map(str, opponents))) if len(seats) > 1 else [game.name] * len(opponents)
    rows = []
    for player, playing, sees in (
        ("policy", agent, feedback),
        ("hedge", make_agent("path-hedge" if links else "hedge"), "full"),
    ):
        terms = Terms(rounds, mode, [sees if at == own else "full" for at in seats], by_seat=True)
        for name, opponent in zip(names, opponents, strict=True):
            match = open_match(game, [playing if at == own else opponent for at in seats], terms)
            match.log_at(np.array([rounds]))
            totals = np.zeros(2)
            for episode in range(repeats):
                match.restart(seed, episode)
                match.play(rounds)
                totals += match.split(match.logged()).fields[0, own, [MEAN_REWARD, REGRET]]
            rows.append((player, name, *totals / repeats))
    table = pd.DataFrame(rows, columns=["player", "opponent", "mean_reward", "regret"])
    value = None
    if isinstance(game, MatrixGame):
        value = game.constant - equilibrium(game).value if own else equilibrium(game).value
    players = {player: _scores(results, rounds, value) for player, results in table.groupby("player", sort=False)}
    summary = {"game": game.name, "seat": game.seats[own], "rounds": rounds, "seed": seed, "value": value}
    return Evaluation(summary | players["policy"] | {"players": players}, {"field": table})


def _scores(results: pd.DataFrame, rounds: int, value: float | None) -> dict[str, Any]:
    worst = results.loc[results["mean_reward"].idxmin()]
    return {
        "return": results["mean_reward"].mean() * rounds,
        "mean_reward": results["mean_reward"].mean(),
        "regret": results["regret"].mean(),
        "worst_case": worst["mean_reward"],
        "worst_opponent": worst["opponent"],
        "exploitability": None if value is None else max(value - worst["mean_reward"], 0.0),
    }
