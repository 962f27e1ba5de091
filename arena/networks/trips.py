"""Demand between pairs of nodes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arena.networks.links import standard_names
from arena_agents.core.errors import InputError
from arena_agents.core.native import Floats, Ints

COLUMNS = {
    "origin": ("from", "source", "o"),
    "destination": ("to", "target", "d"),
    "demand": ("trips", "flow", "amount", "volume"),
}
STANDARD = {alias: name for name, aliases in COLUMNS.items() for alias in (name, *aliases)}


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


def read_trips(trips: Any, locate: Callable[[Any], Ints]) -> Trips:
    """A pair that is listed twice gets the sum."""
    try:
        rows = [(*pair, demand) for pair, demand in trips.items()] if isinstance(trips, Mapping) else trips
        if not isinstance(rows, pd.DataFrame):
            rows = list(rows)
            named = rows and isinstance(rows[0], Mapping)
            rows = pd.DataFrame(rows, columns=None if named else list(COLUMNS), dtype=object)
    except (TypeError, ValueError):
        raise InputError("trips must be {(origin, destination): demand}, a list of triples, or a DataFrame") from None
    table = standard_names(rows, STANDARD, COLUMNS)
    demand = pd.to_numeric(table["demand"], errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if (bad := ~((demand >= 0) & (demand <= 1e100))).any():
        origin, destination, amount = (table[name].tolist()[np.argmax(bad)] for name in COLUMNS)
        raise InputError(f"the demand from {origin!r} to {destination!r} is {amount!r}; it must be a number, 0 or more")
    table, demand = table[demand > 0], demand[demand > 0]
    origins, destinations = locate(table["origin"]), locate(table["destination"])
    moving = origins != destinations
    pairs, index = np.unique((origins << 32 | destinations)[moving], return_inverse=True)
    summed = np.bincount(index, demand[moving]).astype(np.float64)
    return Trips(pairs >> 32, pairs & (2**32 - 1), summed, float(demand[~moving].sum()))
