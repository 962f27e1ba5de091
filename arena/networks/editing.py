"""A network's costs and names after a table of changes. The costs are read afresh, as those of a new network are."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.errors import InputError
from arena.networks.attributes import Attributes, link_attributes
from arena.networks.changes import NUMBERS
from arena.networks.columns import Column, Columns, disagree, first_given
from arena.networks.costs import TIMES, Costs, read_costs, read_polynomials
from arena.networks.flags import take_flag
from arena.networks.links import STANDARD, link_names
from arena.networks.topology import Topology

BASE_TIMES = (*TIMES, "cost", "weight")  # each names a link's time when it is empty
UNLIMITED = (*BASE_TIMES, "capacity", "length")
DURATIONS = (*BASE_TIMES, "slope", "toll")

Mask = NDArray[np.bool_]


class Changes(Columns):
    """A table with a row for each of a network's links."""

    def __init__(self, network: Topology, table: pd.DataFrame) -> None:
        super().__init__(table, STANDARD, ())
        self.place = network.link_place

    def refusal(self, fault: str, columns: Iterable[Column]) -> InputError:
        """There is no option that leaves a change out."""
        return InputError(fault)

    def need_times(self) -> bool:
        """Whether any of them is other than a name, a capacity or a closure."""
        return bool(self.known.keys() - {"name", "capacity"})


def changed_names(network: Topology, changes: Changes) -> list[str]:
    for column in changes.named("name"):
        changes.refuse_rows(column.values.isin([""]).to_numpy(), "cannot have an empty name")
    given = zip(link_names(changes), network.link_names, strict=True)
    names = [old if new == "" else str(new) for new, old in given]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} links would have the name {name!r}")
    return names


def changed_costs(network: Topology, costs: Costs, changes: Changes) -> Costs:
    new = _new_values(changes)
    if any(pd.notna(new[name]).any() for name in (*BASE_TIMES, "slope", "polynomial")):
        # Where lengths stand in for times, they stop doing so once a link has a time of its own.
        costs = costs._replace(given_time=first_given(costs.given_time, costs.length))
    values = link_attributes(costs)
    # A link that only its infinite time closes is opened by a finite one.
    values["closed"] &= ~np.isinf(first_given(costs.given_time, costs.length))
    _change_times(values, new, changes)
    for name in "capacity", "b", "power", "slope", "toll", "length":
        values[name] = first_given(new[name], values[name])
    closed = first_given(new["closed"], values.pop("closed")) == 1

    edited = Changes(network, pd.DataFrame({name: cells for name, cells in values.items() if pd.notna(cells).any()}))
    result = read_costs(edited, values["capacity"]).closing(closed)
    changes.refuse_rows((new["closed"] == 0) & result.closed, "has an infinite time; to open it, give it a finite one")
    _require_capacities_to_count(costs, result, changes)
    return result


def _new_values(changes: Changes) -> Attributes:
    """Checked as a new network's are, and blank where a link keeps its own."""
    new: Attributes = {
        name: changes.numbers(changes.named(name), infinite=name in UNLIMITED, durations=name in DURATIONS)
        for name in NUMBERS
    }
    polynomials = read_polynomials(changes)
    new["polynomial"] = np.full(changes.size, None)
    for link in np.flatnonzero(~np.isnan(polynomials[:, 0])):
        new["polynomial"][link] = polynomials[link][~np.isnan(polynomials[link])].tolist()
    new["closed"] = take_flag(changes, "closed")
    if changes.others:
        cells = changes.others[0].values.dropna().astype(str).unique()
        raise InputError(f"closed must be true or false, and it holds {', '.join(cells):.60}")
    new["base_time"] = changes.numbers(changes.named(*BASE_TIMES), infinite=True, durations=True)
    return new


def _change_times(values: Attributes, new: Attributes, changes: Changes) -> None:
    """Give each link its new form, and its new time when empty. What does not belong to its form is refused."""
    given = {name: pd.notna(cells) for name, cells in new.items()}
    was_bpr = ~np.isnan(values["b"])
    old_time = first_given(values["free_flow_time"], values["cost"], _constants(values["polynomial"]))
    constant = _constants(new["polynomial"])
    clash = disagree(new["base_time"], constant) & (constant > 0)
    changes.refuse_rows(clash, "has a time, and another in its polynomial; give one")
    time = first_given(new["base_time"], constant, old_time)
    has_time = ~np.isnan(time) | given["slope"]

    awaits_time = np.isnan(old_time) & ~np.isnan(values["capacity"])
    to_bpr = (given["free_flow_time"] | given["time"]) & (given["capacity"] | awaits_time)
    to_linear = given["cost"] & given["slope"]
    forms = np.count_nonzero([to_bpr, given["slope"], given["polynomial"]], axis=0)
    changes.refuse_rows(forms > 1, "mixes BPR, slope and polynomial; choose one")
    is_bpr = to_bpr | (was_bpr & ~to_linear & ~given["polynomial"])
    is_polynomial = given["polynomial"] | (pd.notna(values["polynomial"]) & ~to_bpr & ~to_linear)
    is_constant = ~is_bpr & ~is_polynomial & ~(first_given(new["slope"], values["slope"]) > 0)

    as_bpr = "for BPR, give it free_flow_time and capacity together"
    as_linear = "for a linear time, give it cost and slope together"
    for name in "b", "power":
        changes.refuse_rows(given[name] & ~is_bpr, f"has no BPR time, so its {name} would have no effect; {as_bpr}")
    changes.refuse_rows(
        given["capacity"] & (was_bpr | (new["capacity"] != values["capacity"])) & ~is_bpr & has_time,
        f"has a time that does not depend on a capacity, so one would have no effect; {as_bpr}",
    )
    changes.refuse_rows(
        given["cost"] & was_bpr & is_bpr, f"has a BPR time and no cost; change free_flow_time, or {as_linear}"
    )
    changes.refuse_rows(given["slope"] & (is_bpr | is_polynomial), f"has no slope to change; {as_linear}")
    changes.refuse_rows(given["weight"] & ~is_constant, "has a time that a weight would have no effect on")

    for name in "capacity", "b", "power":
        values[name][was_bpr & ~is_bpr] = np.nan
    values["slope"][is_bpr | is_polynomial] = np.nan
    values["free_flow_time"] = np.where(is_bpr, time, np.nan)
    values["cost"] = np.where(is_bpr, np.nan, time)
    values["polynomial"] = _without_constants(values["polynomial"], new["polynomial"], is_polynomial)


def _constants(polynomials: NDArray[Any]) -> NDArray[np.float64]:
    constants = np.full(len(polynomials), np.nan)
    for link in np.flatnonzero(pd.notna(polynomials)):
        constants[link] = polynomials[link][0]
    return constants


def _without_constants(old: NDArray[Any], new: NDArray[Any], is_polynomial: Mask) -> NDArray[Any]:
    """The constant is left to `cost`, which unlike a polynomial may be infinite."""
    polynomials = np.full(len(old), None)
    for link in np.flatnonzero(is_polynomial):
        polynomials[link] = [0.0, *(new[link] or old[link])[1:]]
    return polynomials


def _require_capacities_to_count(old: Costs, new: Costs, changes: Changes) -> None:
    """A BPR link that never jams may get a capacity along with others that do, as a connector does with all roads."""
    is_changed = new.is_bpr & old.is_bpr & (new.capacity != old.capacity)
    never_jams = (new.b == 0) | (new.bpr_power == 0) | (new.given_time == 0)
    if never_jams[is_changed].all():
        changes.refuse_rows(is_changed, "has a b, power or free_flow_time of 0, so its capacity would have no effect")
