"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arena.core.compiled import Floats
from arena.core.errors import InputError

_TIDY = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '")
_CURRENCY = r"(?:[$€£¥] ?)?"
_SHAPE = re.compile(rf"{_CURRENCY}([+-]?){_CURRENCY}([\d.,' ]*\d[.,]?)([eE][+-]?\d+)?(?: ?[$€£¥])?( ?%)?", re.ASCII)
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?")
    for mark, group in (".,", ",.")
}
NOT_FINITE = ("nan", "inf", "infinity")


def spelt_number(cell: str, mark: str) -> float | None:
    """The cell's value with this decimal mark, or None. Reads 1/3, 50%, (5), 1 000 and currency signs."""
    cell = cell.translate(_TIDY).strip()
    if cell.lower().lstrip("+-") in NOT_FINITE and not cell[1:].startswith(("+", "-")):
        return float(cell)
    if cell.count("/") == 1:
        top, bottom = (spelt_number(part, mark) for part in cell.split("/"))
        return None if top is None or not bottom else top / bottom
    negative = cell.startswith("(") and cell.endswith(")")
    found = _SHAPE.fullmatch(cell[1:-1] if negative else cell) if len(cell) < 400 else None
    if not found or not _DIGITS[mark].fullmatch(found[2]) or (negative and found[1]):
        return None
    digits = re.sub(rf"[^\d{mark}]", "", found[2]).replace(mark, ".")
    value = float(f"{found[1]}{digits}{found[3] or ''}")
    return (-value if negative else value) / (100 if found[4] else 1)


def is_number(cell: str) -> bool:
    return spelt_number(cell, ".") is not None or spelt_number(cell, ",") is not None


def read_numbers(
    cells: Sequence[str],
    place: Callable[[int], str],
    *,
    decimal: str | None = None,
    dots_may_group: bool = False,
    lenient: bool = False,
) -> Floats:
    """The cells' values, all with one decimal mark. `lenient` lets blanks (as NaN) and infinity through."""
    values = None if decimal == "," or (dots_may_group and "." in "".join(cells)) else _read_plain(cells, ".")
    if values is None:
        mark = decimal or _decimal_mark(cells, place, dots_may_group)
        values = _read_plain(cells, mark)
    if values is None:
        values = _read_spelt(cells, place, mark)
    for at in np.flatnonzero(np.isnan(values) if lenient else ~np.isfinite(values)).tolist():
        if cells[at] or not lenient:
            fault = f"{cells[at]!r} is not a finite number" if cells[at] else "the cell is empty, and needs a number"
            raise InputError(f"{place(at)}: {fault}")
    return values


def _read_plain(cells: Sequence[str], mark: str) -> Floats | None:
    """All the cells at once, if each is blank or an ordinary number."""
    text = pa.array(cells, pa.large_string())
    if mark == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    try:
        values: Floats = pc.if_else(pc.equal(text, ""), "nan", text).cast(pa.float64()).to_numpy().copy()
    except pa.ArrowInvalid:
        return None
    return values


def _read_spelt(cells: Sequence[str], place: Callable[[int], str], mark: str) -> Floats:
    values = {cell: spelt_number(cell, mark) if cell else math.nan for cell in dict.fromkeys(cells)}
    for cell, value in values.items():
        if value is None:
            detail = f" with the decimal mark {mark!r}, which the file uses elsewhere" if is_number(cell) else ""
            raise InputError(f"{place(cells.index(cell))}: {cell!r:.60} is not a number{detail}")
    return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))


def _decimal_mark(cells: Sequence[str], place: Callable[[int], str], dots_may_group: bool) -> str:
    """The mark of the first cell that can be read only one way."""
    doubtful = None
    for at, cell in enumerate(cells):
        if "." in cell or "," in cell:
            point, comma = spelt_number(cell, "."), spelt_number(cell, ",")
            if (point is None) != (comma is None):
                return "," if point is None else "."
            if point is not None and doubtful is None and not math.isnan(point) and ("," in cell or dots_may_group):
                doubtful = at
    if doubtful is not None:
        cell = cells[doubtful]
        raise InputError(
            f"{place(doubtful)}: {cell!r} could be {spelt_number(cell, '.'):g} or {spelt_number(cell, ','):g}; "
            "add :decimal=point or :decimal=comma to the file's name"
        )
    return "."
