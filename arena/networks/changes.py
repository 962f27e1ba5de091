"""What `with_links` was asked for, in any of its forms, as one table with a row for each link."""

import datetime
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from arena.core.compiled import Ints
from arena.core.errors import InputError, unknown
from arena.networks.headings import Heading
from arena.networks.links import STANDARD
from arena.networks.topology import ZONE_COLUMNS, Topology

NUMBERS = ("free_flow_time", "capacity", "b", "power", "cost", "slope", "time", "toll", "length", "weight")
CHANGEABLE = (*NUMBERS, "polynomial", "closed", "name")
FIXED = ("from", "to", *ZONE_COLUMNS, "geometry")

LinkChoice: TypeAlias = Hashable | Iterable[Hashable] | Mapping[Any, Mapping[str, object]] | pd.DataFrame
LinkValues: TypeAlias = ArrayLike | datetime.timedelta | Sequence[object] | Mapping[Any, object] | pd.Series
Cells = NDArray[np.object_]


def read_changes(
    network: Topology, links: LinkChoice, attributes: Mapping[str, LinkValues], current: pd.DataFrame
) -> pd.DataFrame:
    """A column for each attribute that is given, blank where a link keeps its own.

    `current` is the link table as it stands. A blank in a list of values is a slip, unless it is blank there too.
    """
    if isinstance(links, pd.DataFrame | Mapping):
        if attributes:
            raise InputError(
                f"give changes in a table or a mapping, or as keywords such as {min(attributes)}, not both"
            )
        if isinstance(links, pd.DataFrame):
            return _from_table(network, links, current)
        return read_changes(network, None, _by_attribute(links), current)
    if not attributes:
        raise InputError("with_links needs an attribute to change, as in with_links(link, toll=2)")
    columns = {}
    for key, values in attributes.items():
        attribute = _meaning(key)
        rows, cells = spread_over_links(network, links, key, values)
        is_slip = pd.isna(cells)
        if attribute in current and pd.api.types.is_list_like(values):
            is_slip &= current[attribute].notna().to_numpy()[rows]
        if is_slip.any():
            raise InputError(f"the new {key} of {network.link_place(rows[np.argmax(is_slip)])} is blank")
        columns[key] = _column(network, rows, cells)
    return pd.DataFrame(columns, dtype=object)


def _meaning(key: str) -> str:
    attribute = Heading(key).meaning(STANDARD) or key
    if attribute in FIXED:
        raise InputError(f"a link's {key!r} cannot be changed; edit link_table(), and build a Network from it")
    if attribute not in CHANGEABLE:
        raise unknown("link attribute", key, CHANGEABLE)
    return attribute


def _is_many(links: object) -> bool:
    return pd.api.types.is_list_like(links) and not isinstance(links, tuple)


def _find(network: Topology, links: Any) -> Ints:
    rows = np.array([network.find_link(link) for link in links], np.int64)
    if len(repeated := np.flatnonzero(np.bincount(rows) > 1)):
        raise InputError(f"{network.link_place(repeated[0])} is given twice")
    return rows


def _column(network: Topology, rows: Ints, cells: Cells) -> Cells:
    column = np.full(len(network.tail), None)
    column[rows] = cells
    return column


def spread_over_links(network: Topology, links: Any, key: str, values: Any) -> tuple[Ints, Cells]:
    """The links that get a value, and the value of each. `links` is one, a list, or None for all."""
    chosen = None if links is None else _find(network, links if _is_many(links) else [links])
    if isinstance(values, np.ndarray) and not values.ndim:
        values = values[()]
    if isinstance(values, pd.Series) and _is_in_order(values, links, key):
        values = values.tolist()
    if isinstance(values, Mapping | pd.Series):
        return _by_name(network, chosen, key, values)
    rows = np.arange(len(network.tail)) if chosen is None else chosen
    if isinstance(values, set | frozenset | pd.DataFrame):
        raise InputError(f"{key} must be one value, a list in the order of the links, or a mapping by link")
    is_one = not pd.api.types.is_list_like(values)
    if not is_one:
        values = list(values)
        is_one = _meaning(key) == "polynomial" and not any(map(pd.api.types.is_list_like, values))
    if not is_one and isinstance(links, set | frozenset):
        raise InputError(f"a set of links has no order for the values of {key} to follow; give a list, or a mapping")
    cells = np.fromiter([values] * len(rows) if is_one else values, object)
    if len(cells) != len(rows):
        raise InputError(f"{key} has {len(cells)} values for {len(rows)} links")
    return rows, cells


def _is_in_order(values: pd.Series, links: Any, key: str) -> bool:
    """Whether a Series is a column of a table, whose index numbers the rows and does not name links."""
    index = values.index
    if index.name is not None or index.dtype.kind not in "iu":
        return False
    if index.equals(links.index if isinstance(links, pd.Series) else pd.RangeIndex(len(index))):
        return True
    raise InputError(
        f"the index of {key} may be row numbers or links; index it by link, as with set_index('link'), or give a list"
    )


def _by_name(network: Topology, chosen: Ints | None, key: str, values: Any) -> tuple[Ints, Cells]:
    """A Series may hold more links than were chosen, as a result's tolls do."""
    rows = _find(network, list(values.keys()))
    cells = np.fromiter(values.values() if isinstance(values, Mapping) else values, object)
    if chosen is None:
        return rows, cells
    if len(missing := np.setdiff1d(chosen, rows)):
        raise InputError(f"{key} has no value for {network.link_place(missing[0])}")
    is_chosen = np.isin(rows, chosen)
    if isinstance(values, Mapping) and not is_chosen.all():
        raise InputError(f"{key} names {network.link_place(rows[np.argmin(is_chosen)])}, which is not among the links")
    return rows[is_chosen], cells[is_chosen]


def _by_attribute(by_link: Mapping[Any, Any]) -> dict[str, dict[Any, object]]:
    by_attribute: dict[str, dict[Any, object]] = {}
    for link, changes in by_link.items():
        if not isinstance(changes, Mapping):
            raise InputError(
                f"the changes of link {link!r} must name their attributes, as in {{'toll': 2}}, not {changes!r:.60}"
            )
        for key, value in changes.items():
            by_attribute.setdefault(str(key), {})[link] = value
    return by_attribute


def _from_table(network: Topology, table: pd.DataFrame, current: pd.DataFrame) -> pd.DataFrame:
    """A blank changes nothing. The link table's own ends, zones and shapes may be there, if they are as they were."""
    if not table.columns.is_unique:
        raise InputError(
            f"the table of changes has two columns called {table.columns[table.columns.duplicated()][0]!r}"
        )
    if table.index.name == "link" and "link" not in table:
        table = table.reset_index()
    if "link" in table:
        rows = _find(network, table["link"].tolist())
    elif "from" in table and "to" in table:
        rows = _find(network, zip(table["from"], table["to"], strict=True))
    else:
        raise InputError("a table of changes needs a column 'link', or the columns 'from' and 'to'")
    columns = {}
    for key, cells in table.drop(columns="link", errors="ignore").items():
        if key in FIXED and key in current and _as_text(cells) == _as_text(current[key].iloc[rows]):
            continue
        _meaning(str(key))
        columns[str(key)] = _column(network, rows, cells.to_numpy(object))
    if not columns:
        raise InputError("the table of changes has no column of an attribute to change")
    return pd.DataFrame(columns, dtype=object)


def _as_text(cells: pd.Series) -> list[str]:
    return list(map(str, cells.to_numpy(object, na_value="")))
