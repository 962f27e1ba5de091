"""A GMNS table of links, as the table that `Network` takes."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from arena.core.checks import number
from arena.core.compiled import Floats
from arena.formats.gmns.sheet import Mask, Sheet, Texts
from arena.networks import links
from arena.networks.columns import FALSE, TRUE, first_given
from arena.networks.headings import Heading, plain_name, read_names
from arena.networks.roads import LENGTH_UNITS, SPEED_UNITS, Roads

ENDS = ("from_node_id", "to_node_id")
TIMES = ("vdf_fftt1", "vdf_fftt", "free_flow_time")
CAPACITIES = ("vdf_cap1", "vdf_cap")  # of all lanes together, where `capacity` is of one
TOLLS = ("toll", "vdf_toll", "vdf_toll1")
USES = ("allowed_uses", "allowed_use")
KINDS = ("facility_type", "link_type_name", "link_type")
MEASURES = ("length", "free_speed", "lanes", "capacity", *TIMES, *CAPACITIES, *TOLLS)
READ = (*ENDS, *MEASURES, *USES, *KINDS, "link_id", "directed", "dir_flag", "geometry", "geometry_id")
# These describe a link, repeat a measure in other units, or belong to models of queues.
PASSED_OVER = re.compile(
    r"name|grade|bike_facility|ped_facility|parking|jurisdiction|row_width|from_biway|is_link|(ref|obs)_volume"
    r"|free_speed_(in_mph_)?raw|vdf_(length_mi|free_speed_mph|gamma\d*|mu\d*)"
)
STANDARD = links.STANDARD | {name: name for name in READ}  # what the option `columns` may map a heading to

CARS = ("all", "auto", "car", "sov", "drive", "passenger", "motor_vehicle", "a", "p")
OTHER_USES = re.compile(r"walk|ped(estrian)?|bike|bicycle|bus|truck|rail(way)?|transit|tram|hov\d?\+?|aeroway|none|w|b")


def in_own_terms(headings: Mapping[int, Heading]) -> tuple[dict[int, Heading], dict[str, str]]:
    """With `length_km` as `length` and the like; and the units that such headings state, as config.csv would."""
    renamed = dict(headings)
    stated = {}

    def has(*names: str) -> bool:
        return any(plain_name(heading.text) in names for heading in renamed.values())

    for name, key, units in ("length", "long_length", LENGTH_UNITS), ("free_speed", "speed", SPEED_UNITS):
        for at, heading in headings.items():
            found = re.fullmatch(rf"{name}_?[(\[]?(.+?)[)\]]?", plain_name(heading.text))
            if found and found[1] in units and not has(name):
                renamed[at] = Heading(name)
                stated[key] = found[1]
    # Beside lengths and speeds, a plain time may be an observed one.
    for at, heading in () if has("length") and has("free_speed") else headings.items():
        is_time = heading.meaning(links.STANDARD) in ("time", "free_flow_time")
        if is_time and heading.unit in ("", "min") and not has(*TIMES):
            renamed[at] = Heading("free_flow_time")
    return renamed, stated


def split_uses(cell: str) -> set[str]:
    return {plain_name(use) for use in re.split("[,;|]", cell)} - {""}


def car_uses(options: Mapping[str, Any], groups: Sheet | None) -> set[str]:
    """The names of uses that let the drivers in, with those of the groups that hold one."""
    uses = {"all", *map(plain_name, read_names("uses", options.get("uses", CARS)))}
    if groups is not None:
        members = dict(
            zip(map(plain_name, groups.text("use_group")), map(split_uses, groups.text("uses")), strict=True)
        )
        while wider := {group for group, held in members.items() if held & uses} - uses:
            uses |= wider
    return uses


def lets_in(sheet: Sheet, uses: Collection[str], known: Collection[str] | None = None) -> Mask:
    """The rows that are open to any of these uses. With `known`, a use that is not known or plain is refused."""
    column = next((name for name in USES if name in sheet), USES[0])
    codes, cells = pd.factorize(sheet.text(column))
    allowed = [split_uses(cell) for cell in cells]
    is_open: Mask = np.array([not names or not names.isdisjoint(uses) for names in allowed], bool)[codes]
    if known is not None:
        is_plain = np.array(
            [all(use in known or OTHER_USES.fullmatch(use) for use in names) for names in allowed], bool
        )
        fault = "may or may not let cars in; name the uses that do, as in uses=[auto,all]"
        sheet.refuse(~is_open & ~is_plain[codes], column, fault)
    return is_open


def is_two_way(sheet: Sheet, ignoring: Callable[[str], str]) -> Mask:
    """A link whose `directed` is blank runs one way. `ignoring` gives the option that leaves a column out."""
    directed = pd.Series(sheet.words("directed"), dtype=object)
    sheet.refuse(~directed.isin({"", *TRUE, *FALSE}).to_numpy(), "directed", "must be true, false or blank")
    # A dir_flag of 0 means that the link is undirected, or that it has no line.
    unclear = (directed == "").to_numpy() & (sheet.words("dir_flag") == "0")
    fault = "may mean that the link runs both ways; say so with false in a column 'directed'"
    sheet.refuse(unclear, "dir_flag", f"{fault}, or if all such links run one way, write {ignoring('dir_flag')}")
    two_way: Mask = directed.isin(FALSE).to_numpy()
    return two_way


def drawn_backward(sheet: Sheet) -> Floats:
    """1 where a link's line starts at its head, 0 where at its tail, and NaN where the table does not say."""
    flag = sheet.words("dir_flag")
    return np.select([flag == "-1", flag == "1"], [1.0, 0.0], np.nan)


def kind_column(sheet: Sheet) -> str:
    return next((name for name in KINDS if any(sheet.text(name))), KINDS[0])


def read_numbers(sheet: Sheet, ignoring: Callable[[str], str]) -> dict[str, Floats]:
    """The measures, and the columns that `Network` knows, such as VDF_alpha1."""
    tags = sheet.words("toll")  # osm2gmns copies OpenStreetMap's
    fault = f"does not say how much; give a number, or to leave tolls out, write {ignoring('toll')}"
    sheet.refuse(tags == "yes", "toll", fault)
    sheet.text("toll")[tags == "no"] = ""
    numbers = sheet.numbers(*MEASURES, *(plain_name(text) for text, is_known in _others(sheet).items() if is_known))
    for name in "length", "free_speed", "lanes":
        sheet.refuse(np.isinf(numbers[name]), name, "is not finite")
    return numbers


def read_roads(sheet: Sheet, numbers: Mapping[str, Floats]) -> Roads:
    time = first_given(*(numbers[name] for name in TIMES))
    if "length" in sheet:
        sheet.refuse(np.isnan(time) & np.isnan(numbers["length"]), "length", "is missing, and the link has no time")
    return Roads(
        kind=sheet.ids(kind_column(sheet)),
        time=time,
        length=numbers["length"],
        speed=numbers["free_speed"],
        capacity=first_given(*(_unless_zero(numbers[name]) for name in CAPACITIES)),
        lanes=numbers["lanes"],
        lane_capacity=_unless_zero(numbers["capacity"]),
    )


def _unless_zero(capacities: Floats) -> Floats:
    """Exports write 0 for a capacity that they do not know."""
    return np.where(capacities == 0, np.nan, capacities)


def read_tolls(numbers: Mapping[str, Floats], options: Mapping[str, Any]) -> tuple[Floats, int | None]:
    """The tolls in minutes, and the first link with a toll, if nothing says what time that is worth."""
    tolls = np.nan_to_num(np.fmax.reduce([numbers[name] for name in TOLLS]))
    if "toll_weight" in options:
        return number("toll_weight", options["toll_weight"]) * tolls, None
    return np.zeros(len(tolls)), int(np.argmax(tolls > 0)) if tolls.any() else None


def other_columns(sheet: Sheet, numbers: Mapping[str, Floats]) -> dict[str, Floats | Texts]:
    """Those that are not read here, for `Network` to use or to judge."""
    columns: dict[str, Floats | Texts] = {}
    for text, is_known in _others(sheet).items():
        cells = sheet.text(plain_name(text))
        columns[text] = numbers[plain_name(text)] if is_known else np.where(cells == "", None, cells)  # type: ignore[call-overload]
    return columns


def _others(sheet: Sheet) -> dict[str, bool]:
    """The headings that are not GMNS's own, and whether each is one of a link's numbers."""
    return {
        heading.text: heading.meaning(links.STANDARD) not in (None, "from", "to")
        for heading in sheet.headings.values()
        if plain_name(heading.text) not in READ and not PASSED_OVER.fullmatch(heading.name) and not heading.is_remark()
    }
