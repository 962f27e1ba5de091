"""Running a tournament."""

import functools
import itertools
import pickle
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from arena.agent.registry import AgentLike, make_agents
from arena.core.checks import flag, number, whole, within_limit
from arena.core.chunks import Progress
from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError
from arena.core.text import distinct
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.formats.load import GameLike, load_game
from arena.results.folder import MANIFEST, read_manifest
from arena.results.result import Folder
from arena.runs.play import terms_for
from arena.runs.reach import reach_facts, warn_out_of_reach
from arena.tournaments.fixtures import MatchResult, batches, needs_sandbox, play_trusted
from arena.tournaments.journal import Journal
from arena.tournaments.plan import TournamentPlan
from arena.tournaments.result import Tournament
from arena.tournaments.sandbox import Sandbox
from arena.tournaments.scoring import Scorer
from arena.workers.pools import count_workers, scatter

MAX_MATCHES, MAX_ENTRANTS = 5_000_000, 1000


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
    title: for the saved report.
    jobs, scheduler: the number of local workers, or the address of a Dask scheduler. Results do not depend on them.
    out: the folder in which matches are saved as they end. The same call with the same folder resumes.
    under: in place of `out`, a folder in which to make one, named so that the same call finds it again.
    """
    terms = MatchOptions(rounds, mode, feedback, noise)
    listed = [games] if isinstance(games, str) or not isinstance(games, Sequence) else games
    loaded = [load_game(game).with_fixed_actions() for game in listed]  # so that all entrants have the same routes
    entrants, others = make_agents(agents), make_agents(field)
    plan = TournamentPlan(
        games=loaded,
        game_names=distinct([game.name for game in loaded]),
        agents=entrants + others,
        names=distinct(list(map(str, entrants + others))),
        field=len(others),
        terms=terms,
        repeats=whole("repeats", repeats),
        self_play=flag("self_play", self_play),
        time_limit=60 + terms.rounds / 1000 if time_limit is None else number("time_limit", time_limit, strict=True),
        seed=None if seed is None else resolve_seed(seed),
    )
    _check(plan)
    workers = count_workers(jobs)
    if out is None and under is None:
        plan.seed = resolve_seed(seed)
        return _play(plan, workers, scheduler, None, progress)
    identity = plan.identity()
    folder = Path(out) if out is not None else _own_folder(Path(under or ""), identity, plan.seed)
    journal = Journal(folder, identity, plan.seed)
    plan.seed = journal.seed
    if journal.finished:
        table = Tournament.from_manifest(folder, read_manifest(folder))
        table.seated = dict(zip(plan.names, plan.agents, strict=True))
        return table
    table = _play(plan, workers, scheduler, journal, progress)
    table.scenario["identity"] = identity
    table.summary = ({"name": title} if title else {}) | table.summary
    table.write(folder)
    journal.path.unlink()
    return table


def _own_folder(parent: Path, identity: str, seed: int | None) -> Path:
    """The first of this tournament's folders that is not finished."""
    name = f"tournament-{identity[:8]}" + ("" if seed is None else f"-seed{seed}")
    folders = (parent / (name if turn == 1 else f"{name}-{turn}") for turn in itertools.count(1))
    return next(folder for folder in folders if not (folder / MANIFEST).exists())


def _check(plan: TournamentPlan) -> None:
    """Refuse before the first match whatever would be refused in it."""
    entrants = len(plan.agents) - plan.field
    within_limit("entrants", len(plan.agents), MAX_ENTRANTS)
    pairs = 2 * entrants * plan.field if plan.field else entrants**2
    within_limit("matches", pairs * len(plan.games) * plan.repeats, MAX_MATCHES)
    if not plan.games or not entrants or len({fixture.game for fixture in plan.fixtures}) < len(plan.games):
        raise InputError("a tournament needs a game, and two entrants, or one with a field or self-play")
    for game in plan.games:
        if game.unlisted or (game.splits and len(game.seats) == 1):
            raise InputError(
                f"{game.name} has no seats that two entrants could swap" + "; give it drivers=" * game.splits
            )
        for agent in plan.agents:
            Match(game, [agent], terms_for(game, plan.terms))


def _play(
    plan: TournamentPlan, workers: int, scheduler: str | None, journal: Journal | None, progress: Progress | None
) -> Tournament:
    scorer = Scorer(plan)
    for outcomes in journal.saved() if journal else ():
        scorer.add(outcomes)
    left = np.flatnonzero(~scorer.done).tolist()
    here = workers == 1 and scheduler is None
    worker, done = _Worker(plan), len(scorer.done) - len(left)
    work = worker if here else functools.partial(_work_remotely, worker.package)
    try:
        for outcomes in scatter(work, batches(plan, left, 8 if scheduler else workers), workers, scheduler):
            if journal:
                journal.add(outcomes)
            scorer.add(outcomes)
            if progress:
                progress((done := done + len(outcomes)) / len(scorer.done))
    finally:
        worker.close()
    tables = scorer.tables()
    held_back = [plan.names[entrant] for entrant in np.unique(scorer.entrant[scorer.held_back])]
    warn_out_of_reach(held_back)

    def summary() -> dict[str, Any]:
        facts = {"games": plan.game_names, "rounds": plan.terms.rounds, "repeats": plan.repeats, "seed": plan.seed}
        faults = tables["matches"][scorer.failed.any(axis=1)]
        faults = faults.assign(entrant=faults["row"].where(faults["row_failed"], faults["column"]))
        errors = faults.groupby(["entrant", "error"], sort=False).size().reset_index(name="matches").head(100)
        counts = {"matches": len(scorer.done), "failed_matches": len(faults), **reach_facts(held_back)}
        return (
            facts | counts | {"standings": tables["standings"].to_dict("records"), "errors": errors.to_dict("records")}
        )

    table = Tournament(summary, tables, plan.options() | {"names": plan.names})
    table.games, table.seated = plan.games, dict(zip(plan.names, plan.agents, strict=True))
    return table


class _Worker:
    """Plays batches. The sandbox is started if one needs it, and kept for the next."""

    def __init__(self, plan: TournamentPlan) -> None:
        self.plan = plan
        self._sandbox: Sandbox | None = None

    @functools.cached_property
    def package(self) -> bytes:
        try:
            return bytes(cloudpickle.dumps(self.plan))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"entrants are sent to another process, and one cannot be pickled: {error}") from None

    def __call__(self, batch: list[int]) -> list[MatchResult]:
        if not needs_sandbox(self.plan, batch[0]):
            return play_trusted(self.plan, batch)
        self._sandbox = self._sandbox or Sandbox(self.package)
        return [self._sandbox.play(self.plan, match) for match in batch]

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()


_remote = threading.local()


def _work_remotely(package: bytes, batch: list[int]) -> list[MatchResult]:
    """Each thread of a worker keeps the last tournament that it played for."""
    worker: _Worker | None = getattr(_remote, "worker", None)
    if worker is None or worker.package != package:
        if worker:
            worker.close()
        _remote.worker = worker = _Worker(pickle.loads(package))
        worker.package = package
    return worker(batch)
