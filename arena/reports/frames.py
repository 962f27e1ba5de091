"""An environment's picture of a match in progress."""

from collections.abc import Mapping

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from arena.reports.panel import literal, style


def draw_frame(title: str, seats: Mapping[str, Mapping[str, float]]) -> NDArray[np.uint8]:
    """A bar for each action's share of each seat's play."""
    figure = Figure(figsize=(6.4, 4.8), dpi=100)
    figure.subplots_adjust(left=0.25, hspace=0.5, bottom=0.07, top=0.86)
    figure.suptitle(literal(title, 60))
    for at, (name, shares) in enumerate(seats.items()):
        axes = figure.add_subplot(len(seats), 1, at + 1, xlim=(0, 1))
        axes.barh(range(len(shares)), list(shares.values()), color=style(at)["color"])
        axes.set_yticks(range(len(shares)), [literal(label, 20) for label in shares], fontsize=8)
        axes.set_title(literal(name), fontsize=9, loc="left")
        axes.invert_yaxis()
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[:, :, :3].copy()  # type: ignore[no-untyped-call]
