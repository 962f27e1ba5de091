"""Figures by round, for a match whose conditions change."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from arena.reports.panel import INK, Panel, style

MOST_MARKED = 30  # more would hide the curves
WITHIN_A_PERIOD = ("regret", "gap")


def with_periods(panel: Panel, periods: pd.DataFrame) -> Panel:
    """On a linear axis, since a logarithmic one would crowd the events together. `periods` has a row for each."""
    caption = panel.caption
    if panel.name in WITHIN_A_PERIOD:
        caption += " It starts afresh whenever an event begins or ends."
    if len(periods) <= MOST_MARKED:
        caption += " Dotted upright lines mark where events begin and end."
    return panel._replace(caption=caption, draw=partial(_draw, panel, periods))


def _draw(panel: Panel, periods: pd.DataFrame, axes: Axes) -> None:
    if panel.name == "time":
        days = periods[["first_day", "last_day"]].to_numpy().ravel()
        for at, name in enumerate(("equilibrium", "optimum"), 1):
            axes.plot(days, periods[f"{name}_time"].repeat(2), label=name, linewidth=1, **style(at, "--"))
    panel.draw(axes)
    axes.set_xscale("linear")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    for day in periods["first_day"].iloc[1:] if len(periods) <= MOST_MARKED else ():
        axes.axvline(day - 0.5, color=INK, linestyle=":", linewidth=0.8)
    axes.autoscale_view()
