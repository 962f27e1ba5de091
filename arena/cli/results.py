"""The commands that look at what there is: saved results, and the built-in games and agents."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer import Argument, Option

import arena
from arena.cli import options as o
from arena.cli.output import finish, print_summary, run_trace, working

Saved = Annotated[Path, Argument(metavar="DIR", help="A folder that arena wrote.")]
ONE_MATCH = "--match is for a tournament, and --out is for the match that it plays"


def report(
    folder: Saved,
    csv: Annotated[Path | None, Option(metavar="DIR", help="Also write the tables as CSV, in this new folder.")] = None,
    geojson: Annotated[Path | None, Option(metavar="FILE", help="Also write the links as a new GeoJSON file.")] = None,
    crs: Annotated[str | None, Option(help="For --geojson: what the coordinates are in, such as EPSG:32616.")] = None,
    trace: o.Trace = False,
    trace_rounds: o.TraceRounds = None,
    plugin: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Write a saved result's report.html again, and print its summary."""
    from arena.results.folder import replace_text

    if crs is not None and not geojson:
        raise arena.InputError("--crs is for --geojson")
    traced = o.traced(trace, trace_rounds)
    with working(plugin):
        result = arena.load_run(folder)
    if geojson:
        result.to_geojson(geojson, crs=crs)
    if csv:
        result.export_csv(csv)
    replace_text(folder / "report.html", result.report())
    kept_steps = trace and trace_rounds is None and "trace" in result.tables  # as a program's answer may have
    finish(result, as_json, judge=False, trace=cast(Any, result).trace if kept_steps else run_trace(result, traced))


def replay(
    folder: Saved,
    match: Annotated[int | None, Option(metavar="N", help="Play this match of a tournament, logged in full.")] = None,
    plugin: o.Plugins = None,
    out: o.Out = None,
    as_json: o.Json = False,
) -> None:
    """Play a saved run, sweep or tournament again, and compare the results."""
    if match is not None:
        _replay_match(folder, match, plugin, out, as_json)
        return
    if out:
        raise arena.InputError(ONE_MATCH)
    with working(plugin) as progress:
        comparison = arena.replay(folder, progress=progress)
    in_words = {**comparison, "same": "yes" if comparison["same"] else "no"}
    print_summary(comparison if as_json else in_words, as_json)
    if not comparison["same"]:
        raise typer.Exit(1)


def _replay_match(folder: Path, match: int, plugins: list[Path] | None, out: Path | None, as_json: bool) -> None:
    from arena.tournaments.result import Tournament

    with working(plugins):
        saved = arena.load_run(folder)
        if not isinstance(saved, Tournament):
            raise arena.InputError(ONE_MATCH)
        run = saved.replay(match)
        if out:
            run.save(out)
    finish(run, as_json)


def catalogue(plugin: o.Plugins = None, as_json: o.Json = False) -> None:
    """List the games and the agents, with their parameters."""
    from arena.agent.registry import REGISTRY
    from arena.engine.game import CATALOGUE

    with working(plugin):
        games = {name: _entry(maker) for name, maker in CATALOGUE.everything().items()}
        agents = {name: _entry(agent) | {"feedback": agent.feedback} for name, agent in REGISTRY.everything().items()}
    for name, entry in agents.items():
        if aliases := [alias for alias, meant in REGISTRY.aliases.items() if meant == name]:
            entry["about"] += f" Also called {aliases[0]}."
    print_summary({"games": games, "agents": dict(sorted(agents.items()))}, as_json)


def _entry(maker: Any) -> dict[str, str]:
    from arena.core.text import parameters_of

    own = [each.name for each in parameters_of(maker) if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    names = [name for name in (*own, *getattr(maker, "further_keys", ())) if name != "compiled"]
    return {"about": " ".join((maker.__doc__ or "").split("\n\n")[0].split()), "parameters": ", ".join(names)}
