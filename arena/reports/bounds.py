"""The figures of a solver: its bounds closing, or its gap falling."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from arena.reports.networks import network_panel
from arena.reports.panel import INK, Panel, finish, log_axis, style


def solver_panels(tables: Mapping[str, pd.DataFrame], optimum: float | None = None) -> Iterator[Panel]:
    steps = tables["steps"]
    if "lower" in steps:
        yield Panel(
            "bounds",
            "The two bounds closing",
            "Each is proved when it is logged, and the answer lies between them.",
            partial(draw_bounds, steps, optimum),
        )
    else:
        yield Panel(
            "gap",
            "Relative gap",
            "The share of all cost that drivers could save by rerouting.",
            partial(draw_gap, steps),
        )
    if "links" in tables:
        yield network_panel(tables["nodes"], tables["links"], "flow")


def draw_bounds(steps: pd.DataFrame, optimum: float | None, axes: Axes) -> None:
    for at, side in enumerate(("upper", "lower")):
        axes.plot(
            steps["step"].clip(lower=1),
            steps[side],
            ".-",
            markersize=3,
            drawstyle="steps-post",
            label=side,
            color=style(at)["color"],
        )
    if optimum is not None:
        axes.axhline(optimum, label="exact optimum", color=INK, linestyle="--", linewidth=1)
    if steps["lower"].min() >= 0 and (optimum is None or optimum > 0):
        log_axis(axes, "y")
    log_axis(axes, "x")
    finish(axes, "step", "value")


def draw_gap(steps: pd.DataFrame, axes: Axes) -> None:
    axes.plot(steps["step"], steps["gap"].clip(lower=1e-16), marker=".", **style(0))
    log_axis(axes, "y")
    finish(axes, "sweep", "gap")
