"""Checks of arguments, which word a refusal well."""

import itertools
import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from arena.core.errors import InputError, unknown


def choice(what: str, value: Any, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise unknown(what, value, known)
    return value


def flag(what: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{what} must be true or false, not {value!r}")
    return bool(value)


def whole(what: str, value: Any, least: int = 1, most: int = 10**15) -> int:
    """An integer in a range. A float such as 1e6 passes."""
    if not _is_real(value) or not least <= value <= most or value % 1:
        raise InputError(f"{what} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)


def _is_real(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def number(what: str, value: Any, low: float = 0.0, high: float = 1e100, *, strict: bool = False) -> float:
    """A number from low to high; `strict` leaves out the two ends."""
    real = _is_real(value)
    if not real or not (low < value < high if strict else low <= value <= high):
        floor, ceiling = ("above", "below") if strict else ("at least", "at most")
        upper = f" and {ceiling} {high:g}" if high < 1e100 or (real and value >= high) else ""
        raise InputError(f"{what} must be a number {floor} {low:g}{upper}, not {value!r}")
    return float(value)


def within_limit(what: str, size: float, limit: int, fix: str = "") -> None:
    """Refuse a size before memory is taken for it."""
    if size > limit:
        shown = f"{int(size):,}" if size < 1e18 else "over 1e18"
        raise InputError(f"{shown} {what} is past the limit of {limit:,}" + (f"; {fix}" if fix else ""))


def records(what: str, given: Any) -> list[Any]:
    """The rows of a list of dicts, or of a DataFrame, whose blank cells are left out."""
    if hasattr(given, "columns"):
        cells = zip(given.to_dict("records"), given.notna().to_numpy(), strict=True)
        return [dict(itertools.compress(row.items(), filled)) for row, filled in cells]
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"{what} must be a list of dicts or a DataFrame, not {given!r:.60}")
    rows = list(given)
    for place, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise InputError(f"{what} must be a list of dicts, and number {place} is {row!r:.60}")
    return rows
