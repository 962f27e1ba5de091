"""Running a tournament."""

import contextlib
import functools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from arena.agent.registry import AgentLike, make_agents
from arena.core.checks import flag, number, whole, within_limit
from arena.core.chunks import Progress
from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError
from arena.core.text import distinct
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.formats.load import GameLike, load_game
from arena.results.folder import read_manifest
from arena.results.result import Folder
from arena.runs.options import options_for
from arena.runs.reach import warn_out_of_reach
from arena.tournaments.fixtures import MatchResult, batches
from arena.tournaments.plan import TournamentPlan
from arena.tournaments.result import Tournament, TournamentSummary
from arena.tournaments.scoring import Scorer
from arena.tournaments.worker import Worker, work_remotely
from arena.workers.journal import Journal, open_journal
from arena.workers.pools import CLUSTER_WORKERS, count_workers, packed, scatter

MAX_MATCHES = 5_000_000
MAX_ENTRANTS = 1000
MOST_ERRORS = 100  # in the summary


def tournament(
    games: GameLike | Sequence[GameLike],
    agents: AgentLike | Sequence[AgentLike],
    rounds: int = 1000,
    *,
    repeats: int = 5,
    seed: int | None = None,
    field: Sequence[AgentLike] = (),
    self_play: bool = False,
    mode: str = "sampled",
    feedback: str = "full",
    noise: float = 0.0,
    time_limit: float | None = None,
    title: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    out: Folder | None = None,
    under: Folder | None = None,
    progress: Progress | None = None,
) -> Tournament:
    """A round robin on every game, with each pair in both seats; or with a `field`, each entrant against each of it.

    time_limit: the seconds that a user's agent may spend in one match; by default 60, plus 1 for each 1,000 rounds.
    title: for the report.
    jobs, scheduler: the number of local workers, or the address of a Dask scheduler. Results do not depend on them.
    out: the folder in which matches are saved as they end. The same call with the same folder resumes.
    under: in place of `out`, a folder in which to make one, named so that the same call finds it again.
    """
    options = MatchOptions(rounds, mode=mode, feedback=feedback, noise=noise)
    listed = [games] if isinstance(games, str) or not isinstance(games, Sequence) else games
    loaded = [load_game(game).with_fixed_actions() for game in listed]  # so that all entrants have the same routes
    entrants = make_agents(agents)
    others = make_agents(field)
    if time_limit is None:
        time_limit = 60 + options.rounds / 1000
    plan = TournamentPlan(
        games=loaded,
        game_names=distinct([game.name for game in loaded]),
        agents=entrants + others,
        names=distinct(list(map(str, entrants + others))),
        field=len(others),
        options=options,
        repeats=whole("repeats", repeats),
        self_play=flag("self_play", self_play),
        time_limit=number("time_limit", time_limit, strict=True),
        seed=None if seed is None else resolve_seed(seed),
    )
    _check(plan)
    workers = count_workers(jobs)
    if out is None and under is None:
        plan.seed = resolve_seed(seed)
        return _result(plan, _play(plan, workers, scheduler, None, progress), title)
    journal = open_journal("tournament", plan.identity(), plan.seed, out, under)
    plan.seed = journal.seed
    if journal.finished:
        table = Tournament.from_manifest(journal.folder, read_manifest(journal.folder))
        table.seated = dict(zip(plan.names, plan.agents, strict=True))
        return table
    table = _result(plan, _play(plan, workers, scheduler, journal, progress), title)
    journal.write_result(table)
    return table


def _check(plan: TournamentPlan) -> None:
    """Refuse before the first match whatever would be refused in it."""
    within_limit("entrants", len(plan.agents), MAX_ENTRANTS)
    pairs = 2 * plan.entrants * plan.field if plan.field else plan.entrants**2
    within_limit("matches", pairs * len(plan.games) * plan.repeats, MAX_MATCHES)
    if not plan.games or not plan.entrants or len({fixture.game for fixture in plan.fixtures}) < len(plan.games):
        raise InputError("a tournament needs a game, and two entrants, or one with a field or self-play")
    for game in plan.games:
        if game.classes:
            raise InputError(
                f"two entrants share a tournament's seats, and each class of {game.name} takes its own agent; "
                "leave classes out, or compare line-ups with sweep"
            )
        if game.unlisted or (game.splits and len(game.seats) == 1):
            fix = "; give it drivers=" if game.splits else ""
            raise InputError(f"{game.name} has no seats that two entrants could swap{fix}")
        for agent in plan.agents:
            Match(game, [agent], options_for(game, plan.options))


def _play(
    plan: TournamentPlan, workers: int, scheduler: str | None, journal: Journal | None, progress: Progress | None
) -> Scorer:
    """Play the matches that the journal does not have."""
    scorer = Scorer(plan)
    for saved in journal.saved() if journal else ():
        scorer.add(MatchResult(*outcome) for outcome in saved)
    left = np.flatnonzero(~scorer.done).tolist()
    done = len(scorer.done) - len(left)
    tasks = batches(plan, left, CLUSTER_WORKERS if scheduler else workers)
    with contextlib.closing(Worker(plan)) as worker:
        here = workers == 1 and scheduler is None
        work = worker if here else functools.partial(work_remotely, packed(plan))
        for outcomes in scatter(work, tasks, workers, scheduler):
            if journal:
                journal.add(outcomes)
            scorer.add(outcomes)
            done += len(outcomes)
            if progress:
                progress(done / len(scorer.done))
    return scorer


def _result(plan: TournamentPlan, scorer: Scorer, title: str | None) -> Tournament:
    tables = scorer.tables()
    held_back = [plan.names[entrant] for entrant in np.unique(scorer.entrant[scorer.held_back])]
    warn_out_of_reach(held_back)
    summary = functools.partial(_summary, plan, tables, held_back, title)
    table = Tournament(summary, tables, plan.arguments() | {"names": plan.names})
    table.games = plan.games
    table.seated = dict(zip(plan.names, plan.agents, strict=True))
    return table


def _summary(
    plan: TournamentPlan, tables: dict[str, pd.DataFrame], held_back: list[str], title: str | None
) -> TournamentSummary:
    matches = tables["matches"]
    faults = matches[matches["row_failed"] | matches["column_failed"]]
    faults = faults.assign(entrant=faults["row"].where(faults["row_failed"], faults["column"]))
    errors = faults.groupby(["entrant", "error"], sort=False).size().reset_index(name="matches")
    return TournamentSummary(
        name=title or None,
        games=plan.game_names,
        rounds=plan.options.rounds,
        repeats=plan.repeats,
        seed=plan.seed,
        matches=len(matches),
        failed_matches=len(faults),
        out_of_reach=held_back or None,
        standings=tables["standings"].to_dict("records"),
        errors=errors.head(MOST_ERRORS).to_dict("records"),
    )
