"""What a network is like on each day, given its events."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from arena.core.checks import records
from arena.core.compiled import Floats, Ints, Matrix, Struct, helper, kernel
from arena.core.compiled.vectors import assign
from arena.core.errors import InputError
from arena.core.frozen import freeze
from arena.networks.demand import make_demand, unreachable
from arena.networks.events import (
    ATTRIBUTES,
    CAPACITY,
    CHANGE,
    CLOSED,
    DEMAND,
    FOR_EVER,
    TOLL,
    Changes,
    EventsLike,
    read_event,
)
from arena.networks.network import Network


class Conditions(Struct):
    """The changes are in order of precedence: where two are in force, the later holds."""

    day: Ints
    until: Ints
    attribute: Ints
    link: Ints
    value: Floats
    usual: Matrix  # attribute, link
    now: Matrix


@helper
def bring_to(conditions: Conditions, today: int) -> int:
    """Write that day's conditions in `now`. Returns the next day on which an event begins or has ended, or 0."""
    for attribute in range(len(conditions.now)):
        assign(conditions.now[attribute], 1.0, conditions.usual[attribute])
    following = FOR_EVER
    for k in range(len(conditions.day)):
        if conditions.day[k] > today:
            following = min(following, conditions.day[k])
        elif conditions.until[k] >= today:
            following = min(following, conditions.until[k] + 1)
            conditions.now[conditions.attribute[k], conditions.link[k]] = conditions.value[k]
    return following if following < FOR_EVER else 0


@kernel
def _bring_to(today: int, conditions: Conditions) -> None:
    """The same, from Python."""
    bring_to(conditions, today)


class Timeline:
    """Of two events that set one thing, the one that began later holds, and the other is back when it ends."""

    def __init__(self, network: Network, changes: Changes) -> None:
        self.network = network
        self.changes: Changes = freeze(changes[np.lexsort((changes["event"], -changes["until"], changes["day"]))])

    @classmethod
    def read(cls, network: Network, events: EventsLike | None) -> Timeline:
        parts = [np.zeros(0, CHANGE)]
        for place, event in enumerate(records("events", () if events is None else events), 1):
            try:
                parts.append(read_event(network, event, place))
            except InputError as fault:
                raise InputError(f"event {place}: {fault}") from None
        timeline = cls(network, np.concatenate(parts))
        timeline._require_distinct()
        if len(timeline.changes):
            timeline._require_drivable(timeline.changes, numbered=True)
        return timeline

    def adding(self, event: Mapping[str, Any]) -> Timeline:
        """With one more event, in place of any that sets the same thing from that day and ends no later."""
        new = read_event(self.network, event, self.changes["event"].max(initial=0) + 1)
        old = self.changes
        replaced = (old["day"] == new["day"][0]) & (old["until"] <= new["until"][0])
        if replaced.any():
            replaced &= np.isin(self._cells(old), self._cells(new))
        timeline = Timeline(self.network, np.concatenate([old[~replaced], new], dtype=CHANGE))
        timeline._require_drivable(new, numbered=False)
        return timeline

    def _cells(self, changes: Changes) -> Ints:
        cells: Ints = changes["attribute"] * len(self.network.tail) + changes["link"]
        return cells

    @functools.cached_property
    def period_starts(self) -> tuple[int, ...]:
        return tuple(_boundaries(self.changes).tolist())

    def from_day(self, day: int) -> tuple[Timeline, Changes]:
        """The timeline without the changes that can no longer matter on that day or later, and those changes."""
        changes = self.changes
        is_spent = changes["until"] < day
        lasting = np.flatnonzero((changes["until"] == FOR_EVER) & (changes["day"] <= day))[::-1]
        latest = lasting[np.unique(self._cells(changes)[lasting], return_index=True)[1]]
        is_spent[lasting] = True
        is_spent[latest] = False
        return Timeline(self.network, changes[~is_spent]), changes[is_spent]

    def closure_starts(self) -> Ints:
        """Day 1, and those on which a link may close or open."""
        return _boundaries(self.changes[self.changes["attribute"] == CLOSED])

    def conditions(self) -> Conditions:
        costs = self.network.costs
        usual = np.ones((len(ATTRIBUTES), len(costs.free)))
        usual[CLOSED] = costs.closed
        usual[TOLL] = costs.toll
        usual[CAPACITY] = costs.reference
        conditions = Conditions(usual=usual, now=usual.copy())
        self.write_into(conditions)
        return conditions

    def write_into(self, conditions: Conditions) -> None:
        conditions.set(**{name: self.changes[name] for name in ("day", "until", "attribute", "link", "value")})

    def conditions_on(self, day: int) -> Floats:
        conditions = self.conditions()
        _bring_to(int(day), conditions)
        return conditions.now

    def demand_on(self, day: int) -> float:
        """The factor on all trips."""
        return self.conditions_on(day).item(DEMAND, 0) if (self.changes["attribute"] == DEMAND).any() else 1.0

    def network_on(self, day: int) -> Network:
        return self._network_under(self.conditions_on(day)) if len(self.changes) else self.network

    def _network_under(self, now: Floats) -> Network:
        costs = self.network.costs
        costs = costs.closing(now[CLOSED] > 0)._replace(
            toll=now[TOLL],
            reference=now[CAPACITY],
            capacity=np.where(now[CAPACITY] != costs.reference, now[CAPACITY], costs.capacity),
        )
        return self.network._replace(costs=costs).scaled(now[DEMAND, 0])

    def _require_distinct(self) -> None:
        seen: dict[tuple[int, ...], int] = {}
        for day, until, attribute, link, event, _ in self.changes.tolist():
            if (key := (day, until, attribute, link)) in seen:
                place = "" if attribute == DEMAND else f" on link {self.network.link_names[link]}"
                raise InputError(
                    f"event {event}: event {seen[key]} also sets {ATTRIBUTES[attribute]}{place}, for the same days"
                )
            seen[key] = event

    def _require_drivable(self, unchecked: Changes, numbered: bool) -> None:
        if (unchecked["attribute"] >= CAPACITY).any():
            self._require_finite_costs()
        closures = unchecked[unchecked["attribute"] == CLOSED]
        days = self.closure_starts() if len(closures) else np.zeros(0, np.int64)
        for day in days[days >= closures["day"].min(initial=FOR_EVER)].tolist():
            self._require_routes(day, numbered)

    def _require_finite_costs(self) -> None:
        """With each link's least capacity, under the most demand."""
        worst = self.conditions().usual
        for attribute, extreme in (CAPACITY, np.minimum), (DEMAND, np.maximum):
            own = self.changes[self.changes["attribute"] == attribute]
            extreme.at(worst[attribute], own["link"], own["value"])
        try:
            self._network_under(worst).require_finite_costs()
        except InputError as fault:
            raise InputError(f"with the events' capacities and demand, {fault}") from None

    def _require_routes(self, day: int, numbered: bool) -> None:
        network = self.network_on(day)
        if not len(lost := unreachable(network, make_demand(network, network.open_links()))):
            return
        changes = self.changes
        in_force = (changes["attribute"] == CLOSED) & (changes["day"] <= day) & (changes["until"] >= day)
        closures = changes[in_force & network.costs.closed[changes["link"]]]
        names = list(dict.fromkeys(network.link_names[link] for link in closures["link"]))
        closed = ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")
        others = f", nor for {len(lost) - 1:,} other pairs" if len(lost) > 1 else ""
        place = f"event {self._culprit(closures, lost[0])}: " if numbered else ""
        raise InputError(
            f"{place}on day {day:,}, with {closed} closed, there is no route {network.pair_name(lost[0])}{others}"
        )

    def _culprit(self, closures: Changes, pair: int) -> int:
        """The event that, in the order in which they come into force, is the first to cut the pair off."""
        network = self.network
        links = network.open_links()
        for event in dict.fromkeys(closures["event"].tolist()):
            links = np.setdiff1d(links, closures["link"][closures["event"] == event])
            if pair in unreachable(network, make_demand(network, links)):
                break
        return int(event)


def _boundaries(changes: Changes) -> Ints:
    ends = changes["until"][changes["until"] < FOR_EVER]
    return np.unique(np.concatenate([[1], changes["day"], ends + 1]))
