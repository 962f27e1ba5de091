"""Links' shapes, from well-known text. They serve only for drawing, so one that cannot be read is left out."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arena.core.compiled import Floats

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
POINT = rf"{NUMBER}(?:\s+{NUMBER})+"
LINE = rf"(?i)^(?:SRID=\d+;)?\s*(?:MULTI)?LINESTRING\s*[ZM]*[\s(]+{POINT}(?:[\s)]*,[\s(]*{POINT})+[\s)]+$"


def read_lines(
    texts: Sequence[str], tails: Floats, heads: Floats, backward: Floats | None = None
) -> list[Floats | None]:
    """The points of each LINESTRING, from the link's tail to its head.

    `backward` is 1 for a line that is drawn from the head and 0 for one from the tail. Where it is NaN or not given,
    the places of the tail and the head tell.
    """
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
    with np.errstate(invalid="ignore", over="ignore"):
        is_backward = ((points[stops - 1] - points[starts]) * (heads - tails)[links]).sum(axis=1) < 0
    if backward is not None:
        is_backward = np.where(np.isnan(backward[links]), is_backward, backward[links] > 0)
    is_finite = np.logical_and.reduceat(np.isfinite(points).all(axis=1), starts)
    columns = (column[is_finite].tolist() for column in (links, starts, stops, is_backward))
    for link, start, stop, turn in zip(*columns, strict=True):
        shapes[link] = points[start:stop][::-1] if turn else points[start:stop]
    return shapes
