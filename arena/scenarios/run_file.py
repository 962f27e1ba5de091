"""Running a scenario file."""

import functools
import itertools
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from arena.agent.base import Agent
from arena.agent.registry import make_agents
from arena.answers.flows import concurrent_flow, max_flow, total_flow
from arena.answers.minmax import solve
from arena.answers.wardrop import wardrop
from arena.core.checks import choice, within_limit
from arena.core.chunks import Progress
from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError, unknown
from arena.core.text import spell
from arena.engine.game import Game
from arena.engine.options import MatchOptions
from arena.formats.files import Source, reading
from arena.results.folder import fresh_folder, require_unused
from arena.results.result import Folder, Result
from arena.runs.options import options_in
from arena.runs.play import play
from arena.scenarios import schema
from arena.scenarios.games import beside, make_game, make_network
from arena.scenarios.sweep import Point, run_sweep
from arena.solvers.matrix.minmax import Solution
from arena.tournaments.round_robin import tournament

MAX_SWEEP = 100_000
UNSWEPT = ("kind", "title", "sweep", "target_gap")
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
    """Run a TOML scenario, and save it in `out`, or in a new folder `under` the one given."""
    path = Path(file)
    with reading(path):
        scenario = schema.read_scenario(path)
        folder = path.parent
        if isinstance(scenario, schema.Tournament):
            arguments = _arguments(scenario)
            arguments["games"] = [make_game(game, folder) for game in scenario.games]
            return tournament(
                **arguments,
                title=scenario.title,
                jobs=jobs,
                scheduler=scheduler,
                out=out,
                under=under,
                progress=progress,
            )
        if out is not None:
            require_unused(Path(out))
        elif under is not None:
            out = fresh_folder(Path(under), path.stem)
        if not isinstance(scenario, schema.Play):
            result = _solve(scenario, folder, progress)
            if scenario.title and isinstance(result, Result):
                result = result.titled(scenario.title)
        elif scenario.sweep:
            games, points = _expand(scenario, folder)
            result = run_sweep(
                games,
                points,
                scenario.target_gap,
                title=scenario.title,
                jobs=jobs,
                scheduler=scheduler,
                progress=progress,
            )
        else:
            return _play(scenario, folder, out, progress)
    if out is not None and isinstance(result, Result):
        result.save(out)
    return result


def _arguments(scenario: schema.Scenario) -> dict[str, Any]:
    return {key: value for key, value in scenario if key not in ("kind", "title")}


def _play(scenario: schema.Play, folder: Path, out: Folder | None, progress: Progress | None) -> Result:
    _require_match(scenario)
    if scenario.target_gap is not None:
        raise InputError("target_gap is for a race between the cases of a [sweep], and there is none; leave it out")
    arguments = {key: value for key, value in _arguments(scenario).items() if key not in UNSWEPT}
    arguments["game"] = make_game(arguments["game"], folder)
    return play(**arguments, title=scenario.title, out=out, progress=progress)


def _solve(scenario: schema.Scenario, folder: Path, progress: Progress | None) -> Result | Solution:
    if isinstance(scenario, schema.Solve):
        game = make_game(scenario.game, folder)
        if roads := game.roads():
            return wardrop(roads, gap=1e-10 if scenario.gap is None else scenario.gap, progress=progress)
        return solve(game, gap=scenario.gap)
    arguments = _arguments(scenario)
    if isinstance(scenario, schema.Flow):
        network = make_network(arguments.pop("network"), folder)
        problem = arguments.pop("problem") or ("max" if len(network.trips.demand) == 1 else "concurrent")
        return FLOWS[choice("problem", problem, FLOWS)](network, **arguments, progress=progress)
    from arena.answers.programs import solve_program

    return solve_program(beside(folder, arguments.pop("file")), **arguments, progress=progress)


def _require_match(scenario: schema.Play) -> None:
    for key in "game", "agents":
        if getattr(scenario, key) is None:
            raise InputError(f"the key {key!r} is missing")


def _expand(scenario: schema.Play, folder: Path) -> tuple[list[Game], list[Point]]:
    """A match for each combination of the swept values. A key that is not the scenario's own fills `{key}` in it."""
    base = {key: value for key, value in scenario if key not in UNSWEPT} | {"seed": resolve_seed(scenario.seed)}
    sweep = {"seed" if key == "seeds" else key: values for key, values in scenario.sweep.items()}
    _check_sweep(base, sweep)
    games: list[Game] = []
    places: dict[str, int] = {}  # of the games, by their descriptions
    agents_of = functools.cache(lambda text: make_agents(json.loads(text)))
    points = []
    for combination in itertools.product(*sweep.values()):
        chosen = dict(zip(sweep, combination, strict=True))
        one = _one_match(base, chosen)
        place = places.setdefault(json.dumps(one.game, default=str), len(games))
        if place == len(games):
            games.append(make_game(one.game or "", folder))
        game = games[place]
        agents = agents_of(json.dumps(one.agents, default=str))
        rounds = game.default_rounds if one.rounds is None else one.rounds
        options = MatchOptions(**options_in(vars(one) | {"rounds": rounds}))
        points.append(Point(_case_name(chosen, game, agents), place, agents, options, resolve_seed(one.seed), one.log))
    if scenario.target_gap is not None and not any("gap" in game.measures for game in games):
        raise InputError(f"target_gap needs a game with a measure called gap, and {games[0].name} has none")
    return games, points


def _check_sweep(base: dict[str, Any], sweep: dict[str, list[Any]]) -> None:
    text = json.dumps([base, sweep], default=str, ensure_ascii=False)
    for key, values in sweep.items():
        if key not in base and f"{{{key}}}" not in text:
            raise InputError(f"{unknown('sweep key', key, base)} Or write {{{key}}} where its values should go.")
        if not values:
            raise InputError(f"the sweep over {key!r} has no values")
    within_limit("matches in a sweep", min(math.prod(map(len, sweep.values())), 10**19), MAX_SWEEP)


def _one_match(base: dict[str, Any], chosen: dict[str, Any]) -> schema.Play:
    own = {key: value for key, value in chosen.items() if key in base}
    blanks = {key: value for key, value in chosen.items() if key not in base}
    one = schema.validate(schema.Play, _fill(base | own, blanks))
    assert isinstance(one, schema.Play)
    _require_match(one)
    return one


def _case_name(chosen: dict[str, Any], game: Game, agents: list[Agent]) -> str:
    named = {"game": game.name, "agents": " v ".join(dict.fromkeys(map(str, agents)))}
    parts = [
        named.get(key) or spell("", {key: value}).removeprefix(":")
        for key, value in chosen.items()
        if key not in ("rounds", "seed")
    ]
    return ", ".join(parts) or named["agents"]


def _fill(value: Any, blanks: dict[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _fill(item, blanks) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, blanks) for item in value]
    for key, item in blanks.items() if isinstance(value, str) else ():
        if value == f"{{{key}}}":
            return item
        value = value.replace(f"{{{key}}}", spell("", {"": item})[2:])
    return value
