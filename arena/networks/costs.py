"""The cost function that a link's attributes give."""

import itertools
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.networks.columns import Column, Columns, disagree, first_given

BPR_B = 0.15
BPR_POWER = 4.0
TIMES = ("free_flow_time", "time")


class Costs(NamedTuple):
    """A link's time is free + sum(coefficient * (flow / reference) ** power). NaN marks what was not given.

    The last four fields keep the attributes that this function would forget. No solver reads them.
    """

    free: Floats
    coefficient: Floats
    power: Floats
    reference: Floats
    toll: Floats
    capacity: Floats
    given_time: Floats  # when it is open and empty; NaN where its length stands in
    b: Floats
    bpr_power: Floats
    length: Floats

    @property
    def is_bpr(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.b)

    @property
    def closed(self) -> NDArray[np.bool_]:
        return np.isinf(self.free)

    @property
    def open_capacity(self) -> Floats:
        """The most that each link can carry, which is nothing if it is closed."""
        return np.where(self.closed, 0.0, self.capacity)

    def closing(self, closed: NDArray[np.bool_]) -> Self:
        return self._replace(free=np.where(closed, np.inf, self.free))


def read_costs(links: Columns, capacity: Floats) -> Costs:
    _require_one_unit(links, links.named(*TIMES, "cost", "slope", "polynomial", "toll"))
    time = _times(links, links.named(*TIMES))
    slope = links.numbers(links.named("slope"), durations=True)
    toll = links.numbers(links.named("toll"), durations=True)
    b = links.numbers(links.named("b"))
    power = links.numbers(links.named("power"))
    polynomial = read_polynomials(links)
    free = _free_times(links, time, slope, polynomial)
    timed = links.named(*TIMES, "cost", "slope", "polynomial", "weight")
    has_times = any(column.values.notna().any() for column in timed)
    given_time = free if has_times else np.full(links.size, np.nan)
    length = _lengths(links) if has_times else free

    has_slope = slope > 0
    has_polynomial = polynomial[:, 0] >= 0
    bpr = (b >= 0) | (power >= 0) | ((time >= 0) & (capacity >= 0) & ~has_slope & ~has_polynomial)
    mixed = (bpr & (has_slope | has_polynomial)) | (has_slope & has_polynomial)
    links.refuse_rows(mixed, "mixes BPR, slope and polynomial; choose one")
    links.refuse_rows(bpr & np.isnan(free + capacity), "has a BPR cost, which needs free_flow_time and capacity")
    links.refuse_rows(
        ~bpr & np.isfinite(free + capacity),
        "has a capacity that its travel time would not depend on; for BPR, give free_flow_time and capacity "
        "with no slope or polynomial, and otherwise remove that capacity",
        [] if bpr.any() else links.named("capacity"),
    )

    b = first_given(b, BPR_B)
    rise = np.where(bpr & np.isfinite(free + capacity), free, 0.0) * b
    power = np.where(bpr, first_given(power, BPR_POWER), 1.0)
    free = np.where(power == 0, free + rise, free)
    rise = np.where(power == 0, 0.0, rise)
    links.refuse_rows(
        (rise > 0) & (capacity == 0), "has zero capacity under BPR, so its time is undefined; remove it or set b=0"
    )
    coefficient = np.nan_to_num(polynomial[:, 1:])
    coefficient[:, 0] += rise + first_given(slope, 0.0)
    powers = np.tile(np.arange(1.0, polynomial.shape[1]), (links.size, 1))
    powers[:, 0] = power
    powers[coefficient == 0] = 1.0
    return Costs(
        free=free,
        coefficient=coefficient,
        power=powers,
        reference=np.where(rise > 0, capacity, 1.0),
        toll=first_given(toll, 0.0),
        capacity=capacity,
        given_time=given_time,
        b=np.where(bpr, b, np.nan),
        bpr_power=np.where(bpr, power, np.nan),
        length=length,
    )


def without_times(links: Columns, capacity: Floats) -> Costs:
    """What holds even if the times cannot be read: the capacities, and that an infinite time closes a link."""
    free = np.full(links.size, np.nan)
    for column in links.named(*TIMES, "cost") or links.named("weight", "length"):
        free[column.values.isin([np.inf]).to_numpy()] = np.inf
    ones = np.ones((links.size, 1))
    blank = np.full(links.size, np.nan)
    return Costs(
        free=free,
        coefficient=np.zeros_like(ones),
        power=ones,
        reference=np.ones(links.size),
        toll=np.zeros(links.size),
        capacity=capacity,
        given_time=free,
        b=blank,
        bpr_power=blank,
        length=blank,
    )


def _lengths(links: Columns) -> Floats:
    """Beside times they only describe the links, so they are left out if they cannot be read."""
    try:
        return links.numbers(links.named("length"))
    except InputError:
        return np.full(links.size, np.nan)


def _times(links: Columns, columns: list[Column]) -> Floats:
    return links.numbers(columns, infinite=True, durations=True)


def _free_times(links: Columns, time: Floats, slope: Floats, polynomial: Floats) -> Floats:
    """Each link's time when it is empty."""
    # Beside a time, a cost may be money. If it is 0 throughout, it changes nothing whatever it is.
    costs = [column for column in links.named("cost") if np.isnan(time).any() or not column.is_zero()]
    free = _times(links, links.named(*TIMES) + costs) if costs else time
    constant = polynomial[:, 0]
    links.refuse_rows(disagree(free, constant) & (constant > 0), "has a time, and another in its polynomial; give one")
    free = first_given(free, constant, np.where(slope >= 0, 0.0, np.nan))
    stand_ins = links.named("weight", "length")
    if stand_ins and costs and (free == 0).all() and np.isnan(first_given(slope, constant)).all():
        raise links.refusal(
            f"column {costs[0]} is 0 throughout, so it may be money, and {stand_ins[0]} the time", costs
        )
    if not stand_ins or not np.isnan(free).any():
        return free

    _require_one_unit(links, links.named(*TIMES, "cost", "slope", "polynomial", "toll") + stand_ins)
    if not np.isnan(free).all():
        for column in stand_ins:
            values = _times(links, [column])
            # A weight has no unit of its own, so it may stand in unless some link shows that it is not a time.
            if column.heading.name == "length" or disagree(values, free).any():
                fault = f"has no time as other links do, and its {column} may be in another unit; give it a time"
                links.refuse_rows(np.isnan(free) & ~np.isnan(values), fault)
    return first_given(free, _times(links, stand_ins))


def _require_one_unit(links: Columns, columns: list[Column]) -> None:
    """These columns are added together. One that is 0 throughout is the same in any unit."""
    for first, second in itertools.combinations(columns, 2):
        units = {first.heading.unit, second.heading.unit} - {""}
        if first.holds_durations() != second.holds_durations():
            fault = f"one of the columns {first} and {second} holds durations, and the other plain numbers"
        elif len(units) > 1 and not first.holds_durations():
            fault = f"the columns {first} and {second} are in different units"
        else:
            continue
        if not first.is_zero() and not second.is_zero():
            raise links.refusal(f"{fault}; convert one to match the other", [second])


def read_polynomials(links: Columns) -> Floats:
    """Coefficients from degree 0 up, a row a link, NaN where it has none."""
    given: dict[int, Floats] = {}
    for column in links.named("polynomial"):
        for link, cell in enumerate(column.values):
            if not np.ndim(cell) and pd.isna(cell):
                continue
            if link in given:
                raise links.refusal(f"{links.place(link)} has two polynomials", [column])
            given[link] = _coefficients(cell, link, links)
    table = np.full((links.size, max([2, *map(len, given.values())])), np.nan)
    for link, row in given.items():
        table[link, : len(row)] = row
    return table


def _coefficients(cell: object, link: int, links: Columns) -> Floats:
    try:
        is_temporal = np.asarray(cell).dtype.kind in "mM"
        row = np.array([] if is_temporal else cell, np.float64).ravel()
    except (TypeError, ValueError):
        row = np.array([])
    if not (1 <= len(row) <= 21 and row.min() >= 0 and row.max() <= 1e100):
        raise InputError(f"{links.place(link)}: a polynomial is 1 to 21 numbers, none negative, not {cell!r}")
    return row
