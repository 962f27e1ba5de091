"""Demand between pairs of nodes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError
from arena.networks.columns import TRUE, Column, Columns, Doubt, FileNotes, how_to_map
from arena.networks.headings import Heading, with_aliases
from arena.networks.wide import is_unlabelled, is_wide, with_labels

COLUMNS = {
    "origin": ("from", "source", "o"),
    "destination": ("to", "target", "d"),
    "demand": ("trips", "flow", "amount", "volume"),
}
STANDARD = with_aliases(COLUMNS)

# Words in the heading of any other column.
GROUPS = "modes?|class|type|purpose|segment|vehicle|commodity|period|tod|hour|departure|time|day|date|year|scenario"
FACTORS = "vot|value_of_time|pce|pcu|occupancy|weight|factor"
AS_LABELLED = "pandas.DataFrame(matrix, index=nodes, columns=nodes), with a list of the rows' nodes"

# Demands by pair; or rows, each a triple, a dict or a row of a square matrix; or a table that is long or wide.
TripsLike: TypeAlias = Mapping[tuple[Any, Any], float] | Iterable[Iterable[object]] | pd.DataFrame


class Trips(NamedTuple):
    """Pairs with positive demand, sorted by origin."""

    origin: Ints
    destination: Ints
    demand: Floats
    internal: float  # the demand that starts where it ends, and so uses no link

    def by_origin(self) -> tuple[Ints, Ints]:
        """The distinct origins, and where each one's pairs begin (with the end of the last)."""
        first = np.flatnonzero(np.diff(self.origin, prepend=-1))
        return self.origin[first], np.append(first, len(self.origin))


def trip_table(trips: Any) -> pd.DataFrame:
    """A row for each trip, or a matrix. An array becomes a matrix without labels."""
    if isinstance(trips, pd.DataFrame):
        return with_labels(trips, STANDARD)
    if isinstance(trips, pd.Series) and trips.index.nlevels == 2:
        return with_labels(trips.to_frame("demand"), STANDARD)
    try:
        if isinstance(trips, Mapping):
            trips = [(*pair, demand) for pair, demand in trips.items()]
        elif isinstance(trips, np.ndarray) and trips.shape == (len(trips), len(trips)):
            return pd.DataFrame(trips)
        rows = list(trips)
        if rows and isinstance(rows[0], Mapping):
            return pd.DataFrame(rows, dtype=object)
        # A tuple is a record, even where there are as many records as fields.
        is_square = len(rows) not in (0, 3) and all(
            len(row) == len(rows) and not isinstance(row, tuple) for row in rows
        )
        return pd.DataFrame(rows, columns=None if is_square else list(COLUMNS), dtype=object)
    except (TypeError, ValueError, AssertionError):  # the last is pandas' answer to arrays of another width
        raise InputError(
            "trips must be {(origin, destination): demand}, a list of triples, a DataFrame or a square matrix"
        ) from None


def is_matrix(table: pd.DataFrame) -> bool:
    """Whether a table from `trip_table` has a row for each origin and a column for each destination."""
    return is_wide(table, STANDARD)


def read_matrix(table: pd.DataFrame, locate: Callable[[Any], Ints], unlabelled: Callable[[int], list[Any]]) -> Trips:
    """A row is an origin and a column a destination. `unlabelled` gives the nodes of a matrix that names none."""
    height, width = table.shape
    has_row_labels = not is_unlabelled(table.index)
    if not has_row_labels and is_unlabelled(table.columns):
        if height == 3:
            raise InputError(
                "a 3x3 array of trips could be three (origin, destination, demand) triples or a matrix; "
                f"for triples give array.tolist(), and for a matrix give {AS_LABELLED}"
            )
        nodes = unlabelled(height)
        table = table.set_axis(nodes, axis=0).set_axis(nodes, axis=1)
    try:
        origins = locate(table.index)
        destinations = locate(table.columns)
    except InputError as error:
        fix = how_to_map("origin", table.attrs.get("arena", FileNotes()), is_trips=True)
        raise InputError(
            f"trips without the columns origin and destination are a matrix whose labels are nodes, but {error}. {fix}"
        ) from None
    if len(set(origins)) < height or len(set(destinations)) < width:
        raise InputError("a matrix of trips needs each node at most once among its rows, and once among its columns")
    if not has_row_labels and set(origins) != set(destinations):
        raise InputError("a matrix of trips needs the same nodes, each once, as its index and as its columns")
    blank = table.isna().to_numpy()
    if has_row_labels:
        _refuse_triangle(blank, origins, destinations)
    else:
        blank = blank & (origins[:, None] == destinations)
    cells = Columns(pd.DataFrame({"demand": table.to_numpy().ravel()}).mask(blank.reshape(-1, 1), 0), STANDARD, ())
    demand = _demand(cells, lambda at: (table.index.tolist()[at // width], table.columns.tolist()[at % width]))
    wanted = np.flatnonzero(demand)
    return _summed(origins[wanted // width], destinations[wanted % width], demand[wanted])


def _refuse_triangle(blank: NDArray[np.bool_], origins: Ints, destinations: Ints) -> None:
    """A blank means no trips, as in a pivot table, unless the blanks are just the mirror image of the numbers."""
    if len(origins) < 3 or not np.array_equal(origins, destinations):
        return
    above = np.triu_indices(len(origins), 1)
    if {tuple(np.unique(half[above])) for half in (blank, blank.T)} == {(True,), (False,)}:
        raise InputError(
            "half of the matrix of trips is blank; fill it with 0, or with the trips that go the other way"
        )


def matrix_nodes(size: int, nodes: list[Any], zones: list[Any], listed: list[Any], is_graph: bool) -> list[Any]:
    """The node of each row of a matrix without labels. `listed` are the nodes in an order that the user gave."""
    for candidates in nodes, zones:
        if set(candidates) in (set(range(size)), set(range(1, size + 1))):
            numbered = sorted(candidates)
            in_given_order = list(filter(set(candidates).__contains__, listed))
            if in_given_order != sorted(in_given_order):
                raise InputError(
                    "the rows of a matrix of trips could be in the order of the nodes' numbers, or in the order that "
                    f"the nodes were given; give {AS_LABELLED}"
                )
            return numbered
    if len(listed) == size and not is_graph:
        return listed
    raise InputError(
        f"it is unclear which node each row of a {size}x{size} matrix of trips is, since neither the {len(nodes)} "
        f"nodes nor the zones are numbered 1 to {size} or 0 to {size - 1}; give {AS_LABELLED}"
    )


def read_trips(
    table: pd.DataFrame, locate: Callable[[Any], Ints], ignore: Sequence[str], capacities: Sequence[Heading]
) -> Trips:
    """A pair that is listed twice gets the sum."""
    trips = Columns(table, STANDARD, ignore)
    origins, destinations = trips.ends("origin", "destination")
    trips.require("demand")
    trips.refuse_doubts([Doubt(column, reason) for column in trips.others if (reason := _doubt(trips, column))])
    rates = [heading for heading in (*capacities, *(column.heading for column in trips.named("demand"))) if heading.per]
    if other := next((heading for heading in rates if heading.per != rates[0].per), None):
        raise InputError(f"the columns {rates[0].text!r} and {other.text!r} are in different units; convert one")
    demand = _demand(trips, lambda row: (origins.tolist()[row], destinations.tolist()[row]))
    wanted = demand > 0
    return _summed(locate(origins[wanted]), locate(destinations[wanted]), demand[wanted])


def _doubt(trips: Columns, column: Column) -> str | None:
    if column.heading.mentions(FACTORS) and not column.heading.is_remark():
        reason = "is not used, since all trips count alike and value time alike; scale the demands or tolls by it"
        return None if column.holds_only(TRUE) else reason
    if column.heading.mentions(GROUPS):
        reason = "divides the trips into groups, yet all would travel together and alike; keep the rows of one"
        return reason if column.varies() else None
    return trips.doubt_unknown(column)


def _demand(trips: Columns, pair: Callable[[int], tuple[Any, Any]]) -> Floats:
    trips.place = lambda row: "the trip from {!r} to {!r}".format(*pair(row))
    demand = trips.numbers(trips.named("demand"))
    trips.refuse_rows(np.isnan(demand), "has no demand; it must be a number, 0 or more")
    return demand


def _summed(origins: Ints, destinations: Ints, demand: Floats) -> Trips:
    moving = origins != destinations
    pairs, index = np.unique((origins << 32 | destinations)[moving], return_inverse=True)
    summed = np.bincount(index, demand[moving]).astype(np.float64)
    return Trips(pairs >> 32, pairs & (2**32 - 1), summed, float(demand[~moving].sum()))
