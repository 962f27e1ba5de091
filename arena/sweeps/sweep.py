"""Running a sweep."""

import contextlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from arena.agent.base import Agent
from arena.agent.registry import AgentLike
from arena.core.checks import number
from arena.core.chunks import Progress, deferred_interrupt
from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError
from arena.formats.load import GameLike
from arena.results.folder import read_manifest
from arena.results.result import Folder
from arena.runs.starting import StartLike
from arena.sweeps.curves import QUANTILES, checked_quantiles
from arena.sweeps.dispatch import play_all
from arena.sweeps.filling import members
from arena.sweeps.grid import WITHIN_A_CASE, Grid
from arena.sweeps.plan import SweepPlan
from arena.sweeps.playing import Part
from arena.sweeps.result import Sweep, sweep_result
from arena.sweeps.setups import Setup, set_up
from arena.sweeps.tally import Tally
from arena.sweeps.values import is_list
from arena.workers.journal import Journal, open_journal
from arena.workers.pools import count_workers

Value = TypeVar("Value")
OneOrMany: TypeAlias = Value | Iterable[Value] | None
Member: TypeAlias = AgentLike | type[Agent]
BY_SEAT = ("agents", "feedback")  # a list of these has an entry for each seat, as in `play`


def sweep(
    game: OneOrMany[GameLike] = None,
    agents: Member | Sequence[Member] | None = None,
    rounds: OneOrMany[float] = None,
    *,
    seed: OneOrMany[int] = None,
    mode: OneOrMany[str] = None,
    feedback: str | Sequence[str] | None = None,
    log: OneOrMany[str | int] = None,
    alternate: OneOrMany[bool] = None,
    averaging: OneOrMany[str] = None,
    noise: OneOrMany[float] = None,
    swap: OneOrMany[bool] = None,
    switches: OneOrMany[int | None] = None,
    by_seat: OneOrMany[bool] = None,
    start: OneOrMany[StartLike | None] = None,
    over: Mapping[str, Iterable[object]] | None = None,
    quantiles: Iterable[float] = QUANTILES,
    target_gap: float | None = None,
    title: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    out: Folder | None = None,
    under: Folder | None = None,
    progress: Progress | None = None,
    **further: object,
) -> Sweep:
    """Play every combination of the lists. The arguments up to `start` are those of `play`, with its defaults.

    A list, tuple, range or array is swept. But as in `play`, a list of `agents` or of `feedback` is one for each seat.

    further: each fills `{key}` in the texts of the game and the agents. If no text has that blank, it is a parameter
        of every agent that takes it and leaves it unset. An agent may then be given as its class.
    over: lists by key, all of which are swept. Line-ups go here, as in `over={"agents": ["hedge", ["mwu", "rm+"]]}`.
    quantiles: the bands of `curves`.
    target_gap: also find the round from which each match's gap stays that small.
    jobs, scheduler: the number of local workers, or the address of a Dask scheduler. Results do not depend on them.
    out: the folder in which matches are saved as they end. The same call with the same folder resumes.
    under: in place of `out`, a folder in which to make one, named so that the same call finds it again.

    Ctrl-C keeps the matches that are finished, with a warning, and `summary["partial"]` is then true.
    """
    own = {
        "game": game,
        "agents": agents,
        "mode": mode,
        "feedback": feedback,
        "log": log,
        "alternate": alternate,
        "averaging": averaging,
        "noise": noise,
        "swap": swap,
        "switches": switches,
        "by_seat": by_seat,
        "start": start,
        "rounds": rounds,
        "seed": seed,
    }
    grid = _grid({key: value for key, value in own.items() if value is not None}, over, further)
    plan = SweepPlan(grid.series(), target_gap, checked_quantiles(quantiles))
    if target_gap is not None:
        plan.target_gap = number("target_gap", target_gap)
        if not any("gap" in each.measures for each in plan.games()):
            raise InputError(f"target_gap needs a game with a measure called gap, and {plan.games()[0].name} has none")
    workers = count_workers(jobs)
    try:
        setups = set_up(plan)
    except InputError:
        grid.require_seats(plan.series)
        raise
    first_seed = grid.fixed.get("seed") if grid.seeds is None else grid.seeds[0]
    first_seed = None if first_seed is None else resolve_seed(first_seed)
    journal = None
    if out is not None or under is not None:
        journal = open_journal("sweep", plan.identity(list(map(_logging, setups))), first_seed, out, under)
        if journal.finished:
            saved = Sweep.from_manifest(journal.folder, read_manifest(journal.folder))
            return saved.titled(title) if title else saved
    if grid.seeds is None:
        plan.set_seed(journal.seed if journal else resolve_seed(first_seed))
    tally = _play(Tally(plan, setups), workers, scheduler, journal, progress)
    result = sweep_result(tally, title)
    if journal:
        with deferred_interrupt() as pressed:
            journal.write_result(result, whole=tally.is_whole())
        if pressed.is_set() and tally.is_whole():
            warnings.warn("interrupted after the last match; the sweep is whole, and is saved", stacklevel=2)
    if not tally.is_whole():
        way_on = ", and the same call resumes it" if journal else ""
        warnings.warn(f"interrupted after {tally.matches:,} matches; the sweep is partial{way_on}", stacklevel=2)
    return result


def sweep_again(old: Sweep, progress: Progress | None) -> Sweep:
    plan = old.plan()
    tally = _play(Tally(plan, set_up(plan)), 1, None, None, progress)
    if not tally.is_whole():
        raise KeyboardInterrupt
    return sweep_result(tally, None)


def _grid(own: Mapping[str, object], over: object, further: Mapping[str, object]) -> Grid:
    over = {} if over is None else over
    if not isinstance(over, Mapping) or not all(isinstance(key, str) for key in over):
        raise InputError(f'over must be lists by name, as in over={{"agents": ["hedge", "rm+"]}}, not {over!r:.60}')
    for key in over:
        if key in own or key in further:
            raise InputError(f"{key} is given twice, as an argument and in over")
    listed = {key: value for key, value in own.items() if is_list(value) and key not in BY_SEAT}
    fixed = {key: value for key, value in own.items() if key not in listed}
    fixed |= {key: members(value) for key, value in fixed.items() if is_list(value)}
    innermost = {key: listed.pop(key) for key in WITHIN_A_CASE if key in listed}
    lists = {key: value if is_list(value) else [value] for key, value in further.items()}
    return Grid(fixed, {**listed, **over, **lists, **innermost})


def _logging(setup: Setup) -> list[int]:
    """What a journal's entries depend on beyond the plan, and which another version of arena might choose otherwise."""
    curving = [setup.curving.seeds, *setup.curving.numbers.tolist()] if setup.curving else []
    return [len(setup.due), setup.width, *curving]


def _play(
    tally: Tally, workers: int, scheduler: str | None, journal: Journal | None, progress: Progress | None
) -> Tally:
    """Play the matches that the journal does not have, or until Ctrl-C is pressed."""
    for entry in journal.saved() if journal else ():
        tally.add(Part.from_entry(entry))
    total = sum(series.options.rounds * len(series.seeds) for series in tally.plan.series)

    def keep(part: Part) -> None:
        if not len(part.last):
            return
        if journal:
            journal.add(part.entry())
        tally.add(part)
        if progress:
            progress(tally.rounds / total)

    with contextlib.suppress(KeyboardInterrupt):
        play_all(tally, workers, scheduler, keep)
    if not tally.matches:
        raise KeyboardInterrupt
    for setup in tally.setups:
        setup.spare.clear()
    return tally
