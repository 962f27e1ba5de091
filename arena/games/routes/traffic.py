"""Where one traveller's daily link costs come from."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from arena.core.arrays import checked_matrix
from arena.core.checks import choice, number
from arena.core.compiled import Floats, Matrix, Struct, helper
from arena.core.compiled.draws import derive, uniform
from arena.core.errors import InputError
from arena.core.text import build
from arena.networks.network import Network


@dataclasses.dataclass(frozen=True)
class Traffic:
    """A random process that multiplies each link's usual cost by four factors, each day.

    `noise`: a factor uniform within that much of 1. `incidents`: the chance of a factor 1 + `severity`. `rush`: a
    factor that climbs to 1 + rush and falls back once in `period` days, at a different time on each link. `adversary`:
    a factor 1 + adversary times the probability that the traveller takes the link.
    """

    noise: float = 0.0
    incidents: float = 0.0
    severity: float = 2.0
    rush: float = 0.0
    period: float = 200.0
    adversary: float = 0.0

    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            number(name, value, 1 if name == "period" else 0, 1 if name in ("noise", "incidents") else 1e15)

    def extremes(self) -> Floats:
        """The least and the greatest factor."""
        incident = 1 + self.severity if self.incidents > 0 else 1
        return np.array([1 - self.noise, (1 + self.noise) * incident * (1 + self.rush) * (1 + self.adversary)])


# A process, its name or its parameters; or a table of days.
TrafficLike: TypeAlias = Traffic | str | Mapping[str, float] | ArrayLike | pd.DataFrame

PROCESSES = {
    "noise": Traffic(noise=0.5),
    "incidents": Traffic(noise=0.1, incidents=0.05),
    "rush": Traffic(noise=0.1, rush=1.0),
    "adversary": Traffic(adversary=1.0),
}


def read_traffic(traffic: TrafficLike, network: Network) -> Traffic | Floats:
    """A process, or a table with a row a day and a column a link in the network's order."""
    if isinstance(traffic, str):
        return PROCESSES[choice("traffic", traffic, PROCESSES)]
    if isinstance(traffic, Traffic | Mapping):
        return traffic if isinstance(traffic, Traffic) else build("traffic", Traffic, traffic)
    names = network.link_names
    if isinstance(traffic, pd.DataFrame):
        traffic = _in_link_order(traffic, names)
    days = checked_matrix("the table of daily costs", traffic)
    if days.shape[1] != len(names):
        raise InputError(f"the daily costs have {days.shape[1]} columns, and {network.name} has {len(names)} links")
    if days.min() < 0:
        day, link = np.argwhere(days < 0)[0]
        raise InputError(f"link {names[link]} has the negative cost {days[day, link]:g} on day {day + 1}")
    return days


def _in_link_order(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    def key(name: Any) -> str:
        text = ">".join(map(str, name)) if isinstance(name, tuple) else str(name)
        return text.replace("->", ">").replace("-", ">").replace(" ", "").lower()

    if list(table.columns) == list(range(table.shape[1])) and set(map(str, table.columns)) != set(names):
        return table
    spell: Any = key if len(set(map(key, names))) == len(names) else str
    columns = {spell(column): at for at, column in enumerate(table.columns)}
    for name in names:
        if spell(name) not in columns:
            raise InputError(f"the daily costs have no column for link {name!r}; name a column after each link")
    if table.shape[1] != len(names):
        raise InputError(f"the daily costs have {table.shape[1]} columns for {len(names)} links; remove the others")
    return table.iloc[:, [columns[spell(name)] for name in names]]


class Days(Struct):
    table: Matrix  # empty for a process
    usual: Floats
    noise: float
    incidents: float
    severity: float
    rush: float
    period: float
    adversary: float


@helper
def draw_day(days: Days, key: int, day: int, exposure: Floats, cost: Floats) -> None:
    """Write that day's link costs. `exposure` is what an adversary knows of the traveller's links."""
    if len(days.table):
        for link in range(len(cost)):
            cost[link] = days.table[day, link]
        return
    today = derive(key, day)
    phases = derive(key, -2)
    usual = days.usual
    noise = days.noise
    incidents = days.incidents
    severity = days.severity
    rush = days.rush
    adversary = days.adversary
    season = day / days.period
    for link in range(len(cost)):
        phase = season + uniform(phases, link)
        peak = 4 * abs(phase - np.floor(phase) - 0.5) - 1
        factor = (1 + noise * (2 * uniform(today, 2 * link) - 1)) * (1 + (rush * peak if peak > 0 else 0.0))
        factor *= 1 + severity if uniform(today, 2 * link + 1) < incidents else 1.0
        cost[link] = usual[link] * factor * (1 + adversary * (exposure[link] if exposure[link] < 1 else 1.0))
