"""Classes of driver, who share the roads and differ in what their time is worth."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from arena.core.checks import choice, number, records, within_limit
from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError
from arena.networks.network import Network
from arena.networks.trips import Trips

MAX_CLASSES = 100
ROUNDING = 1e-5  # of the shares' sum
GIVEN_TO_PLAY = {"agent": "agents", "agents": "agents", "feedback": "feedback"}


@dataclasses.dataclass(frozen=True)
class DriverClass:
    """A share of every pair's demand. To its drivers a toll is as bad as toll / value_of_time in travel time."""

    name: str
    share: float
    value_of_time: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"name must be text, not {self.name!r}")
        vars(self).update(
            share=number("share", self.share, 1e-9, 1),
            value_of_time=number("value_of_time", self.value_of_time, 1e-9, 1e15),
        )


ClassesLike: TypeAlias = Iterable[Mapping[str, Any]] | pd.DataFrame


def read_classes(classes: ClassesLike) -> tuple[DriverClass, ...]:
    rows = records("classes", classes)
    within_limit("classes", len(rows), MAX_CLASSES)
    rows = _with_the_rest(rows)
    read: list[DriverClass] = []
    for place, row in enumerate(rows, 1):
        try:
            read.append(_read_class(row, place))
            if read[-1].name in (other.name for other in read[:-1]):
                raise InputError(f"an earlier class is also called {read[-1].name!r}")
        except InputError as fault:
            raise InputError(f"class {place}: {fault}") from None
    if abs((whole := sum(each.share for each in read)) - 1) > ROUNDING:
        shares = ", ".join(f"{each.name} {each.share:g}" for each in read)
        raise InputError(f"the classes' shares must sum to 1, not {whole:g}: {shares or 'there is no class'}")
    return tuple(read)


def _with_the_rest(rows: list[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """One class may have "rest" as its share, which is what the others leave."""
    shares = [row.get("share") for row in rows]
    others = [share for share in shares if isinstance(share, numbers.Real)]
    if "rest" not in shares or len(others) != len(rows) - 1:
        return rows
    if (rest := 1 - math.fsum(others)) < ROUNDING:
        raise InputError(f"class {shares.index('rest') + 1}: the other classes' shares leave it nothing")
    return [{**row, "share": rest} if row["share"] == "rest" else row for row in rows]


def _read_class(row: Mapping[str, Any], place: int) -> DriverClass:
    for key in GIVEN_TO_PLAY.keys() & row.keys():
        raise InputError(
            f"{key} belongs to the match; give {GIVEN_TO_PLAY[key]} there, as a list in the classes' order"
        )
    for key in row:
        choice("key", key, [field.name for field in dataclasses.fields(DriverClass)])
    if "share" not in row:
        raise InputError("it has no share; give its part of the demand, such as 0.3")
    return DriverClass(**{"name": f"class_{place}", **row})


class ClassTrips(NamedTuple):
    """What one class asks of a network."""

    name: str
    value_of_time: float
    shares: Floats  # of each of the network's pairs' demand

    @property
    def pairs(self) -> Ints:
        """Those in which it travels."""
        return np.flatnonzero(self.shares)

    def trips(self, network: Network) -> Trips:
        origin, destination, demand, _ = network.trips
        pairs = self.pairs
        return Trips(origin[pairs], destination[pairs], (demand * self.shares)[pairs], 0.0)

    def tolls(self, network: Network) -> Floats:
        """Each link's, in units of time."""
        return network.costs.toll / self.value_of_time


def spread_evenly(network: Network, classes: Sequence[DriverClass]) -> list[ClassTrips]:
    whole = sum(each.share for each in classes)
    pairs = len(network.trips.demand)
    return [ClassTrips(each.name, each.value_of_time, np.full(pairs, each.share / whole)) for each in classes]
