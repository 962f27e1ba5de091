"""Running a scenario file."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from arena.answers.flows import concurrent_flow, max_flow, total_flow
from arena.answers.minmax import solve
from arena.answers.wardrop import wardrop
from arena.core.checks import choice
from arena.core.chunks import Progress
from arena.core.errors import InputError
from arena.engine.game import Game
from arena.formats.files import Source, reading
from arena.results.folder import fresh_folder, require_unused
from arena.results.result import Folder, Result
from arena.runs.play import play
from arena.scenarios import schema
from arena.scenarios.games import beside, make_game, make_network
from arena.solvers.matrix.minmax import Solution
from arena.sweeps.sweep import sweep
from arena.sweeps.values import DescribedGame
from arena.tournaments.round_robin import tournament

SWEEP_ONLY = ("sweep", "target_gap", "quantiles")
FLOWS: dict[str, Callable[..., Result]] = {"max": max_flow, "total": total_flow, "concurrent": concurrent_flow}


def run_scenario(
    file: Source,
    *,
    out: Folder | None = None,
    under: Folder | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result | Solution:
    """Run a TOML scenario, and save it in `out`, or in a new folder `under` the one given.

    A sweep or a tournament that was cut short is resumed by the same call.
    """
    path = Path(file)
    with reading(path):
        scenario = schema.read_scenario(path)
        folder = path.parent
        running: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "out": out, "under": under}
        if isinstance(scenario, schema.Tournament):
            arguments = _arguments(scenario)
            arguments["games"] = [make_game(game, folder) for game in scenario.games]
            return tournament(**arguments, **running, title=scenario.title, progress=progress)
        if isinstance(scenario, schema.Play) and scenario.sweep:
            return sweep(**_sweep_arguments(scenario, folder), **running, title=scenario.title, progress=progress)
        if out is not None:
            require_unused(Path(out))
        elif under is not None:
            out = fresh_folder(Path(under), path.stem)
        if isinstance(scenario, schema.Play):
            return _play(scenario, folder, out, progress)
        result = _solve(scenario, folder, progress)
        if scenario.title and isinstance(result, Result):
            result = result.titled(scenario.title)
    if out is not None and isinstance(result, Result):
        result.save(out)
    return result


def _arguments(scenario: schema.Scenario) -> dict[str, Any]:
    return {key: value for key, value in scenario if key not in ("kind", "title")}


def _play(scenario: schema.Play, folder: Path, out: Folder | None, progress: Progress | None) -> Result:
    for key in "game", "agents":
        if getattr(scenario, key) is None:
            raise InputError(f"the key {key!r} is missing")
    if scenario.target_gap is not None:
        raise InputError("target_gap is for a race between the cases of a [sweep], and there is none; leave it out")
    if scenario.quantiles is not None:
        raise InputError("quantiles are taken over the seeds of a [sweep], and there is none; leave them out")
    arguments = {key: value for key, value in _arguments(scenario).items() if key not in SWEEP_ONLY}
    arguments["game"] = make_game(arguments["game"], folder)
    arguments |= {"start": _start(scenario.start, folder), "log_links": bool(scenario.log_links)}
    return play(**arguments, title=scenario.title, out=out, progress=progress)


def _start(start: Any, folder: Path) -> Any:
    """An earlier run's folder is relative to the scenario's."""
    return str(folder / start) if isinstance(start, str) and start != "equilibrium" else start


def _solve(scenario: schema.Scenario, folder: Path, progress: Progress | None) -> Result | Solution:
    if isinstance(scenario, schema.Solve):
        game = make_game(scenario.game, folder)
        if game.roads() or scenario.day is not None:
            gap = 1e-10 if scenario.gap is None else scenario.gap
            return wardrop(game, gap=gap, day=scenario.day, progress=progress)
        return solve(game, gap=scenario.gap)
    arguments = _arguments(scenario)
    if isinstance(scenario, schema.Flow):
        network = make_network(arguments.pop("network"), folder)
        problem = arguments.pop("problem") or ("max" if len(network.trips.demand) == 1 else "concurrent")
        return FLOWS[choice("problem", problem, FLOWS)](network, **arguments, progress=progress)
    from arena.answers.programs import solve_program

    return solve_program(beside(folder, arguments.pop("file")), **arguments, progress=progress)


def _sweep_arguments(scenario: schema.Play, folder: Path) -> dict[str, Any]:
    """A list in [sweep] takes the place of the scenario's own value of that key."""
    over = {"seed" if key == "seeds" else key: values for key, values in scenario.sweep.items()}
    if len(over) < len(scenario.sweep):
        raise InputError("the sweep has both seed and seeds; keep one")
    arguments = {key: value for key, value in _arguments(scenario).items() if value is not None and key != "sweep"}
    arguments = {key: value for key, value in arguments.items() if key in SWEEP_ONLY or key not in over}
    if arguments.pop("log_links", False) or "log_links" in over:
        raise InputError("log_links is for one match, and a [sweep] keeps no flows by day; leave it out")
    if "start" in over:
        over["start"] = [_start(start, folder) for start in over["start"]]
    elif "start" in arguments:
        arguments["start"] = _start(arguments["start"], folder)
    build = functools.partial(_swept_game, folder)
    if "game" in over:
        over["game"] = [DescribedGame(game, build) for game in over["game"]]
    elif "game" in arguments:
        arguments["game"] = DescribedGame(arguments["game"], build)
    return arguments | {"over": over}


def _swept_game(folder: Path, described: object) -> Game:
    if not isinstance(described, str | dict):
        raise InputError(f"a game must be a text or a table, not {described!r:.60}")
    return make_game(described, folder)
