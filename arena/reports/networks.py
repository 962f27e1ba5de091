"""A network drawn with its flows."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from arena.core.compiled import Floats, Ints
from arena.reports.panel import COLOURS, INK, Panel, literal

LABELLED_LINKS = 30
LABELLED_NODES = 40
MOST_LINKS = 20_000


def network_panel(nodes: pd.DataFrame, links: pd.DataFrame, column: str) -> Panel:
    caption = "A link's width shows its flow. Each direction keeps to its right, and unused links are grey."
    caption += f" Only the {MOST_LINKS:,} busiest are drawn." if len(links) > MOST_LINKS else ""
    return Panel(
        "network", f"The network: {column.replace('_', ' ')}", caption, partial(draw_network, nodes, links, column)
    )


def draw_network(nodes: pd.DataFrame, links: pd.DataFrame, column: str, axes: Axes) -> None:
    index = pd.Index(nodes["node"])
    places = nodes[["x", "y"]].to_numpy()
    if np.isnan(places).any():
        places = _lay_out(len(nodes), index.get_indexer(links["from"]), index.get_indexer(links["to"]))
    links = links.nlargest(MOST_LINKS, column).iloc[::-1]
    start, end = (places[index.get_indexer(links[side])] for side in ("from", "to"))
    flow = links[column].to_numpy()
    labelled = len(links) <= LABELLED_LINKS
    curves = _curves(links, start, end, 9 if labelled else 3)
    share = flow / (flow.max() or 1)
    widths = 0.4 + _widest(len(links)) * share
    colours = np.where(share > 1e-4, COLOURS[0], "#cccccc").tolist()
    axes.add_collection(
        LineCollection(list(curves), linewidths=widths, colors=colours, alpha=0.8, rasterized=len(links) > 5000)
    )
    if labelled:
        _label_links(curves, flow, axes)
    if len(nodes) <= LABELLED_NODES:
        for name, (x, y) in zip(nodes["node"], places, strict=True):
            box = _box("circle") | {"edgecolor": INK}
            axes.text(x, y, literal(name, 12), fontsize=8, ha="center", va="center", bbox=box)
    axes.margins(0.08)
    axes.autoscale_view()
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()


def _widest(links: int) -> float:
    if links <= LABELLED_LINKS:
        return 7
    return 4 if links < 500 else 2.5


def _curves(links: pd.DataFrame, start: Floats, end: Floats, points: int) -> Floats:
    """Points along each link, which bows to its right, and further for each parallel link before it."""
    twin = links.sort_index().groupby(["from", "to"]).cumcount().loc[links.index].to_numpy()[:, None]
    right = (end - start) @ [[0, -1], [1, 0]]
    bow = right * (0.06 + 0.25 * twin)
    along = np.linspace(0, 1, points)[:, None, None]
    curves: Floats = start + (end - start) * along + 4 * along * (1 - along) * bow
    return curves.swapaxes(0, 1)


def _label_links(curves: Floats, flow: Floats, axes: Axes) -> None:
    for curve, amount in zip(curves, flow, strict=True):
        axes.annotate("", curve[7], curve[6], arrowprops={"arrowstyle": "-|>", "color": INK})
        x, y = curve[4]
        label = f"{amount:.3g}" if amount > 1e-4 * flow.max() else "0"
        axes.text(x, y, label, fontsize=8, ha="center", va="center", bbox=_box("round"))


def _box(shape: str) -> dict[str, Any]:
    return {"boxstyle": f"{shape},pad=0.25", "facecolor": "white", "edgecolor": "none"}


def _lay_out(count: int, tail: Ints, head: Ints) -> Any:
    """Place nodes by their hop distances from a few pivots (pivot MDS), which takes time linear in the links."""
    from scipy import sparse
    from scipy.sparse.csgraph import shortest_path

    graph = sparse.csr_array((np.ones(len(tail)), (tail, head)), shape=(count, count))
    pivots = np.unique(np.linspace(0, count - 1, 30).astype(int))
    hops = shortest_path(graph, directed=False, unweighted=True, indices=pivots).T
    squares = np.minimum(hops, hops[np.isfinite(hops)].max() + 1) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    vectors, values, _ = np.linalg.svd(np.pad(centred, ((0, 0), (0, 1))), full_matrices=False)
    places = vectors[:, :2] * np.sqrt(values[:2])
    return places + np.random.default_rng(0).normal(0, 0.01 * np.ptp(places), (count, 2))  # twins would coincide
