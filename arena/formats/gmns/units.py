"""The units of a GMNS network's lengths and speeds, and its coordinate system."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.networks.headings import plain_name
from arena.networks.roads import LENGTH_UNITS, METRES, SPEED_UNITS, read_unit

EARTH_RADIUS = 6_371_000.0
NAMES = {"m": "metres", "km": "kilometres", "ft": "feet", "mi": "miles"}
AN_HOUR = {"km": "kph", "mi": "mph"}

# Limits on the median link, in metres. Outside the first, the coordinates are consulted; outside the second, they must
# bear the unit out.
USUAL = (20.0, 20_000.0)
CREDIBLE = (2.0, 200_000.0)
# Limits on a link's length over the straight line between its ends, at the median.
FITS = (0.9, 1.35)
AGREES = (0.01, 100.0)


def read_crs(config: Mapping[str, str]) -> str | None:
    crs = config.get("crs", "")
    code = re.sub(r"[,.\s]", "", crs)  # a spreadsheet may have grouped its thousands
    return f"EPSG:{code}" if code.isdecimal() else crs or None


def length_unit(
    lengths: Floats, tails: Floats, heads: Floats, config: Mapping[str, str], options: Mapping[str, Any], file: str
) -> str:
    """The option's unit, or else the config's, unless the places of the links' ends show that to be wrong."""
    if "length_unit" in options:
        return read_unit("length_unit", options["length_unit"], LENGTH_UNITS)
    stated = None
    if config.get("long_length"):
        stated = read_unit("long_length (which the option length_unit overrides)", config["long_length"], LENGTH_UNITS)
    median = float(np.median(lengths[lengths > 0]))
    if stated and _within(USUAL, median * METRES[stated]):
        return stated
    scales = _metres_in_a_unit(lengths, tails, heads, read_crs(config))
    if stated and any(_within(AGREES, METRES[stated] / scale) for scale in scales):
        return stated
    fitting = [unit for unit in METRES if any(_within(FITS, METRES[unit] / scale) for scale in scales)]
    if len(fitting) > 1:
        fitting = [unit for unit in fitting if unit == LENGTH_UNITS.get(plain_name(config.get("short_length")))]
    said = f"config.csv gives lengths in {NAMES[stated]}" if stated else "no config.csv gives the unit of the lengths"
    if fitting:
        warnings.warn(
            f"{file}: {said}, but the nodes' coordinates show that they are in {NAMES[fitting[0]]}, and they are read "
            f"so; length_unit={fitting[0]} says that without this warning",
            stacklevel=2,
        )
        return fitting[0]
    if stated and _within(CREDIBLE, median * METRES[stated]) and not (scales and read_crs(config)):
        return stated
    doubt = f", which would make the median link {median:g} {NAMES[stated]} long" if stated else ""
    raise InputError(f"{said}{doubt}; state their unit, as in {file}:length_unit=ft, with one of {', '.join(METRES)}")


def speed_unit(length: str, config: Mapping[str, str], options: Mapping[str, Any], file: str) -> str:
    """Where none is stated, speeds are in miles or kilometres an hour, as the lengths are in miles or kilometres."""
    if "speed_unit" in options:
        return read_unit("speed_unit", options["speed_unit"], SPEED_UNITS)
    if config.get("speed"):
        return read_unit("unit of speed (which the option speed_unit overrides)", config["speed"], SPEED_UNITS)
    if length not in AN_HOUR:
        raise InputError(f"no config.csv gives the unit of the speeds; write {file}:speed_unit=kph or speed_unit=mph")
    return AN_HOUR[length]


def _within(limits: tuple[float, float], value: float) -> bool:
    return limits[0] <= value <= limits[1]


def _metres_in_a_unit(lengths: Floats, tails: Floats, heads: Floats, crs: str | None) -> list[float]:
    """What a unit of length would be if the links were straight, for each unit that the coordinates may be in."""
    measured = (lengths > 0) & (np.abs(np.c_[tails, heads]) < 1e12).all(axis=1) & (tails != heads).any(axis=1)
    if not measured.any():
        return []
    lengths, tails, heads = lengths[measured], tails[measured], heads[measured]
    if (np.abs(np.r_[tails, heads]) <= (180, 90)).all():
        east, north = np.radians(heads - tails).T
        straight = EARTH_RADIUS * np.hypot(east * np.cos(np.radians(tails[:, 1])), north)
        return [float(np.median(straight / lengths))]
    ratio = float(np.median(np.hypot(*(heads - tails).T) / lengths))
    return [ratio * metres for metres in _coordinate_units(crs)]


def _coordinate_units(crs: str | None) -> list[float]:
    """A projection's coordinates are in metres or in feet, and pyproj knows which, if it is installed."""
    either = [METRES["m"], METRES["ft"]]
    if not crs:
        return either
    try:
        import pyproj

        system = pyproj.CRS(crs)
    except (ImportError, RuntimeError):
        return either
    return [system.axis_info[0].unit_conversion_factor] if system.is_projected else either
