"""The figures of one match."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from arena.core.compiled import Floats
from arena.engine.game import KINDS, Game
from arena.engine.log import FIELDS
from arena.reports.dynamics import dynamics_panels, views
from arena.reports.networks import network_panel
from arena.reports.panel import INK, Panel, finish, literal, log_axis, style
from arena.reports.periods import with_periods

MOST_SEATS = 8
MOST_ACTIONS = 8
ORBIT_ROWS = 600_000  # 100,000 rounds of a three by three game
PAIRED = (("lower", "upper"), ("gap", "last_gap"), ("total_time", "last_total_time"))  # measures with their own figure
NOT_MEASURES = (*FIELDS, "expected_bound", "round", "period", "seat", "env", "episode", "step")


def match_panels(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Iterator[Panel]:
    rounds = tables["rounds"]
    game = game_class(summary["kind"])
    names = {
        seat: seat if seat == facts["agent"] else f"{seat}: {facts['agent']}"
        for seat, facts in summary["seats"].items()
    }
    seats = {seat: rounds[rounds["seat"] == seat] for seat in list(names)[:MOST_SEATS]}
    lines = {literal(names[seat]): rows for seat, rows in seats.items()}
    first = next(iter(seats.values()))
    periods = tables["periods"].drop_duplicates("period") if "periods" in tables and "period" in rounds else None
    for panel in (*_regret_panels(lines), *_measure_panels(game, summary, first)):
        yield panel if periods is None else with_periods(panel, periods)
    if "links" in tables:
        roads = network_panel(tables["nodes"], tables["links"], "average_flow")
        yield roads if periods is None else roads._replace(title=f"{roads.title} in the last period")
    for panel in _strategy_panels(game.figures, tables, names):
        yield panel if periods is None else with_periods(panel, periods)
    if "simplex" in game.figures:
        yield from dynamics_panels(summary, tables)


def orbit_length(kind: str, strategies: pd.DataFrame) -> int:
    """How many logged rounds the simplex and the plane can show without thinning; 0 if the game has neither."""
    if "simplex" not in game_class(kind).figures or not views(strategies):
        return 0
    return int(ORBIT_ROWS * strategies["round"].nunique() // len(strategies))


def _regret_panels(lines: Mapping[str, pd.DataFrame]) -> Iterator[Panel]:
    yield Panel(
        "regret",
        "Regret against its bound",
        "How much more the best fixed action would have earned. Dashes mark the theorem's bound, where one holds.",
        partial(draw_regret, lines),
    )
    yield Panel(
        "average_regret",
        "Average regret",
        "Regret per round. It falls to zero or below for a no-regret learner.",
        partial(draw_average_regret, lines),
    )


def paired_measures(columns: Collection[str]) -> set[str]:
    """Those that have their usual meaning. Without its partner, a name such as `gap` is a game's own."""
    return {name for pair in PAIRED if set(pair) <= set(columns) for name in pair}


def _measure_panels(game: type[Game], summary: Mapping[str, Any], first: pd.DataFrame) -> Iterator[Panel]:
    """`first` is the first seat's log."""
    paired = paired_measures(first.columns)
    if "lower" in paired:
        yield Panel(
            "value",
            "Upper and lower value",
            "What the two average strategies guarantee. The game's value lies between them.",
            partial(draw_value, first, summary.get("value")),
        )
    if "gap" in paired:
        yield Panel(
            "gap",
            "Duality gap",
            "The gap of the average play, and of each round's own. Averages can settle while the rounds swing.",
            partial(draw_gaps, first),
        )
    if "mistakes" in game.figures:
        yield Panel(
            "mistakes",
            "Total loss against its bound",
            "With opinions that are right or wrong, the loss is the expected number of mistakes.",
            partial(draw_mistakes, first),
        )
    if "total_time" in paired:
        yield Panel(
            "time",
            "Total travel time",
            "Everybody's time on the road each day, tolls left out.",
            partial(draw_time, first, summary),
        )
    if others := [name for name in first if name not in (*NOT_MEASURES, *paired)]:
        titles = {name: game.measures.get(name, name) for name in others}
        yield Panel("measures", *game.measures_heading, partial(draw_measures, first, titles))


def game_class(kind: str) -> type[Game]:
    """A saved run's figures can be drawn without the plugin that its game came from."""
    return KINDS.find(kind) if KINDS.knows(kind) else Game


def _strategy_panels(
    figures: tuple[str, ...], tables: Mapping[str, pd.DataFrame], names: dict[str, str]
) -> Iterator[Panel]:
    strategies = tables["strategies"]
    solved = tables.get("equilibrium")
    for seat in list(strategies["seat"].unique())[:4]:
        rows = strategies[strategies["seat"] == seat]
        target = None if solved is None else solved[solved["seat"] == seat]["probability"].to_numpy()
        if "shares" in figures:
            yield Panel(
                f"shares_{seat}",
                f"Route shares by day, {names[seat]}",
                "The likeliest routes or links each day. In a crowd, those of the pair with the most demand.",
                partial(draw_strategy, rows, "probability", None),
            )
            continue
        yield Panel(
            f"strategy_{seat}",
            f"Average strategy, {names[seat]}",
            "The likeliest actions. Dashes mark an equilibrium, where it is known; a game may have others.",
            partial(draw_strategy, rows, "average", target),
        )


def _by_round(axes: Axes, y: str) -> None:
    log_axis(axes, "x")
    finish(axes, "round", y)


def draw_regret(lines: Mapping[str, pd.DataFrame], axes: Axes) -> None:
    extras = {"bound": "--", "expected_bound": ":", "swap_regret": "-.", "tracking_regret": (0, (5, 1, 1, 1, 1, 1))}
    for at, (name, rows) in enumerate(lines.items()):
        axes.plot(rows["round"], rows["regret"], label=name, **style(at))
        for column, dashes in extras.items():
            if column in rows and rows[column].notna().any():
                label = f"its {column.replace('_', ' ')}"
                axes.plot(rows["round"], rows[column], label=label, linewidth=1, **style(at, dashes))
    axes.axhline(0, color=INK, linewidth=0.6)
    finish(axes, "round", "regret")


def draw_average_regret(lines: Mapping[str, pd.DataFrame], axes: Axes) -> None:
    for at, (name, rows) in enumerate(lines.items()):
        axes.plot(rows["round"], rows.get("total_regret", rows["regret"]) / rows["round"], label=name, **style(at))
    axes.axhline(0, color=INK, linewidth=0.6)
    _by_round(axes, "regret / round")


def draw_value(rows: pd.DataFrame, value: float | None, axes: Axes) -> None:
    axes.fill_between(rows["round"], rows["lower"], rows["upper"], color="#0072B2", alpha=0.08, linewidth=0)
    for at, side in enumerate(("upper", "lower")):
        axes.plot(rows["round"], rows[side], label=side, **style(at))
    if value is not None:
        axes.axhline(value, color=INK, linestyle="--", linewidth=1, label=f"minmax value {value:.6g}")
    _by_round(axes, "value")


def draw_gaps(rows: pd.DataFrame, axes: Axes) -> None:
    axes.plot(rows["round"], rows["last_gap"], label="current play", linewidth=0.8, alpha=0.7, **style(1))
    axes.plot(rows["round"], rows["gap"], label="average play", **style(0))
    log_axis(axes, "y")
    if axes.get_yscale() == "log":  # a round that happens to be exact would stretch the axis down to rounding error
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 1e-5 * rows["gap"].min()))
    _by_round(axes, "gap")


def draw_measures(rows: pd.DataFrame, titles: Mapping[str, str], axes: Axes) -> None:
    for at, (name, title) in enumerate(titles.items()):
        axes.plot(rows["round"], rows[name], label=literal(title, 60), **style(at))
    _by_round(axes, "")


def draw_mistakes(rows: pd.DataFrame, axes: Axes) -> None:
    best = -rows["best_mean_reward"] * rows["round"]
    axes.plot(rows["round"], best + rows["regret"], label="learner", **style(0))
    axes.plot(rows["round"], best, label="best expert", **style(1))
    if rows["bound"].notna().any():
        axes.plot(rows["round"], best + rows["bound"], "--", color=INK, linewidth=1, label="bound")
    finish(axes, "round", "total loss")


def draw_time(rows: pd.DataFrame, summary: Mapping[str, Any], axes: Axes) -> None:
    axes.plot(rows["round"], rows["last_total_time"], label="each day", **style(0))
    for at, name in enumerate(("equilibrium", "optimum"), 1):
        if summary.get(f"{name}_time") is not None and "period" not in rows:
            axes.axhline(summary[f"{name}_time"], label=name, linewidth=1, **style(at, "--"))
    log_axis(axes, "y")
    _by_round(axes, "total time")


def draw_strategy(rows: pd.DataFrame, column: str, target: Floats | None, axes: Axes) -> None:
    last = rows[rows["round"] == rows["round"].iloc[-1]].nlargest(MOST_ACTIONS, "average").sort_values("action")
    for at, (action, label) in enumerate(zip(last["action"], last["label"], strict=True)):
        path = rows[rows["label"] == label]
        axes.plot(path["round"], path[column], label=literal(label), **style(at))
        if target is not None:
            axes.axhline(target[action], linewidth=1, **style(at, "--"))
    axes.set_ylim(-0.02 * axes.get_ylim()[1], 1.04 * axes.get_ylim()[1])
    _by_round(axes, "probability")


def episode_panel(episodes: pd.DataFrame, value: float | None) -> Panel:
    def draw(axes: Axes) -> None:
        for at, (seat, rows) in enumerate(list(episodes.groupby("seat", sort=False))[:MOST_SEATS]):
            means = rows.groupby("episode")["mean_reward"].mean()
            axes.plot(means.index, means, marker=".", markersize=3, linewidth=1, label=literal(seat), **style(at))
        if value is not None:
            axes.axhline(value, color=INK, linestyle="--", linewidth=1, label="the row player's value")
        finish(axes, "episode", "mean reward")

    return Panel("episodes", "Reward by episode", "The mean over all copies of the environment.", draw)
