"""Matching the labels of two tables, so that cells meet by name and not by position."""

from typing import Any

import numpy as np
import pandas as pd

from arena.core.compiled import Ints
from arena.core.errors import InputError

BY_POSITION = "give them the same labels, or pass .to_numpy() to match by position"


def is_unlabelled(axis: pd.Index) -> bool:
    """Whether an axis has only the numbering that pandas gives by default."""
    return bool(axis.equals(pd.RangeIndex(len(axis))))


def require_distinct(what: str, labels: pd.Index) -> None:
    if labels.has_duplicates:
        repeated = str(labels[labels.duplicated()][0])
        raise InputError(f"{what} have the label {repeated!r} twice; rename one, or pass .to_numpy() to go by position")


def matching_order(what: str, labels: pd.Index, other: str, wanted: pd.Index) -> Ints:
    """The positions in `labels` of each of `wanted`. `what` and `other` name the two in errors."""
    if labels.equals(wanted):
        return np.arange(len(labels))
    if not labels.isin(wanted).all():  # from a CSV file, pandas reads 7 in an index and "7" in a header
        names, wanted_names = (pd.Index(list(map(str, axis))) for axis in (labels, wanted))
        numbered = any(name.isdecimal() for name in (wanted_names if is_unlabelled(labels) else names))
        if (is_unlabelled(labels) or is_unlabelled(wanted)) and not numbered and len(labels) == len(wanted):
            return np.arange(len(labels))
        labels, wanted = names, wanted_names
    require_distinct(what, labels)
    require_distinct(other, wanted)
    for has, own, lacks, theirs in (what, labels, other, wanted), (other, wanted, what, labels):
        if len(extra := own.difference(theirs, sort=False)):
            raise InputError(f"{has} have the label {str(extra[0])!r}, and {lacks} do not; {BY_POSITION}")
    order: Ints = labels.get_indexer(wanted)
    return order


def aligned(what: str, table: Any, other: str, model: Any) -> Any:
    """A DataFrame with its rows and columns in the order of another's. Anything else goes by position."""
    if not isinstance(table, pd.DataFrame) or not isinstance(model, pd.DataFrame):
        return table
    rows = matching_order(f"{what}'s rows", table.index, f"{other}'s", model.index)
    columns = matching_order(f"{what}'s columns", table.columns, f"{other}'s", model.columns)
    return table.iloc[rows, columns]
