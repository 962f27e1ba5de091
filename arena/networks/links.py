"""The attributes that describe a link, under any of their usual names, and the cost function that they give."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arena_agents.core.errors import InputError
from arena_agents.core.native import Floats

ATTRIBUTES = {
    "from": ("source", "tail", "init_node", "from_node", "origin", "u"),
    "to": ("target", "head", "term_node", "to_node", "destination", "v"),
    "name": ("label",),
    "cost": ("time", "travel_time", "constant", "intercept"),
    "weight": ("length",),
    "slope": (),
    "polynomial": (),
    "free_flow_time": ("fft",),
    "capacity": ("cap",),
    "b": ("alpha",),
    "power": ("beta",),
    "toll": (),
}
STANDARD = {alias: name for name, aliases in ATTRIBUTES.items() for alias in (name, *aliases)}
BPR_B, BPR_POWER = 0.15, 4.0


def plain_name(name: object) -> str:
    return "_".join(str(name).lower().replace("-", " ").split())


def standard_names(table: pd.DataFrame, standard: Mapping[str, str], required: Iterable[str]) -> pd.DataFrame:
    """The known columns under their standard names. A standard name wins over an alias."""
    chosen: dict[str, Any] = {}
    for column in sorted(table.columns, key=lambda name: standard.get(plain_name(name)) != plain_name(name)):
        if name := standard.get(plain_name(column)):
            values = table[column]
            chosen[name] = chosen[name].where(chosen[name].notna(), values) if name in chosen else values
    for name in required:
        if name not in chosen:
            raise InputError(f"there is no column {name!r}; the columns are {', '.join(map(repr, table.columns))}")
    return pd.DataFrame(chosen)


class Costs(NamedTuple):
    """A link's time is free + sum(coefficient * (flow / reference) ** power). NaN marks what was not given."""

    free: Floats
    coefficient: Floats
    power: Floats
    reference: Floats
    toll: Floats
    capacity: Floats


def read_costs(links: pd.DataFrame, name_of: Callable[[int], str]) -> Costs:
    def refuse(bad: Any, fault: str) -> None:
        if bad.any():
            raise InputError(f"link {name_of(int(np.argmax(bad)))} {fault}")

    def column(name: str, infinite: bool = False) -> Floats:
        if name not in links:
            return np.full(len(links), np.nan)
        values: Floats = pd.to_numeric(links[name], errors="coerce").to_numpy(np.float64, na_value=np.nan)
        refuse(np.isnan(values) & links[name].notna().to_numpy(), f"has a {name} that is not a number")
        refuse(values < 0, f"has a negative {name}; it must be at least 0")
        refuse((values > 1e100) & ~(infinite & np.isinf(values)), f"has a {name} above 1e100")
        return values

    def first(*options: Any) -> Floats:
        result = options[0]
        for option in options[1:]:
            result = np.where(np.isnan(result), option, result)
        return result  # type: ignore[no-any-return]

    fast, b, power, slope = column("free_flow_time", True), column("b"), column("power"), column("slope")
    capacity, polynomial = column("capacity", True), _polynomials(links, name_of)
    free = first(fast, column("cost", True), polynomial[:, 0], np.where(slope >= 0, 0, np.nan), column("weight", True))
    bpr = (b >= 0) | (power >= 0) | ((fast >= 0) & (capacity >= 0))
    refuse(bpr.astype(int) + (slope > 0) + (polynomial[:, 0] >= 0) > 1, "mixes BPR, slope and polynomial; choose one")
    refuse(bpr & np.isnan(free + capacity), "has a BPR cost, which needs free_flow_time and capacity")
    rise = np.where(bpr & np.isfinite(free + capacity), free, 0.0) * first(b, BPR_B)
    power = np.where(bpr, first(power, BPR_POWER), 1.0)
    free, rise = np.where(power == 0, free + rise, free), np.where(power == 0, 0.0, rise)
    refuse((rise > 0) & (capacity == 0), "has zero capacity under BPR, so its time is undefined; remove it or set b=0")
    coefficient = np.nan_to_num(polynomial[:, 1:])
    coefficient[:, 0] += rise + first(slope, 0.0)
    powers = np.tile(np.arange(1.0, polynomial.shape[1]), (len(links), 1))
    powers[:, 0] = power
    powers[coefficient == 0] = 1.0
    return Costs(free, coefficient, powers, np.where(rise > 0, capacity, 1.0), first(column("toll"), 0.0), capacity)


def _polynomials(links: pd.DataFrame, name_of: Callable[[int], str]) -> Floats:
    """Coefficients from degree 0 up, a row a link, NaN where it has none."""
    given = {}
    for link, cell in enumerate(links.get("polynomial", ())):
        if np.ndim(cell) or not pd.isna(cell):
            try:
                given[link] = row = np.array(cell, np.float64).ravel()
            except (TypeError, ValueError):
                row = np.array([])
            if not (1 <= len(row) <= 21 and row.min() >= 0 and row.max() <= 1e100):
                raise InputError(f"link {name_of(link)}: a polynomial is 1 to 21 numbers, none negative, not {cell!r}")
    table = np.full((len(links), max([2, *map(len, given.values())])), np.nan)
    for link, row in given.items():
        table[link, : len(row)] = row
    return table
