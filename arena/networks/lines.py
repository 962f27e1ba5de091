"""Links' shapes. They serve only for drawing, so one that cannot be read is left out."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arena.core.compiled import Floats

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
POINT = rf"{NUMBER}(?:\s+{NUMBER})+"
LINE = rf"(?i)^(?:SRID=\d+;)?\s*(?:MULTI)?LINESTRING\s*[ZM]*[\s(]+{POINT}(?:[\s)]*,[\s(]*{POINT})+[\s)]+$"


def read_lines(cells: Iterable[Any]) -> list[Floats | None]:
    """The x and y of each shapely line, line in well-known text, or list of points. None for anything else."""
    plain = list(map(_without_shapely, cells))
    from_text = _parse([cell if isinstance(cell, str) else "" for cell in plain])
    return [line if isinstance(cell, str) else _points(cell) for cell, line in zip(plain, from_text, strict=True)]


def _without_shapely(cell: Any) -> Any:
    if not hasattr(cell, "geom_type"):
        return cell
    return cell.coords if cell.geom_type == "LineString" else cell.wkt


def _points(cell: Any) -> Floats | None:
    try:
        points = np.array(cell, np.float64)
    except (TypeError, ValueError):
        return None
    is_line = points.ndim == 2 and min(points.shape) >= 2 and np.isfinite(points[:, :2]).all()
    return points[:, :2] if is_line else None


def _parse(texts: list[str]) -> list[Floats | None]:
    """All at once, since a city has many. The parts of a MultiLineString are joined."""
    cells = pa.array(texts, pa.large_string())
    is_line = pc.match_substring_regex(cells, LINE)
    links = np.flatnonzero(is_line.to_numpy(zero_copy_only=False))
    shapes: list[Floats | None] = [None] * len(texts)
    if not len(links):
        return shapes
    lines = pc.split_pattern(pc.replace_substring_regex(cells.filter(is_line), r"^[^(]*\(|[()]", ""), ",")
    numbers = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines.flatten()))
    try:
        points = np.column_stack([pc.list_element(numbers, axis).cast(pa.float64()).to_numpy() for axis in (0, 1)])
    except pa.ArrowInvalid:
        return shapes
    starts, stops = lines.offsets.to_numpy()[:-1], lines.offsets.to_numpy()[1:]
    is_finite = np.logical_and.reduceat(np.isfinite(points).all(axis=1), starts)
    for link, start, stop in zip(*(column[is_finite].tolist() for column in (links, starts, stops)), strict=True):
        shapes[link] = points[start:stop]
    return shapes


def from_tail_to_head(
    lines: list[Floats | None], tails: Floats, heads: Floats, backward: Floats | None = None
) -> list[Floats | None]:
    """`backward` is 1 for a line that is drawn from the head and 0 for one from the tail.

    Where it is NaN or not given, the places of the tail and the head tell.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        spans = np.array([(0.0, 0.0) if line is None else line[-1] - line[0] for line in lines]).reshape(-1, 2)
        is_backward = (spans * (heads - tails)).sum(axis=1) < 0
    if backward is not None:
        is_backward = np.where(np.isnan(backward), is_backward, backward > 0)
    turns = zip(lines, is_backward.tolist(), strict=True)
    return [line[::-1] if turn and line is not None else line for line, turn in turns]
