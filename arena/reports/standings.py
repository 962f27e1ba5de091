"""The figures of a tournament, and of a policy's evaluation."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from arena.reports.panel import INK, Panel, finish, literal, style
from arena.reports.sweeps import draw_curves

MOST_ENTRANTS = 60


def tournament_panels(standings: pd.DataFrame, cross_table: pd.DataFrame, curves: pd.DataFrame) -> Iterator[Panel]:
    standings = standings.head(MOST_ENTRANTS)
    names = standings["entrant"]
    height = max(4.0, 1.2 + 0.17 * len(standings))
    yield Panel(
        "ranking",
        "Ranking",
        "The mean score, with its 95% confidence interval over the repeats.",
        partial(draw_ranking, standings),
        height,
        True,
    )
    if cross_table.notna().any(axis=None):
        yield Panel(
            "cross_table",
            "Cross-table",
            "Each row's mean score against each column. Blue is a gain.",
            partial(draw_cross_table, cross_table.loc[names, names]),
            height + 1,
            True,
        )
    if len(curves):
        yield Panel(
            "regret",
            "Regret",
            "The mean over each entrant's matches, in units of each game's scale.",
            partial(draw_curves, curves.rename(columns={"entrant": "case"}), "regret", False),
        )


def draw_ranking(standings: pd.DataFrame, axes: Axes) -> None:
    rows = range(len(standings))
    axes.hlines(rows, standings["low"], standings["high"], color=style(0)["color"], linewidth=2, alpha=0.5)
    axes.plot(standings["score"], rows, "o", color=style(0)["color"], markersize=4)
    failed = [f" ({count} failed)" if count else "" for count in standings["failures"]]
    axes.set_yticks(rows, [literal(name) + note for name, note in zip(standings["entrant"], failed, strict=True)])
    axes.invert_yaxis()
    finish(axes, "score", "", legend=False)


def draw_cross_table(table: pd.DataFrame, axes: Axes) -> None:
    reach = np.nanmax(np.abs(table.to_numpy()), initial=0) or 1.0
    names = [literal(name, 24) for name in table.index]
    image = axes.imshow(table, cmap="RdBu", vmin=-reach, vmax=reach, interpolation="none")
    size = 8 if len(names) < 25 else 6
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=size)
    axes.set_yticks(range(len(names)), names, fontsize=size)
    axes.figure.colorbar(image, ax=axes, shrink=0.7)


def evaluation_panels(summary: Mapping[str, Any], field: pd.DataFrame) -> Iterator[Panel]:
    reward = "expected_reward" if "expected_reward" in field else "mean_reward"  # a saved table may have only the last
    for name, column, value in ("mean_reward", reward, summary["value"]), ("regret", "regret", None):
        yield Panel(
            name,
            f"{column.replace('_', ' ').capitalize()} against each opponent",
            "The policy beside Hedge, on the same seeds.",
            partial(draw_field, field, column, value),
            fitted=True,
        )


def draw_field(field: pd.DataFrame, column: str, value: float | None, axes: Axes) -> None:
    opponents = list(field["opponent"].unique())
    for at, (player, rows) in enumerate(field.groupby("player", sort=False)):
        axes.plot(
            rows[column], np.arange(len(rows)) + 0.2 * at - 0.1, "o", label=literal(player), color=style(at)["color"]
        )
    if value is not None:
        axes.axvline(value, color=INK, linestyle="--", linewidth=1, label="equilibrium value")
    axes.set_yticks(range(len(opponents)), [literal(name) for name in opponents])
    axes.invert_yaxis()
    finish(axes, column.replace("_", " "), "")
