"""A summary as rows of text, for the report and the terminal."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

MOST_ROWS = 50
MOST_ITEMS = 6


class Grid(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def printable(text: object) -> str:
    """Without the control characters that would steer a terminal or break a page."""
    return re.sub("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]", "\ufffd", str(text))


def show(value: Any, digits: int = 6) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        items = [f"{round(item, 4) + 0:g}" if isinstance(item, float) else show(item) for item in value[:MOST_ITEMS]]
        return ", ".join([*items, "..."] if len(value) > MOST_ITEMS else items)
    if isinstance(value, float):
        return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e13 else f"{value:,.{digits}g}"
    return f"{value:,}" if isinstance(value, int) else printable(value)


def facts(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The summary's single values."""
    return [
        (key.replace("_", " "), str(value) if key == "seed" else show(value))
        for key, value in summary.items()
        if not _records(value)
        and value not in ([], {})
        and (value is not None or key in ("lower", "upper"))
        and value is not False
    ]


def grids(summary: Mapping[str, Any]) -> list[Grid]:
    """The summary's lists of records, less their empty columns."""
    found = []
    for title, value in summary.items():
        if records := _records(value):
            keys = [key for key in records[0] if any(record.get(key) is not None for record in records)]
            rows = [[show(record.get(key), 4) for key in keys] for record in records[:MOST_ROWS]]
            more = f" (the first {MOST_ROWS} of {len(records):,})" if len(records) > MOST_ROWS else ""
            found.append(Grid(title.replace("_", " ") + more, [printable(key).replace("_", " ") for key in keys], rows))
    return found


def _records(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, dict):
        return [{"": name, **record} for name, record in value.items()]
    return value if isinstance(value, list) and value and isinstance(value[0], dict) else []
