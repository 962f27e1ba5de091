"""Running a scenario file."""

import functools
import itertools
import json
import math
from pathlib import Path
from typing import Any

from arena.agent.registry import make_agents
from arena.answers.flows import concurrent_flow, max_flow, total_flow
from arena.answers.minmax import solve
from arena.answers.wardrop import wardrop
from arena.core.checks import choice, whole, within_limit
from arena.core.chunks import Progress
from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError, unknown
from arena.core.text import spell
from arena.engine.game import Game
from arena.engine.options import MatchOptions
from arena.formats.files import Source, reading
from arena.results.folder import fresh_folder, require_unused
from arena.results.result import Folder, Result
from arena.runs.play import play
from arena.scenarios import schema
from arena.scenarios.games import beside, make_game, make_network
from arena.scenarios.sweep import Point, run_sweep
from arena.solvers.matrix.minmax import Solution
from arena.tournaments.round_robin import tournament

MAX_SWEEP = 100_000
TERMS = ("mode", "feedback", "noise", "alternate", "averaging", "swap", "switches", "by_seat")
UNSWEPT = ("kind", "title", "sweep", "target_gap")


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
        scenario, folder = schema.read_scenario(path), path.parent
        options = {key: value for key, value in scenario if key not in ("kind", "title")}
        if isinstance(scenario, schema.Tournament):
            options["games"] = [make_game(game, folder) for game in scenario.games]
            return tournament(
                **options, title=scenario.title, jobs=jobs, scheduler=scheduler, out=out, under=under, progress=progress
            )
        if out is not None:
            require_unused(Path(out))
        elif under is not None:
            out = fresh_folder(Path(under), path.stem)
        if isinstance(scenario, schema.Play) and not scenario.sweep:
            _require_match(scenario)
            terms = {key: options[key] for key in ("agents", "rounds", "seed", "log", *TERMS)}
            return play(make_game(options["game"], folder), **terms, title=scenario.title, out=out, progress=progress)
        if isinstance(scenario, schema.Play):
            games, points = _expand(scenario, folder)
            result: Result | Solution = run_sweep(games, points, scenario.target_gap, jobs, scheduler, progress)
        else:
            result = _solve(scenario, options, folder, progress)
    if isinstance(result, Result):
        result.summary = (
            {"name": None} | result.summary | {"name": scenario.title} if scenario.title else result.summary
        )
        if out is not None:
            result.save(out)
    return result


def _solve(scenario: schema.Scenario, options: dict[str, Any], folder: Path, progress: Progress | None) -> Any:
    if isinstance(scenario, schema.Solve):
        game = make_game(scenario.game, folder)
        if roads := game.roads():
            return wardrop(roads, gap=1e-10 if scenario.gap is None else scenario.gap, progress=progress)
        return solve(game, gap=scenario.gap)
    if isinstance(scenario, schema.Flow):
        network, methods = (
            make_network(options.pop("network"), folder),
            {"max": max_flow, "total": total_flow, "concurrent": concurrent_flow},
        )
        problem = options.pop("problem") or ("max" if len(network.trips.demand) == 1 else "concurrent")
        return methods[choice("problem", problem, methods)](network, **options, progress=progress)  # type: ignore[operator]
    from arena.answers.programs import solve_program

    return solve_program(beside(folder, options.pop("file")), **options, progress=progress)


def _require_match(scenario: schema.Play) -> None:
    for key in "game", "agents":
        if getattr(scenario, key) is None:
            raise InputError(f"the key {key!r} is missing")


def _expand(scenario: schema.Play, folder: Path) -> tuple[list[Game], list[Point]]:
    """A match for each combination of the swept values. A key that is not the scenario's own fills `{key}` in it."""
    base = {key: value for key, value in scenario if key not in UNSWEPT} | {"seed": resolve_seed(scenario.seed)}
    sweep = {"seed" if key == "seeds" else key: values for key, values in scenario.sweep.items()}
    text = json.dumps([base, sweep], default=str, ensure_ascii=False)
    for key, values in sweep.items():
        if key not in base and f"{{{key}}}" not in text:
            raise InputError(f"{unknown('sweep key', key, base)} Or write {{{key}}} where its values should go.")
        if not values:
            raise InputError(f"the sweep over {key!r} has no values")
    within_limit("matches in a sweep", min(math.prod(map(len, sweep.values())), 10**19), MAX_SWEEP)
    games: dict[str, tuple[int, Game]] = {}
    points, agents_of = [], functools.cache(lambda text: make_agents(json.loads(text)))
    for combination in itertools.product(*sweep.values()):
        chosen = dict(zip(sweep, combination, strict=True))
        blanks = {key: value for key, value in chosen.items() if key not in base}
        one = schema.validate(schema.Play, _fill(base | {key: chosen[key] for key in chosen if key in base}, blanks))
        assert isinstance(one, schema.Play)
        _require_match(one)
        if (key := json.dumps(one.game, default=str)) not in games:
            games[key] = len(games), make_game(one.game or "", folder)
        (index, game), agents = games[key], agents_of(json.dumps(one.agents, default=str))
        terms = MatchOptions(
            game.default_rounds if one.rounds is None else whole("rounds", one.rounds),
            **{key: getattr(one, key) for key in TERMS},
        )
        named = {"game": game.name, "agents": " v ".join(dict.fromkeys(map(str, agents)))}
        parts = [
            named.get(key) or spell("", {key: value})[1:]
            for key, value in chosen.items()
            if key not in ("rounds", "seed")
        ]
        points.append(Point(", ".join(parts) or named["agents"], index, agents, terms, resolve_seed(one.seed), one.log))
    return [game for _, game in games.values()], points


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
