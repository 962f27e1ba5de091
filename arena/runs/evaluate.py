"""Scoring a policy against a standard field."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from arena.agent.base import Agent
from arena.agent.policy import Policy
from arena.agent.registry import AgentLike, make_agent, make_agents
from arena.core.checks import choice, whole
from arena.core.compiled import Floats
from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError
from arena.core.text import distinct
from arena.engine.game import Game
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.formats.load import GameLike, load_game
from arena.results.result import Result, table_property
from arena.results.summary import Summary, optional, spliced
from arena.runs.reach import is_material, warn_out_of_reach

if TYPE_CHECKING:
    from arena.reports.panel import Panel

TAIL = 0.025  # the chance of missing on each side of a 95% interval
Item = TypeVar("Item")


@dataclasses.dataclass(frozen=True, kw_only=True)
class EvaluationSummary(Summary):
    game: str
    seat: str
    rounds: int
    seed: int
    value: float | None
    out_of_reach: Sequence[str] | None = optional()
    policy: Mapping[str, Any] = spliced()  # its scores, which `players` has too
    players: Mapping[str, Mapping[str, Any]]


class Evaluation(Result):
    """`summary` has the policy's and Hedge's mean reward, regret and worst case, beside the game's value."""

    kind = "evaluation"
    field = table_property("field", "A row for each player (the policy, or Hedge) and opponent.")

    def panels(self) -> list[Panel]:
        from arena.reports.standings import evaluation_panels

        return list(evaluation_panels(self.summary, self.field))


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
    window: int | None = None,
    actions: str = "listed",
) -> Evaluation:
    """Play a policy, or any agent, against each of a field. Hedge plays the same matches, for comparison.

    Give the `mode`, `feedback`, `window` and `actions` of the environment that the policy was trained in.
    `worst_case` and `exploitability` come from expected rewards, so the policy's own draws add no noise to them if it
    returns weights. `exploitability_low` and `exploitability_high` are a 95% interval over the repeats.
    """
    game = load_game(game)
    seed = resolve_seed(seed)
    repeats = whole("repeats", repeats)
    own = game.seat_number(seat)
    rounds = game.episode_length(None) if rounds is None else whole("rounds", rounds)
    links = choice("value of actions", actions, ("listed", "links")) == "links" or own in game.unlisted
    agent = _as_agent(policy, window, links)
    opponents = _opponents(game, field, own, mode)
    hedge = make_agent("path-hedge" if links else "hedge")
    results = {}
    for player, playing, sees in ("policy", agent, feedback), ("hedge", hedge, "full"):
        options = MatchOptions(rounds, mode, _by_seat(game, own, sees, "full"), by_seat=True)
        matches = (Match(game, _by_seat(game, own, playing, other), options) for other in opponents.values())
        played = [_play(match, own, seed, repeats) for match in matches]
        results[player] = Results(*map(np.array, zip(*played, strict=True)))
    held_back = [player for player in results if results[player].held_back.any()]
    warn_out_of_reach(held_back)
    value = game.value(own)
    tables = {player: _field_table(player, list(opponents), results[player]) for player in results}
    scores = {player: _scores(tables[player], rounds) | _exploitability(results[player], value) for player in results}
    summary = EvaluationSummary(
        game=game.name,
        seat=game.seats[own],
        rounds=rounds,
        seed=seed,
        value=value,
        out_of_reach=held_back or None,
        policy=scores["policy"],
        players=scores,
    )
    return Evaluation(summary, {"field": pd.concat(tables.values(), ignore_index=True)})


def _opponents(game: Game, field: Sequence[AgentLike] | None, seat: int, mode: str) -> dict[str, Agent]:
    """By name. In a game of one seat, the game itself is the opponent."""
    alone = len(game.seats) == 1
    if field is not None and alone:
        raise InputError(f"{game.name} has one seat, so there is none for a field to take; leave out field")
    agents = make_agents(game.standard_field(seat, mode) if field is None else field)
    if not agents:
        raise InputError("the field is empty")
    names = distinct([game.name if alone else str(agent) for agent in agents])
    return dict(zip(names, agents, strict=True))


def _by_seat(game: Game, seat: int, own: Item, others: Item) -> list[Item]:
    return [own if at == seat else others for at in range(len(game.seats))]


def _as_agent(policy: AgentLike, window: int | None, links: bool) -> Agent:
    """`window` and `links` shape a function into an agent. Any other agent has its own, which they must not deny."""
    if callable(policy) and not isinstance(policy, type):
        return Policy(policy, 1 if window is None else window, links)
    agent = make_agent(policy)
    if window is not None and whole("window", window) != max(agent.rounds_observed(), 1):
        raise InputError(f"window={window} is for a policy that is a function, and {agent} is an agent; leave it out")
    if links and agent.space == "listed":
        raise InputError(
            f"the seat's actions are links, and {agent} takes listed ones; give a function or an agent such as "
            "path-hedge, or leave out actions='links'"
        )
    return agent


class Results(NamedTuple):
    """One player's figures for each repeat, against one opponent or with a row for each."""

    mean_reward: Floats
    regret: Floats
    expected_reward: Floats
    secured: Floats  # the least that a strategy which never changed could earn; NaN for any other
    held_back: Floats  # 1 if the best path was out of its reach


def _play(match: Match, seat: int, seed: int, repeats: int) -> Results:
    rounds = match.options.rounds
    match.log_at(np.array([rounds]))
    figures = []
    for episode in range(repeats):
        match.restart(seed, episode)
        match.play(rounds)
        ledger = match.logged()["seats"][0, seat]
        expected = ledger["best_mean_reward"] - ledger["total_regret"] / rounds
        held_back = is_material(ledger["out_of_reach"], ledger["best_mean_reward"], rounds)
        figures.append((ledger["mean_reward"], ledger["total_regret"], expected, _secured(match, seat), held_back))
    return Results(*np.transpose(figures))


def _secured(match: Match, seat: int) -> float:
    payoff = match.layout.settings[seat].payoff
    strategy = match.vector("strategy", seat)
    if payoff is None or not np.allclose(strategy, match.vector("average", seat) / match.state.weight, 0, 1e-9):
        return math.nan
    return float((strategy @ payoff).min())


def _field_table(player: str, opponents: list[str], results: Results) -> pd.DataFrame:
    means = {name: getattr(results, name).mean(axis=1) for name in ("mean_reward", "regret", "expected_reward")}
    return pd.DataFrame({"player": player, "opponent": opponents, **means})


def _scores(results: pd.DataFrame, rounds: int) -> dict[str, Any]:
    worst = results.loc[results["expected_reward"].idxmin()]
    return {
        "return": results["mean_reward"].mean() * rounds,
        "mean_reward": results["mean_reward"].mean(),
        "regret": results["regret"].mean(),
        "worst_case": worst["expected_reward"],
        "worst_opponent": worst["opponent"],
    }


def _exploitability(results: Results, value: float | None) -> dict[str, float | None]:
    figures: dict[str, float | None] = dict.fromkeys(("exploitability", "exploitability_low", "exploitability_high"))
    if value is None:
        return figures
    figures["exploitability"] = max(value - results.expected_reward.mean(axis=1).min(), 0.0)
    if results.expected_reward.shape[1] > 1:
        low, high = _worst_case_interval(results)
        figures["exploitability_low"] = max(value - high, 0.0)
        figures["exploitability_high"] = max(value - low, 0.0)
    return figures


def _worst_case_interval(results: Results) -> tuple[float, float]:
    """A 95% interval for the least of the opponents' true means.

    The upper end fails if any opponent's mean falls low by chance, so they share its risk (Bonferroni). The lower end
    fails only if the truly worst opponent's falls high.
    """
    from scipy.special import stdtrit

    rewards = results.expected_reward
    opponents, repeats = rewards.shape
    means = rewards.mean(axis=1)
    errors = rewards.std(axis=1, ddof=1) / math.sqrt(repeats)
    low = (means - stdtrit(repeats - 1, 1 - TAIL) * errors).min()
    high = (means + stdtrit(repeats - 1, 1 - TAIL / opponents) * errors).min()
    if np.ptp(results.secured) == 0:  # one strategy throughout, which no opponent can hold below what it secures
        low = np.clip(results.secured.min(), low, means.min())
    return float(low), float(high)
