"""Reading events: closures, tolls, capacities and demand, each in force from one day to another."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.checks import flag, number, whole
from arena.core.compiled import Ints
from arena.core.errors import InputError, unknown
from arena.networks.changes import spread_over_links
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
        (day, until, attribute, link, place, value)
        for attribute, name in enumerate(ATTRIBUTES)
        if name in given
        for link, value in _by_link(network, name, given.get("link"), given[name])
    ]
    return np.array(rows, CHANGE)


def _by_link(network: Network, name: str, chosen: Any, values: Any) -> list[tuple[int, float]]:
    """`values` is one for all the chosen links, one for each, or a mapping by link."""
    if name == "demand":
        return [(0, number("demand, a factor on all trips,", values, strict=True))]
    if chosen is None and not pd.api.types.is_list_like(values):
        raise InputError(f"its {name} needs a link; give link, or a mapping from links to values")
    links, cells = spread_over_links(network, chosen, name, values)
    if not len(links):
        raise InputError(f"its {name} is for no link")
    _require_effect(network, name, links)
    return [(link, _checked(name, network.link_names[link], cell)) for link, cell in zip(links, cells, strict=True)]


def _require_effect(network: Network, name: str, links: Ints) -> None:
    """A toll or a capacity for many links may reach some on which it does not count."""
    costs = network.costs
    names = network.link_names
    shut = links[costs.closed[links]]
    if len(shut) == len(links) or (len(shut) and name == "closed"):
        raise InputError(
            f"link {names[shut[0]]} is closed in the network itself; for a road that opens later, leave it open there, "
            "and close it by an event from day 1 until the day before"
        )
    if name == "capacity":
        without = links[~(costs.is_bpr & np.isfinite(costs.capacity))[links]]
        if len(without) or not costs.coefficient[links].any():
            link = (without if len(without) else links)[0]
            raise InputError(f"link {names[link]}'s time does not depend on a capacity; only a BPR link's does")


def _checked(name: str, link: str, value: Any) -> float:
    if name == "closed":
        return flag("closed", value)
    if name == "capacity" and value == 0:
        raise InputError(f"a capacity of 0 leaves link {link}'s time undefined; close it instead")
    return number(f"the {name} of link {link}", value, strict=name == "capacity")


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
