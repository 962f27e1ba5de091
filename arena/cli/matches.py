"""The commands that play matches."""

import csv
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import arena
from arena.cli import options as o
from arena.cli.output import finish, run_trace, working


def _folder(out: Path | None, save: bool, name: str) -> Path | None:
    from arena.results.folder import fresh_folder

    return out if out or not save else fresh_folder(o.RUNS, name)


def play(
    game: Annotated[str, Argument(help="A name from `arena list`, or a file or folder, with any :key=value.")],
    agents: Annotated[list[str], Argument(help="They take the seats in turn, so one fills them all.")],
    rounds: o.Rounds = None,
    seed: o.Seed = None,
    mode: o.Mode = "sampled",
    feedback: o.Feedback = "full",
    log: o.Log = "auto",
    loss: o.Loss = False,
    noise: o.Noise = 0.0,
    alternate: Annotated[bool, Option("--alternate", help="The row player updates first.")] = False,
    averaging: Annotated[str, Option(metavar="uniform|linear|quadratic", help="Weights on the rounds.")] = "uniform",
    swap: Annotated[bool, Option("--swap", help="Also keep swap regret.")] = False,
    switches: Annotated[int | None, Option(metavar="K", help="Also keep tracking regret, with K switches.")] = None,
    trips: o.Trips = None,
    source: o.Source = None,
    target: o.Target = None,
    demand: o.Demand = None,
    toll_weight: o.TollWeight = None,
    distance_weight: o.DistanceWeight = None,
    drivers: Annotated[int | None, Option(parser=o.count, metavar="N", help="A seat for each of N drivers.")] = None,
    traffic: Annotated[
        str | None, Option(help="One traveller: a CSV of days, noise, incidents, rush or adversary.")
    ] = None,
    routes: Annotated[
        str | None, Option(metavar="K|fixed", help="List the K shortest routes, or the equilibrium's, and add none.")
    ] = None,
    by_seat: Annotated[bool, Option("--by-seat", help="Log a crowd seat by seat.")] = False,
    start: Annotated[
        str | None, Option(metavar="equilibrium|FOLDER", help="Begin a crowd there, or where a saved run ended.")
    ] = None,
    log_links: Annotated[bool, Option("--log-links", help="Log each link's flow and time by day.")] = False,
    trace: o.Trace = False,
    trace_rounds: o.TraceRounds = None,
    plugin: o.Plugins = None,
    out: o.Out = None,
    save: o.Save = True,
    as_json: o.Json = False,
) -> None:
    """Play one match. Feedback may be a list, one a seat: --feedback bandit,full."""
    traced = o.traced(trace, trace_rounds)
    with working(plugin) as progress:
        network = {
            "trips": trips,
            "source": source,
            "target": target,
            "demand": demand,
            "toll_weight": toll_weight,
            "distance_weight": distance_weight,
        }
        listed = int(routes) if routes and routes.isdecimal() else routes
        loaded = arena.load_game(game, loss=loss, drivers=drivers, traffic=traffic, routes=listed, **network)
        result = arena.play(
            loaded,
            agents,
            rounds,
            seed=seed,
            mode=mode,
            feedback=feedback.split(",") if "," in feedback else feedback,
            log=log,
            noise=noise,
            alternate=alternate,
            averaging=averaging,
            swap=swap,
            switches=switches,
            by_seat=by_seat,
            start=start,
            log_links=log_links,
            out=_folder(out, save, loaded.name),
            progress=progress,
        )
    finish(result, as_json, trace=run_trace(result, traced))


def experts(
    table: Annotated[str, Argument(help="A CSV file with a row a round and a column an expert.")],
    agent: Annotated[str, Argument(help="The default needs no horizon and no range of losses.")] = "ada-hedge",
    outcome: Annotated[
        str | None, Option(metavar="COLUMN", help="What happened. Without one, cells are losses.")
    ] = None,
    experts: Annotated[
        list[str] | None, Option(metavar="A,B", help="The experts' columns. By default, all that look like one.")
    ] = None,
    score: Annotated[
        str | None, Option(metavar="zero-one|absolute|squared", help="What an opinion costs, given the outcome.")
    ] = None,
    scale: Annotated[
        float | None, Option(help="The difference in loss that counts as 1. By default, the table's widest.")
    ] = None,
    rounds: o.Rounds = None,
    seed: o.Seed = None,
    feedback: o.Feedback = "full",
    log: o.Log = "auto",
    trace: o.Trace = False,
    trace_rounds: o.TraceRounds = None,
    plugin: o.Plugins = None,
    out: o.Out = None,
    save: o.Save = True,
    as_json: o.Json = False,
) -> None:
    """Predict from your own table of expert advice."""
    traced = o.traced(trace, trace_rounds)
    with working(plugin) as progress:
        columns = [name for names in csv.reader(experts, skipinitialspace=True) for name in names] if experts else None
        game = arena.load_experts(table, outcome, score=score, experts=columns, scale=scale)
        folder = _folder(out, save, game.name)
        result = arena.play(game, agent, rounds, seed=seed, feedback=feedback, log=log, out=folder, progress=progress)
    finish(result, as_json, trace=run_trace(result, traced))


def run(
    scenario: Annotated[Path, Argument(help="A TOML file.")],
    jobs: o.Jobs = 1,
    scheduler: o.Scheduler = None,
    trace: o.Trace = False,
    trace_rounds: o.TraceRounds = None,
    plugin: o.Plugins = None,
    out: o.Out = None,
    save: o.Save = True,
    as_json: o.Json = False,
) -> None:
    """Run a scenario file: a match, a sweep, a tournament or a solver. A sweep or a tournament resumes if run again."""
    traced = o.traced(trace, trace_rounds)
    with working(plugin) as progress:
        under = o.RUNS if save else None
        result = arena.run_scenario(scenario, out=out, under=under, jobs=jobs, scheduler=scheduler, progress=progress)
    finish(result, as_json, trace=run_trace(result, traced))


def tournament(
    games: list[str],
    agent: Annotated[list[str], Option(help="An entrant. Give it once for each.")],
    field: Annotated[list[str] | None, Option(help="Entrants play only these opponents.")] = None,
    rounds: o.Rounds = None,
    repeats: Annotated[int, Option(metavar="N", help="Of each match, with other seeds.")] = 5,
    seed: o.Seed = None,
    self_play: Annotated[bool, Option("--self-play", help="Each entrant also plays itself.")] = False,
    mode: o.Mode = "sampled",
    feedback: o.Feedback = "full",
    noise: o.Noise = 0.0,
    loss: o.Loss = False,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="For a user's agent, in one match.")] = None,
    jobs: o.Jobs = 1,
    scheduler: o.Scheduler = None,
    plugin: o.Plugins = None,
    out: o.Out = None,
    save: o.Save = True,
    as_json: o.Json = False,
) -> None:
    """Play a round robin, and rate the entrants. If it is cut short, the same command resumes it."""
    with working(plugin) as progress:
        result = arena.tournament(
            [arena.load_game(game, loss=loss) for game in games],
            agent,
            1000 if rounds is None else rounds,
            repeats=repeats,
            seed=seed,
            field=field or (),
            self_play=self_play,
            mode=mode,
            feedback=feedback,
            noise=noise,
            time_limit=time_limit,
            jobs=jobs,
            scheduler=scheduler,
            out=out,
            under=o.RUNS if save else None,
            progress=progress,
        )
    finish(result, as_json)
