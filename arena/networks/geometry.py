"""Where nodes and links lie: positions, shapes, and the coordinate system of both."""

import contextlib
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.networks.columns import Columns, first_given
from arena.networks.lines import read_lines
from arena.networks.topology import Topology

GEOMETRY = ("geometry", "geom", "wkt")


class CoordinateSystem(Protocol):
    """pyproj's CRS is known by this method, so that pyproj need not be imported."""

    def to_string(self) -> str: ...


CrsLike: TypeAlias = str | int | CoordinateSystem
Positions = Mapping[Any, Sequence[float]]  # by node; Hashable keys would turn a dict[str, ...] away
Shapes = Sequence[ArrayLike | None]
Lines = tuple[Floats | None, ...]


class Geometry(NamedTuple):
    positions: Floats | None
    shapes: Lines | None
    crs: str | None


def read_geometry(
    network: Topology, links: Columns, positions: Positions | None, shapes: Shapes | None, crs: CrsLike | None
) -> Geometry:
    """Without `shapes`, a column of geometry gives them; and without `positions`, the shapes' ends do."""
    if positions is not None and not isinstance(positions, Mapping | pd.Series):
        raise InputError("positions must be {node: (x, y)}; nodes=network.node_table() gives another network's")
    places = None if positions is None else _read_positions(network.nodes, positions)
    crs = crs_text(crs)
    column = next((column.values for column in links.others if column.heading.name in GEOMETRY), None)
    if shapes is not None:
        lines = _read_shapes(network, shapes)
    elif column is not None:
        lines = tuple(read_lines(column))
        crs = _frame_crs(getattr(column, "crs", None), crs)
    else:
        return Geometry(places, None, crs)
    if places is None:
        places = _line_ends(network, lines)
    elif np.isnan(places).any() and (ends := _line_ends(network, lines)) is not None:
        places = first_given(places, ends)
    if places is not None and shapes is None:
        lines = tuple(map(_fitted, lines, places[network.tail].tolist(), places[network.head].tolist()))
    return Geometry(places, lines if any(line is not None for line in lines) else None, crs)


def crs_text(crs: CrsLike | None) -> str | None:
    if crs is None:
        return None
    if hasattr(crs, "to_string"):
        return str(crs.to_string())
    if isinstance(crs, bool) or not isinstance(crs, str | numbers.Integral) or crs == "":
        raise InputError(f'crs must be text such as "EPSG:4326", not {crs!r:.60}')
    return f"EPSG:{crs}" if str(crs).isdecimal() else str(crs)


def _frame_crs(own: Any, given: str | None) -> str | None:
    if own is not None and given is not None and own != given:
        raise InputError(f"the links' geometry is in {own.to_string():.60}, and crs is {given!r:.60}; leave crs out")
    return given or crs_text(own)


def _read_positions(nodes: list[Any], positions: Positions) -> Floats | None:
    """They serve only for drawing, so a node without two numbers gets NaN, and a map refuses it if it needs it."""
    places = np.full((len(nodes), 2), np.nan)
    for at, node in enumerate(nodes):
        with contextlib.suppress(LookupError, TypeError, ValueError):
            x, y = positions[node if node in positions else str(node)][:2]
            places[at] = x, y
    places[~np.isfinite(places).all(axis=1)] = np.nan
    return None if np.isnan(places).all() else places


def _read_shapes(network: Topology, shapes: Shapes) -> Lines:
    size = len(network.tail)
    if isinstance(shapes, Mapping | str) or not hasattr(shapes, "__len__") or len(shapes) != size:
        raise InputError(f"shapes must be a list with an entry for each of the {size} links")
    lines = tuple(read_lines(shapes))
    for link, (shape, line) in enumerate(zip(shapes, lines, strict=True)):
        if line is None and shape is not None:
            raise InputError(f"the shape of {network.link_place(link)} must be None, or two or more points of x and y")
    return lines


def as_wkt(line: Floats | None) -> str | None:
    """With every digit, so that it reads back the same."""
    return None if line is None else f"LINESTRING ({', '.join(f'{x!r} {y!r}' for x, y in line.tolist())})"


def _line_ends(network: Topology, lines: Lines) -> Floats | None:
    """Each node lies where the first of its links' shapes begins or ends."""
    places = np.full((len(network.nodes), 2), np.nan)
    for link in reversed(range(len(lines))):
        if (line := lines[link]) is not None:
            places[network.tail[link]] = line[0]
            places[network.head[link]] = line[-1]
    return None if np.isnan(places).all() else places


def _fitted(line: Floats | None, tail: list[float], head: list[float]) -> Floats | None:
    """From tail to head, since a street's two directions often share one drawing. None if it only joins the two."""
    if line is None:
        return None
    first = line[0].tolist()
    last = line[-1].tolist()
    if math.dist(first, head) + math.dist(last, tail) < math.dist(first, tail) + math.dist(last, head):
        line = line[::-1]
    return None if line.tolist() == [tail, head] else line


def table_crs(nodes: pd.DataFrame) -> str | None:
    """The coordinate system that a table of nodes names."""
    return crs_text(next(iter(nodes["crs"].dropna()), None)) if "crs" in nodes else None
