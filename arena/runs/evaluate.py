"""Scoring a policy against a standard field."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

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
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.formats.load import GameLike, load_game
from arena.results.result import Result, table_property
from arena.runs.reach import is_material, reach_facts, warn_out_of_reach

if TYPE_CHECKING:
    from arena.reports.panel import Panel

TAIL = 0.025  # the chance of missing on each side of a 95% interval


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
    game, seed, repeats = load_game(game), resolve_seed(seed), whole("repeats", repeats)
    own, seats = game.seat_number(seat), range(len(game.seats))
    rounds = game.episode_length(None) if rounds is None else whole("rounds", rounds)
    links = choice("value of actions", actions, ("listed", "links")) == "links" or own in game.unlisted
    agent = _as_agent(policy, window, links)
    if field is not None and len(seats) == 1:
        raise InputError(f"{game.name} has one seat, so there is none for a field to take; leave out field")
    opponents = make_agents(game.standard_field(own, mode) if field is None else field)
    if not opponents:
        raise InputError("the field is empty")
    names = distinct(list(map(str, opponents))) if len(seats) > 1 else [game.name] * len(opponents)
    value = game.value(own)
    tables, players, held_back = [], {}, []
    for player, playing, sees in (
        ("policy", agent, feedback),
        ("hedge", make_agent("path-hedge" if links else "hedge"), "full"),
    ):
        terms = MatchOptions(rounds, mode, [sees if at == own else "full" for at in seats], by_seat=True)
        casts = ([playing if at == own else opponent for at in seats] for opponent in opponents)
        played = [_play(Match(game, cast, terms), own, seed, repeats) for cast in casts]
        results = Results(*map(np.array, zip(*played, strict=True)))
        means = {name: getattr(results, name).mean(axis=1) for name in ("mean_reward", "regret", "expected_reward")}
        tables.append(pd.DataFrame({"player": player, "opponent": names, **means}))
        players[player] = _scores(tables[-1], rounds) | _exploitability(results, value)
        if results.held_back.any():
            held_back.append(player)
    warn_out_of_reach(held_back)
    summary = {"game": game.name, "seat": game.seats[own], "rounds": rounds, "seed": seed, "value": value}
    return Evaluation(
        summary | reach_facts(held_back) | players["policy"] | {"players": players},
        {"field": pd.concat(tables, ignore_index=True)},
    )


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
        expected = ledger["best_mean_reward"] - ledger["regret"] / rounds
        held_back = is_material(ledger["out_of_reach"], ledger["best_mean_reward"], rounds)
        figures.append((ledger["mean_reward"], ledger["regret"], expected, _secured(match, seat), held_back))
    return Results(*np.transpose(figures))


def _secured(match: Match, seat: int) -> float:
    payoff, strategy = match.layout.settings[seat].payoff, match.vector("strategy", seat)
    if payoff is None or not np.allclose(strategy, match.vector("average", seat) / match.state.weight, 0, 1e-9):
        return math.nan
    return float((strategy @ payoff).min())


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
