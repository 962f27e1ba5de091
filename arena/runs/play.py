"""Playing a match."""

import contextlib
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from pettingzoo import ParallelEnv

from arena.agent.registry import AgentLike, describe, make_agents
from arena.core.checks import flag
from arena.core.chunks import Progress, chunk_sizes, deferred_interrupt
from arena.core.compiled.draws import resolve_seed
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.formats.load import GameLike, load_game
from arena.results.folder import new_folder
from arena.results.result import Folder
from arena.runs.live import LiveRun
from arena.runs.options import in_class_order, options_for, options_in
from arena.runs.reach import warn_out_of_reach
from arena.runs.run import Run
from arena.runs.starting import StartLike, with_start
from arena.runs.stepping import Stepper, is_environment

FeedbackLike: TypeAlias = str | Sequence[str] | Mapping[str, str]  # one for all, or by seat, or by class


def play(
    game: GameLike | ParallelEnv,
    agents: AgentLike | Sequence[AgentLike],
    rounds: int | None = None,
    *,
    seed: int | None = None,
    mode: str | None = None,
    feedback: FeedbackLike | None = None,
    log: str | int = "auto",
    out: Folder | None = None,
    alternate: bool = False,
    averaging: str = "uniform",
    noise: float = 0.0,
    swap: bool = False,
    switches: int | None = None,
    by_seat: bool = False,
    start: StartLike | None = None,
    log_links: bool = False,
    title: str | None = None,
    progress: Progress | None = None,
) -> Run:
    """Play a game, or one of arena's Parallel environments in any wrappers, and return the trajectory.

    agents: they take the seats in turn, so one agent fills them all. Classes of driver take one each.
    rounds: by default 10,000; 1,000 days of route choice; or all the rounds of a table.
    mode: "sampled" (the default) draws actions; in "mixed" the strategies meet directly.
    feedback: "full" (the default), "bandit" or, on a network, "links"; or one of those for each seat.
    log: "auto" for about 1,000 rounds, "all", or N for every Nth round.
    out: a new folder to save the run in. The log then streams to it.
    alternate: the row player updates first, and the column player meets its new strategy.
    averaging: "uniform", "linear" or "quadratic" weights on the rounds, in the average strategies.
    noise: the chance that a drawn action is replaced by a uniformly random one.
    swap, switches: also keep swap regret, or tracking regret against sequences with that many switches.
    title: for the report.
    by_seat: log a crowd seat by seat, not by agent.
    start: in a crowd, "equilibrium", or an earlier run or its folder, on whose last flows the learners begin.
    log_links: on a network, also log each link's flow and time, in `run.link_days`. "auto" then logs every day.

    Ctrl-C ends the match early, with a warning, and `summary["partial"]` is then true.
    """
    env: Any = game if is_environment(game) else None
    if env:
        inner = env.unwrapped.match.options
        game = env.unwrapped.game.with_fixed_actions()
        mode = mode or inner.mode
        feedback = feedback or inner.feedback
        rounds = env.unwrapped.max_cycles if rounds is None else rounds
    options = options_in(locals())
    match, scenario = open_match(game, agents, options, seed, log, start, log_links, title, stepped=bool(env))
    run = run_match(match, scenario, out, progress, Stepper(env, match, scenario["seed"]).play if env else match.play)
    if run.scenario["played"] < match.options.rounds:
        warnings.warn(f"interrupted after {run.scenario['played']:,} rounds; the run is partial", stacklevel=2)
    warn_out_of_reach(run.held_back)
    return run


def open_match(
    game: GameLike,
    agents: AgentLike | Sequence[AgentLike],
    options: Mapping[str, Any],
    seed: int | None,
    log: str | int,
    start: StartLike | None,
    log_links: bool,
    title: str | None,
    stepped: bool = False,
) -> tuple[Match, dict[str, Any]]:
    """The match and its scenario. `options` are the fields of `MatchOptions`, as `play` takes them."""
    game = with_start(load_game(game), start)
    seed = resolve_seed(seed)
    cast = make_agents(in_class_order(game, agents, "agents"))
    options = {**options, "feedback": in_class_order(game, options["feedback"], "feedback")}
    defaults: dict[str, Any] = {"rounds": game.default_rounds, "mode": "sampled", "feedback": "full"}
    chosen = MatchOptions(**{**options, **{name: value for name, value in defaults.items() if options[name] is None}})
    log_links = flag("log_links", log_links)
    match = Match(game, cast, chosen if stepped else options_for(game, chosen), logs_links=log_links)
    log = "all" if log_links and log == "auto" else log
    scenario = {"agents": list(map(describe, cast)), "seed": seed, "log": log, **vars(match.options), "title": title}
    return match, scenario | {name: True for name, holds in (("log_links", log_links), ("stepped", stepped)) if holds}


def run_match(
    match: Match,
    scenario: dict[str, Any],
    out: Folder | None,
    progress: Progress | None,
    advance: Callable[[int], None],
) -> Run:
    """Play from the scenario's seed to the horizon, or to its round `played` if it has one."""
    with contextlib.nullcontext() if out is None else new_folder(Path(out)) as folder, deferred_interrupt() as pressed:
        live = LiveRun(match, scenario, folder, advance)
        live.stop_at(scenario.get("played", match.options.rounds))
        _play_in_chunks(live, pressed, progress)
        return live.finish()


def _play_in_chunks(live: LiveRun, pressed: threading.Event, progress: Progress | None) -> None:
    """To the last round, or until Ctrl-C is pressed."""
    match = live.match
    sizes = chunk_sizes(1 if match.callbacks or match.starts[-1] > 200 else 2000)
    while live.round < live.stop:
        if pressed.is_set():
            live.stop_at(live.round + 1)  # one more round, so that the last is logged as usual
        try:
            with match.game.with_spare_threads(match):
                live.play_to(min(live.round + next(sizes), live.stop))
        except KeyboardInterrupt:  # pressed twice, or inside an agent written in Python
            if not live.round:
                raise
            live.stop_at(live.round)
        if progress:
            progress(live.round / match.options.rounds)
