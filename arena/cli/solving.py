"""The commands that solve a game, a flow or a program."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import arena
from arena.cli import options as o
from arena.cli.output import finish, working


def _answer(solver: Callable[[Any], Any], out: Path | None, as_json: bool, trace: bool = False) -> None:
    from arena.results.folder import require_unused

    with working() as progress:
        if out:
            require_unused(out)
        result = solver(progress)
        if out:
            result.save(out)
    finish(result, as_json, trace=result.trace if trace else None)


def solve(
    game: Annotated[str, Argument(help="A matrix game or a network, by name, file or GMNS folder.")],
    gap: Annotated[float | None, Option(help="Stop at this relative gap. By default the answer is exact.")] = None,
    loss: o.Loss = False,
    trips: o.Trips = None,
    source: o.Source = None,
    target: o.Target = None,
    demand: o.Demand = None,
    toll_weight: o.TollWeight = None,
    distance_weight: o.DistanceWeight = None,
    system: Annotated[bool, Option("--system", help="Find a network's least total time instead.")] = False,
    out: o.Out = None,
    as_json: o.Json = False,
) -> None:
    """Find a matrix game's minmax equilibrium, or a network's Wardrop equilibrium."""

    def solver(progress: Any) -> Any:
        weights = {"toll_weight": toll_weight, "distance_weight": distance_weight}
        loaded = arena.load_game(game, loss=loss, trips=trips, source=source, target=target, demand=demand, **weights)
        if roads := loaded.roads():
            objective = "system" if system else "user"
            return arena.wardrop(roads, gap=1e-10 if gap is None else gap, objective=objective, progress=progress)
        if out or system:
            raise arena.InputError("--out and --system are for networks; to keep a game's solution, use --json")
        return arena.solve(loaded, gap=gap)

    _answer(solver, out, as_json)


def flow(
    network: Annotated[str, Argument(help="A DIMACS .max, edge-list .csv, .tntp or .graphml file, or a GMNS folder.")],
    trips: o.Trips = None,
    source: o.Source = None,
    target: o.Target = None,
    total: Annotated[bool, Option("--total", help="Maximise the pairs' total flow, whatever their demands.")] = False,
    epsilon: o.Epsilon = 0.05,
    max_steps: o.MaxSteps = None,
    out: o.Out = None,
    as_json: o.Json = False,
) -> None:
    """Bound the max flow; or with --trips, the greatest multiple of the demands that fits."""

    def solver(progress: Any) -> Any:
        loaded = arena.load_network(network, trips, source=source, target=target)
        has_trips = trips or len(loaded.trips.demand) > 1
        method = arena.total_flow if total else arena.concurrent_flow if has_trips else arena.max_flow
        return method(loaded, epsilon=epsilon, max_steps=max_steps, progress=progress)

    _answer(solver, out, as_json)


def lp(
    program: Annotated[Path, Argument(help="An .mps or .lp file.")],
    bound: Annotated[float | None, Option(help="Where the search starts: a guess at the variables' size.")] = None,
    epsilon: o.Epsilon = 0.05,
    max_steps: o.MaxSteps = None,
    trace: Annotated[bool, Option("--trace", help="Also show the weights and x in the first 20 steps.")] = False,
    trace_steps: Annotated[str | None, Option(metavar="N|A-B|all", help="Trace the first N, A to B, or all.")] = None,
    out: o.Out = None,
    as_json: o.Json = False,
) -> None:
    """Bound a linear program's optimum, beside HiGHS's exact answer."""
    steps = o.traced(trace, trace_steps) or False
    options: dict[str, Any] = {"bound": bound, "epsilon": epsilon, "max_steps": max_steps, "trace": steps}
    _answer(lambda progress: arena.solve_program(program, **options, progress=progress), out, as_json, bool(steps))
