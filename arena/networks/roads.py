"""Times and capacities from lengths, speeds and lanes. What a file lacks is asked for, and never made up."""

import contextlib
import difflib
import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.checks import number
from arena.core.compiled import Floats
from arena.core.errors import InputError, unknown
from arena.networks.columns import first_given
from arena.networks.headings import plain_name, read_pairs, with_aliases

ByKind: TypeAlias = float | Mapping[str, float]  # one number, or one for each kind of road
ROAD_OPTIONS = ("speed", "lanes", "lane_capacity", "length_unit", "speed_unit")
OTHER_KINDS = "default"
# OpenStreetMap's values of highway, and the facility types that are usual in GMNS files.
MAIN_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
STANDARD_KINDS = {
    *MAIN_ROADS,
    *(f"{kind}_link" for kind in MAIN_ROADS),
    *("unclassified", "residential", "living_street", "service", "services", "rest_area", "road", "track", "escape"),
    *("busway", "cycleway", "footway", "path", "pedestrian", "steps", "crossing"),
    *("freeway", "expressway", "highway", "interstate", "tollway", "hov", "hot", "ramp", "on_ramp", "off_ramp"),
    *("arterial", "principal_arterial", "major_arterial", "minor_arterial", "local", "connector", "centroid_connector"),
    *("collector", "major_collector", "minor_collector"),
}

METRES = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
METRES_AN_HOUR = {"kph": 1000.0, "mph": 1609.344, "m/s": 3600.0, "ft/s": 1097.28}
LENGTH_UNITS = with_aliases(
    {
        "m": ("meter", "meters", "metre", "metres"),
        "km": ("kilometer", "kilometers", "kilometre", "kilometres"),
        "ft": ("foot", "feet", "us_survey_foot"),
        "mi": ("mile", "miles"),
    }
)
SPEED_UNITS = with_aliases(
    {
        "kph": ("kmh", "kmph", "km/h", "km/hr", "kilometers_per_hour", "kilometres_per_hour"),
        "mph": ("mi/h", "mi/hr", "miles_per_hour"),
        "m/s": ("mps", "meters_per_second", "metres_per_second"),
        "ft/s": ("fps", "feet_per_second"),
    }
)


def read_unit(what: str, text: object, units: Mapping[str, str]) -> str:
    if plain_name(text) not in units:
        raise unknown(what, text, dict.fromkeys(units.values()))
    return units[plain_name(text)]


class Roads(NamedTuple):
    """What a file says of each link, with NaN for what it does not. Lengths and speeds are in the file's units."""

    kind: NDArray[np.object_]
    time: Floats  # in minutes
    length: Floats
    speed: Floats
    capacity: Floats  # of all its lanes
    lanes: Floats
    lane_capacity: Floats

    def supplied(self, options: Mapping[str, Any], kind_column: str, file: str) -> "Roads":
        """With the options' numbers where the file has none. `file` is empty for a graph in memory."""
        speed = first_given(np.where(self.speed > 0, self.speed, np.nan), _by_kind("speed", options, self.kind))
        lanes = first_given(self.lanes, _by_kind("lanes", options, self.kind))
        lane_capacity = first_given(self.lane_capacity, _by_kind("lane_capacity", options, self.kind))
        capacity = first_given(self.capacity, np.where(np.isinf(lane_capacity), np.inf, lanes * lane_capacity))
        time = first_given(self.time, np.where(self.length == 0, 0.0, np.nan))
        if (unmeasured := np.isnan(time) & np.isnan(self.length)).any():
            raise InputError(
                f"{unmeasured.sum():,} of the {len(time):,} links have no 'length', and no 'free_flow_time' in "
                "minutes; give one, or name the column that holds it, as in columns=[HEADING=length]"
            )
        lacking = {
            "speed": np.isnan(time) & np.isnan(speed),
            "lanes": np.isnan(capacity) & np.isnan(lanes),
            "lane_capacity": np.isnan(capacity) & np.isnan(lane_capacity),
        }
        if lacking := {option: links for option, links in lacking.items() if links.any()}:
            raise InputError(self._request(lacking, kind_column, file))
        return Roads(self.kind, time, self.length, speed, capacity, lanes, lane_capacity)

    def minutes(self, length_unit: str, speed_unit: str) -> Floats:
        """Each link's time when it is empty."""
        return first_given(self.time, 60 * METRES[length_unit] / METRES_AN_HOUR[speed_unit] * self.length / self.speed)

    def _request(self, lacking: Mapping[str, NDArray[np.bool_]], kind_column: str, file: str) -> str:
        words = {"speed": "speed", "lanes": "count of lanes", "lane_capacity": "capacity"}
        faults = []
        for option, links in lacking.items():
            kinds = ", ".join(kind for kind in pd.unique(self.kind[links]) if kind)
            among = f" ({kind_column} {kinds:.200})" if kinds else ""
            faults.append(f"{links.sum():,} {'has' if links.sum() == 1 else 'have'} no {words[option]}{among}")
        if file:
            call = f"{file}:{','.join(f'{option}=N' for option in lacking)}"
            mapping = f"[KIND=N,{OTHER_KINDS}=N]"
        else:
            call = f"load_network(graph, {', '.join(f'{option}=N' for option in lacking)})"
            mapping = f'{{"KIND": N, "{OTHER_KINDS}": N}}'
        request = f"of the {len(self.kind):,} links, {', and '.join(faults)}. Give what they lack, as in {call}"
        request += f", where each N is a number, or a mapping by {kind_column} such as {mapping}"
        if lacking.keys() - {"speed"}:
            infinity = "inf" if file else "math.inf"
            request += ". lanes counts one direction, and lane_capacity is the flow that one lane carries"
            request += f"; lane_capacity={infinity} says that roads without a capacity never jam"
        return request


def _by_kind(option: str, options: Mapping[str, Any], kinds: NDArray[np.object_]) -> Floats:
    given = options.get(option)
    if given is None:
        return np.full(len(kinds), np.nan)
    if not isinstance(given, Mapping | list) and "=" not in str(given):
        return np.full(len(kinds), _amount(option, given))
    amounts = {plain_name(kind): _amount(option, amount) for kind, amount in read_pairs(option, given).items()}
    codes, names = pd.factorize(kinds)
    _require_known_kinds(option, amounts, [plain_name(name) for name in names if name])
    by_kind: Floats = np.array([amounts.get(plain_name(name), amounts.get(OTHER_KINDS, np.nan)) for name in names])
    return by_kind.take(np.asarray(codes, np.intp))


def _require_known_kinds(option: str, keys: Collection[str], kinds: list[str]) -> None:
    """One mapping may serve many cities, so it may have standard kinds that this one lacks."""
    unmatched = [kind for kind in kinds if kind not in keys and kind not in STANDARD_KINDS]
    has_other_words = bool(kinds) and unmatched == kinds  # as where kinds are numbered
    for key in keys:
        if key in (*kinds, OTHER_KINDS):
            continue
        if key not in STANDARD_KINDS or has_other_words or difflib.get_close_matches(key, unmatched, 1, 0.85):
            raise InputError(f"{option}: {unknown('kind of road', key, [*kinds, OTHER_KINDS])}")


def _amount(option: str, value: Any) -> float:
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            value = float(value)
    is_unlimited = option == "lane_capacity" and isinstance(value, float) and value == math.inf
    return math.inf if is_unlimited else number(option, value, strict=True)
