"""Reading events: closures, tolls, capacities and demand, each in force from one day to another."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.checks import flag, number, whole
from arena.core.errors import InputError, unknown
from arena.networks.network import Network

ATTRIBUTES = ("closed", "toll", "capacity", "demand")
CLOSED, TOLL, CAPACITY, DEMAND = range(4)
KEYS = ("day", "until", "link", *ATTRIBUTES)
FOR_EVER = 2**62

# One attribute of one link, or the demand, whose link is 0. `event` counts the user's events from 1.
CHANGE = np.dtype([*((name, np.int64) for name in ("day", "until", "attribute", "link", "event")), ("value", float)])
Changes = NDArray[Any]
EventsLike: TypeAlias = Iterable[Mapping[str, Any]] | pd.DataFrame


def read_event(network: Network, event: Mapping[str, Any], place: int) -> Changes:
    for key in event:
        if key not in KEYS:
            raise unknown("key", key, KEYS)
    given = {key: value for key, value in event.items() if value is not None}
    if "day" not in given:
        raise InputError("it has no day; give the first day on which it is in force")
    day = whole("day", given["day"])
    until = whole("until", given["until"]) if "until" in given else FOR_EVER
    if until < day:
        raise InputError(f"until is {until:,}, which is before its day, {day:,}")
    if not given.keys() & set(ATTRIBUTES):
        raise InputError(f"it changes nothing; give one of {', '.join(ATTRIBUTES)}")
    if "demand" in given and "link" in given:
        raise InputError("demand is a factor on all trips, and has no link; make it an event of its own")
    rows = [
        (day, until, attribute, link, place, _checked(network, attribute, link, value))
        for attribute, name in enumerate(ATTRIBUTES)
        if name in given
        for link, value in _by_link(network, name, given.get("link"), given[name])
    ]
    return np.array(rows, CHANGE)


def _by_link(network: Network, name: str, links: Any, values: Any) -> list[tuple[int, Any]]:
    """`values` is one for all the links, one for each, or a mapping by link."""
    if name == "demand":
        return [(0, values)]
    if hasattr(values, "items"):
        if links is not None:
            raise InputError(f"its {name} is given link by link, so leave out link")
        pairs = list(values.items())
    elif links is None:
        raise InputError(f"its {name} needs a link; give link, or a mapping from links to values")
    else:
        links = list(links) if pd.api.types.is_list_like(links) and not isinstance(links, tuple) else [links]
        values = list(values) if pd.api.types.is_list_like(values) else [values] * len(links)
        if len(values) != len(links):
            raise InputError(f"it has {len(links):,} links, and {len(values):,} values of {name}")
        pairs = list(zip(links, values, strict=True))
    if not pairs:
        raise InputError(f"its {name} is for no link")
    return [(network.find_link(link), value) for link, value in pairs]


def _checked(network: Network, attribute: int, link: int, value: Any) -> float:
    if attribute == DEMAND:
        return number("demand, a factor on all trips,", value, strict=True)
    name = network.link_names[link]
    costs = network.costs
    if math.isinf(costs.free[link]):
        raise InputError(f"link {name} is closed in the network itself; open it there, and close it by an event")
    if attribute == CLOSED:
        return flag("closed", value)
    if attribute == TOLL:
        return number(f"the toll of link {name}", value)
    if costs.reference[link] != costs.capacity[link] or not costs.coefficient[link].any():
        raise InputError(f"link {name}'s time does not depend on a capacity; only a BPR link's does")
    if value == 0:
        raise InputError(f"a capacity of 0 leaves link {name}'s time undefined; close it instead")
    return number(f"the capacity of link {name}", value, strict=True)


def event_table(network: Network, changes: Changes) -> pd.DataFrame:
    """A row for each change, which reads as the same events again."""
    changes = changes[np.argsort(changes["event"], kind="stable")]
    attribute = changes["attribute"]
    names = pd.Series(np.array(network.link_names, object)[changes["link"]], dtype="string")
    table = pd.DataFrame(
        {
            "day": changes["day"],
            "until": pd.Series(changes["until"], dtype="Int64").mask(changes["until"] == FOR_EVER),
            "link": names.mask(attribute == DEMAND),
            **{name: np.where(attribute == at, changes["value"], np.nan) for at, name in enumerate(ATTRIBUTES)},
        }
    )
    return table.astype({"closed": "boolean"})
