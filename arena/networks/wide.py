"""Tables of trips with a row for each origin and a column for each destination, as spreadsheets and pandas make."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from arena.core.errors import InputError
from arena.networks.headings import TOTALS, Heading, meanings

ORIGINS = r"(o|orig|origins?|from|source)(_?(zone|taz|node))?(_?id)?"
DESTINATIONS = r"(d|dest|destinations?|to|target)(_?(zone|taz|node))?(_?id)?"
CORNER = re.compile(rf"|unnamed:_0|index|row_labels|od|(zone|taz|node)s?(_?id)?|{ORIGINS}|{DESTINATIONS}|.+[/\\].+")
MARGINS = TOTALS | {"all", "row total", "column total"}  # pandas writes the first of these
ROUNDED_SHARE = 0.005  # how far a total may be from the sum of cells that were rounded


def is_unlabelled(axis: pd.Index) -> bool:
    return isinstance(axis, pd.RangeIndex) and axis.start == 0 and axis.step == 1 and axis.name is None


def is_wide(table: pd.DataFrame, standard: Mapping[str, str]) -> bool:
    """Whether its headings are not those of a list of trips, and it is square or has labels on its rows."""
    if table.empty:
        return False
    if len(table) == len(table.columns) and set(map(str, table.index)) == set(map(str, table.columns)):
        return True
    could_be = len(table) == len(table.columns) or not is_unlabelled(table.index)
    return could_be and not _heads_a_list(table.columns.tolist(), standard)


def _heads_a_list(labels: Sequence[Any], standard: Mapping[str, str]) -> bool:
    """A letter or a total is too little to go by, since a matrix may have nodes `a` to `d` and a column of sums."""
    words = [Heading(label) for label in labels if isinstance(label, str) and len(label) > 1]
    return any(meanings([word for word in words if not _is_margin(word.text)], standard)) or (
        len(labels) == 3 and all(meanings([Heading(str(label)) for label in labels], standard))
    )


def heads_a_matrix(corner: str, side: Sequence[Any], top: Sequence[Any], standard: Mapping[str, str]) -> bool:
    """Whether a table's first column, `corner` and then `side`, holds origins, and its other headings destinations."""
    if not top or not side or _heads_a_list(top, standard):
        return False
    origins, destinations = ({str(label) for label in labels if not _is_margin(label)} for labels in (side, top))
    if origins == destinations:
        return True
    kinds = meanings([Heading(str(label)) for label in (corner, *top)], standard)
    if kinds[0] and {"origin", "destination"} <= set(kinds) and not origins & destinations:
        return False
    is_named = any(letter.isalpha() for letter in corner)
    return bool(CORNER.fullmatch(Heading(corner).name) or (is_named and origins & destinations))


def with_labels(table: pd.DataFrame, standard: Mapping[str, str]) -> pd.DataFrame:
    """A list of trips with its ends as columns, or a matrix with origins as its index and no totals."""
    if table.index.nlevels == 2:
        named = all(table.index.names)
        return (table if named else table.rename_axis(["origin", "destination"])).reset_index()
    if table.columns.nlevels == 2 and table.columns.get_level_values(0).nunique() == 1:
        table = table.droplevel(0, axis=1)
    if table.empty:
        return table
    corner, *top = table.columns.tolist()
    if is_unlabelled(table.index) and isinstance(corner, str):
        if heads_a_matrix(corner, table.iloc[:, 0].tolist(), top, standard):
            table = table.iloc[:, 1:].set_axis(pd.Index(table.iloc[:, 0].tolist(), name=corner))
    elif not is_wide(table, standard) and table.index.name and Heading(str(table.index.name)).meaning(standard):
        return table.reset_index(allow_duplicates=True)
    if not is_wide(table, standard):
        return table
    return _without_totals(_with_origins_as_rows(table))


def _end(label: Any) -> str | None:
    """The end of a trip that a label is a name for, if any."""
    name = Heading(str(label)).name
    return "origin" if re.fullmatch(ORIGINS, name) else "destination" if re.fullmatch(DESTINATIONS, name) else None


def _with_origins_as_rows(table: pd.DataFrame) -> pd.DataFrame:
    """A corner that says only `destination` labels the rows to pandas, and often the columns in a spreadsheet."""
    corner = str(table.index.name)
    if {_end(corner), _end(table.index[0])} == {"origin", "destination"} and table.iloc[0].isna().all():
        # The corner names the columns, and the line below it names the rows.
        table = table.iloc[1:].rename_axis(index=table.index[0], columns=corner)
        corner = str(table.index.name)
    rows_are, *columns_are = re.split(r"[/\\]", corner)
    if _end(table.columns.name) == "origin" and _end(rows_are) != "origin":
        return table.T
    if _end(rows_are) == "destination" and columns_are:
        return table.T
    first_word = next(iter(Heading(corner).words), "")
    if "destination" in (_end(corner), _end(first_word)) and "\u2192" not in corner:
        raise InputError(
            f"the corner {corner!r} could label the rows of the trips or their columns; write origin/destination there "
            "if each row is an origin, or destination/origin if each is a destination. A DataFrame's corner is the "
            "name of its index"
        )
    return table


def _is_margin(label: Any) -> bool:
    return isinstance(label, str) and label.lower().rstrip(":") in MARGINS


def _without_totals(table: pd.DataFrame) -> pd.DataFrame:
    """Totals that are not the sums show that part of the table is missing."""
    total_rows, total_columns = (np.array([_is_margin(label) for label in axis], bool) for axis in table.axes)
    if not total_rows.any() and not total_columns.any():
        return table
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(float)
    _require_sums(numbers.loc[~total_rows, ~total_columns], numbers.loc[~total_rows, total_columns], "from")
    _require_sums(numbers.loc[~total_rows, ~total_columns].T, numbers.loc[total_rows, ~total_columns].T, "to")
    return table.loc[~total_rows, ~total_columns]


def _require_sums(cells: pd.DataFrame, totals: pd.DataFrame, way: str) -> None:
    sums = cells.sum(axis=1).to_numpy()
    for label, column in totals.items():
        stated = column.to_numpy()
        wrong = ~np.isclose(stated, sums, ROUNDED_SHARE, np.sqrt(cells.shape[1])) & ~np.isnan(stated)
        if wrong.any():
            at = int(np.argmax(wrong))
            raise InputError(
                f"the trips {way} {cells.index.tolist()[at]!r} add up to {sums[at]:g}, and their {label!r} is "
                f"{stated[at]:g}; restore the missing trips, or delete the totals"
            )
