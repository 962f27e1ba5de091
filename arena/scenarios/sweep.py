"""Many matches that differ in their horizon, seed or parameters."""

from __future__ import annotations

import contextlib
import pickle
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import cloudpickle
import numpy as np
import pandas as pd

from arena.agent.base import Agent
from arena.agent.registry import describe
from arena.core.chunks import Progress
from arena.engine.game import Game
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.results.result import table_property
from arena.runs.play import run_match, terms_for
from arena.runs.reach import reach_facts, warn_out_of_reach
from arena.runs.run import Run
from arena.runs.storing import OfGames
from arena.scenarios.comparing import case_means, exponents, race
from arena.workers.pools import scatter

if TYPE_CHECKING:
    from arena.reports.panel import Panel

FEATURED = "featured_"
CURVED_CASES, CURVED_SEEDS = 50, 200  # more would take memory, and no figure could show them
CURVES = ("regret", "gap", "last_gap", "last_total_time")


class Point(NamedTuple):
    """One match. Those of one `case` differ only in horizon and seed."""

    case: str
    game: int
    agents: list[Agent]
    terms: MatchOptions
    seed: int
    log: str | int


class Sweep(OfGames):
    """The summary's `seats` and measures are those of the featured match: the first case's longest."""

    kind = "sweep"
    runs = table_property("runs", "A row for each match and seat.")
    curves = table_property("curves", "For each case, the first seat's course in the longest matches.")

    def panels(self) -> list[Panel]:
        from arena.reports.matches import match_panels
        from arena.reports.sweeps import sweep_panels

        featured = {name.removeprefix(FEATURED): self.tables[name] for name in self.tables if name.startswith(FEATURED)}
        return [*sweep_panels(self.summary, self.tables), *match_panels(self.summary, featured)]


def run_sweep(
    games: list[Game],
    points: Sequence[Point],
    target_gap: float | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Ctrl-C keeps the matches that are finished, and marks the sweep as partial."""
    cases: dict[str, list[int]] = {}
    for at, point in enumerate(points):
        cases.setdefault(point.case, []).append(at)
    for first in (points[matches[0]] for matches in cases.values()):  # refuse at once what would be refused later
        Match(games[first.game], first.agents, terms_for(games[first.game], first.terms))
    longest = [_longest(points, matches) for matches in list(cases.values())[:CURVED_CASES]]
    featured, here = longest[0][0], jobs == 1 and scheduler is None
    drawn = {at for matches in longest for at in matches[:CURVED_SEEDS]}
    tasks = ((at, games[p.game], p, target_gap, at == featured, at in drawn) for at, p in enumerate(points))
    played: dict[int, _Played] = {}
    done, total = 0, sum(point.terms.rounds for point in points)
    with contextlib.suppress(KeyboardInterrupt):
        for result in scatter(_play, tasks if here else map(cloudpickle.dumps, tasks), jobs, scheduler):
            played[result.at], done = result, done + points[result.at].terms.rounds
            if progress:
                progress(done / total)
    if not played:
        raise KeyboardInterrupt
    if featured not in played:  # the longest that was finished stands in
        featured = max(played, key=lambda at: points[at].terms.rounds)
        played[featured] = _play((featured, games[points[featured].game], points[featured], target_gap, True, True))
    results = [played[at] for at in sorted(played)]
    runs = pd.DataFrame([row for result in results for row in result.rows])
    curves = pd.concat([result.curve for result in results if result.curve is not None])
    curves = curves.groupby(["case", "round"], sort=False, as_index=False).mean()
    own_summary, own_tables = played[featured].featured or ({}, {})
    summary = own_summary | {
        "partial": len(played) < len(points),
        "matches": len(played),
        "featured": points[featured].case,
    }
    summary |= {"target_gap": target_gap, "race": race(runs) if target_gap else [], "exponents": exponents(runs)}
    summary["cases"] = case_means(runs)
    summary.pop("out_of_reach", None)
    held_back = [points[result.at].case for result in results if result.held_back]
    summary |= reach_facts(held_back)
    warn_out_of_reach(held_back)
    listed = [
        p._asdict() | {"agents": list(map(describe, p.agents)), "terms": vars(p.terms)}
        for p in map(points.__getitem__, sorted(played))
    ]
    tables = {"runs": runs, "curves": curves} | {FEATURED + name: table for name, table in own_tables.items()}
    sweep = Sweep(summary, tables, {"points": listed, "target_gap": target_gap})
    sweep.games = games
    return sweep


def _longest(points: Sequence[Point], matches: list[int]) -> list[int]:
    most = max(points[at].terms.rounds for at in matches)
    return [at for at in matches if points[at].terms.rounds == most]


class _Played(NamedTuple):
    at: int
    rows: list[dict[str, Any]]
    curve: pd.DataFrame | None
    featured: tuple[dict[str, Any], dict[str, pd.DataFrame]] | None
    held_back: bool


def _play(task: Any) -> _Played:
    at, game, point, target_gap, featured, drawn = pickle.loads(task) if isinstance(task, bytes) else task
    match = Match(game, point.agents, terms_for(game, point.terms))
    run: Run = run_match(
        match,
        {"seed": point.seed, "log": point.log if drawn or target_gap else point.terms.rounds},
        None,
        None,
        match.play,
    )
    if run.scenario["played"] < point.terms.rounds:
        raise KeyboardInterrupt
    log, seats = run.rounds, len(match.groups.names)
    first, facts = log.iloc[::seats], {"case": point.case, "rounds": point.terms.rounds, "seed": point.seed}
    if target_gap and "gap" in log:
        above = np.flatnonzero(first["gap"].to_numpy() > target_gap)
        settled = above[-1] + 1 if len(above) else 0
        facts["rounds_to_gap"] = first["round"].iloc[settled] if settled < len(first) else np.nan
    last = log.iloc[-seats:].drop(columns=["round", "action", "reward"]).to_dict("records")
    rows = [facts | {"agent": str(agent)} | row for agent, row in zip(match.groups.agents, last, strict=True)]
    curve = None
    if drawn:
        curve = first[["round", *(name for name in CURVES if name in log)]].assign(case=point.case)
        if "mistakes" in game.figures:
            curve["loss"] = first["regret"] - first["best_mean_reward"] * first["round"]
    return _Played(at, rows, curve, (run.summary, run.figure_tables()) if featured else None, bool(run.held_back))
