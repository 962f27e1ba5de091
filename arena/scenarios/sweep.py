"""Many matches that differ in their horizon, seed or parameters."""

from __future__ import annotations

import contextlib
import dataclasses
import pickle
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

import cloudpickle
import numpy as np
import pandas as pd

from arena.agent.base import Agent
from arena.agent.registry import describe, make_agents
from arena.core.chunks import Progress
from arena.engine.game import Game
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.results.result import table_property
from arena.results.summary import Summary, optional, spliced
from arena.runs.options import options_for
from arena.runs.play import run_match
from arena.runs.reach import warn_out_of_reach
from arena.runs.run import RunSummary
from arena.runs.storing import OfGames
from arena.scenarios.comparing import case_means, exponents, race
from arena.workers.pools import scatter

if TYPE_CHECKING:
    from arena.reports.panel import Panel

FEATURED = "featured_"
CURVED_CASES = 50  # more would take memory, and no figure could show them
CURVED_SEEDS = 200


class Point(NamedTuple):
    """One match. Those of one `case` differ only in horizon and seed."""

    case: str
    game: int
    agents: list[Agent]
    options: MatchOptions
    seed: int
    log: str | int

    def stored(self) -> dict[str, Any]:
        return {
            "case": self.case,
            "game": self.game,
            "agents": list(map(describe, self.agents)),
            "terms": vars(self.options),
            "seed": self.seed,
            "log": self.log,
        }

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        agents = make_agents(stored["agents"])
        options = MatchOptions(**stored["terms"])
        return cls(stored["case"], stored["game"], agents, options, stored["seed"], stored["log"])

    def match(self, game: Game) -> Match:
        return Match(game, self.agents, options_for(game, self.options))


@dataclasses.dataclass(frozen=True, kw_only=True)
class SweepSummary(Summary):
    name: str | None = optional()
    # The featured match's, but its `partial` speaks of the sweep.
    run: RunSummary = spliced()  # noqa: RUF009
    matches: int
    featured: str
    target_gap: float | None
    race: list[dict[str, Any]]
    exponents: list[dict[str, Any]]
    cases: list[dict[str, Any]]
    out_of_reach: Sequence[str] | None = optional()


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


class _Task(NamedTuple):
    at: int  # among the points
    game: Game
    point: Point
    target_gap: float | None
    featured: bool
    curved: bool


class _Played(NamedTuple):
    at: int
    rows: list[dict[str, Any]]
    curve: pd.DataFrame | None
    featured: tuple[RunSummary, dict[str, pd.DataFrame]] | None
    held_back: bool


def run_sweep(
    games: list[Game],
    points: Sequence[Point],
    target_gap: float | None = None,
    *,
    title: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Ctrl-C keeps the matches that are finished, and marks the sweep as partial."""
    tasks = _tasks(games, points, target_gap)
    results = _play_all(tasks, jobs, scheduler, progress)
    featured = next((result for result in results if result.featured), None)
    if featured is None:  # the longest that was finished stands in
        longest = max(range(len(results)), key=lambda place: points[results[place].at].options.rounds)
        featured = results[longest] = _play(tasks[results[longest].at]._replace(featured=True, curved=True))
    assert featured.featured
    run, run_tables = featured.featured
    runs = pd.DataFrame([row for result in results for row in result.rows])
    curves = pd.concat([result.curve for result in results if result.curve is not None])
    curves = curves.groupby(["case", "round"], sort=False, as_index=False).mean()
    held_back = list(dict.fromkeys(points[result.at].case for result in results if result.held_back))
    warn_out_of_reach(held_back)
    summary = SweepSummary(
        name=title or None,
        run=dataclasses.replace(run, partial=len(results) < len(points), out_of_reach=None),
        matches=len(results),
        featured=points[featured.at].case,
        target_gap=target_gap,
        race=race(runs) if target_gap else [],
        exponents=exponents(runs),
        cases=case_means(runs, [name for game in games for name in game.measures]),
        out_of_reach=held_back or None,
    )
    tables = {"runs": runs, "curves": curves} | {FEATURED + name: table for name, table in run_tables.items()}
    stored = [points[result.at].stored() for result in results]
    sweep = Sweep(summary, tables, {"points": stored, "target_gap": target_gap})
    sweep.games = games
    return sweep


def _tasks(games: list[Game], points: Sequence[Point], target_gap: float | None) -> list[_Task]:
    """One for each point. Whatever a match would refuse is refused here, before any is played."""
    cases: dict[str, list[int]] = {}
    for at, point in enumerate(points):
        cases.setdefault(point.case, []).append(at)
    for matches in cases.values():
        first = points[matches[0]]
        first.match(games[first.game])
    longest = [_longest(points, matches) for matches in list(cases.values())[:CURVED_CASES]]
    featured = longest[0][0]
    curved = {at for matches in longest for at in matches[:CURVED_SEEDS]}
    return [
        _Task(at, games[point.game], point, target_gap, at == featured, at in curved) for at, point in enumerate(points)
    ]


def _longest(points: Sequence[Point], matches: list[int]) -> list[int]:
    most = max(points[at].options.rounds for at in matches)
    return [at for at in matches if points[at].options.rounds == most]


def _play_all(tasks: list[_Task], jobs: int, scheduler: str | None, progress: Progress | None) -> list[_Played]:
    """In the order of the tasks; after Ctrl-C, only those that were finished."""
    if jobs == 1 and scheduler is None:
        arriving: Iterator[_Played] = map(_play, tasks)
    else:
        arriving = scatter(_play_pickled, map(cloudpickle.dumps, tasks), jobs, scheduler)
    total = sum(task.point.options.rounds for task in tasks)
    done = 0
    results = []
    with contextlib.suppress(KeyboardInterrupt):
        for result in arriving:
            results.append(result)
            done += tasks[result.at].point.options.rounds
            if progress:
                progress(done / total)
    if not results:
        raise KeyboardInterrupt
    return sorted(results, key=lambda result: result.at)


def _play_pickled(task: bytes) -> _Played:
    return _play(pickle.loads(task))


def _play(task: _Task) -> _Played:
    point = task.point
    rounds = point.options.rounds
    match = point.match(task.game)
    logged = point.log if task.curved or task.target_gap else rounds
    run = run_match(match, {"seed": point.seed, "log": logged}, None, None, match.play)
    if run.scenario["played"] < rounds:
        raise KeyboardInterrupt
    seats = len(match.groups.names)
    first_seat = run.rounds.iloc[::seats]
    facts: dict[str, Any] = {"case": point.case, "rounds": rounds, "seed": point.seed}
    if task.target_gap and "gap" in first_seat:
        facts["rounds_to_gap"] = _rounds_to_gap(first_seat, task.target_gap)
    last = run.rounds.iloc[-seats:].drop(columns=["round", "action", "reward"]).to_dict("records")
    return _Played(
        at=task.at,
        rows=[facts | {"agent": str(agent)} | row for agent, row in zip(match.groups.agents, last, strict=True)],
        curve=_curve(task.game, first_seat, point.case) if task.curved else None,
        featured=(cast(RunSummary, run.summary_model), run.figure_tables()) if task.featured else None,
        held_back=bool(run.held_back),
    )


def _rounds_to_gap(log: pd.DataFrame, target: float) -> Any:
    """The logged round from which the gap stays within the target, or NaN."""
    above = np.flatnonzero(log["gap"].to_numpy() > target)
    settled = above[-1] + 1 if len(above) else 0
    return log["round"].iloc[settled] if settled < len(log) else np.nan


def _curve(game: Game, log: pd.DataFrame, case: str) -> pd.DataFrame:
    curve = log[["round", "regret", *game.measures]].assign(case=case)
    if "mistakes" in game.figures:
        curve["loss"] = log["regret"] - log["best_mean_reward"] * log["round"]
    return curve
