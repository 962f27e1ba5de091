"""Street maps as OSMnx makes them, whose OpenStreetMap tags may be numbers, text, lists, or lists written as text."""

import math
import re
import statistics
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.networks.columns import FALSE, Columns, FileNotes, first_given
from arena.networks.roads import LENGTH_UNITS, METRES_AN_HOUR, SPEED_UNITS, Roads, read_unit

SPEEDS = {"maxspeed", "speed_kph"}
OWN_TIMES = ("free_flow_time", "time")  # in minutes, where OSMnx's travel_time is in seconds
OWN_COSTS = {"cost", "slope", "polynomial", "weight"}
MEASURES = ("length", "speed_kph", "travel_time", "capacity", *OWN_TIMES)
TAGS = (
    *("osmid", "highway", "maxspeed", "lanes", "lanes:forward", "lanes:backward", "reversed", "access", "name", "ref"),
    *("area", "bridge", "tunnel", "junction", "landuse", "service", "width", "est_width", "layer", "lit", "surface"),
    *("bearing", "grade", "grade_abs"),
)
NOT_FOR_CARS = {
    *("footway", "path", "steps", "pedestrian", "cycleway", "bridleway", "corridor", "elevator", "escalator"),
    *("platform", "busway", "bus_guideway", "raceway", "construction", "proposed", "planned", "abandoned", "razed"),
}
LIMIT = re.compile(r"(\d+(?:\.\d+)?) ?(mph|knots|km/h|kmh|kph)?")
KPH = {"mph": 1.609344, "knots": 1.852}


def is_street_map(graph: Any, edges: pd.DataFrame) -> bool:
    """Whether the graph bears OSMnx's marks, and has not been given costs of another kind."""
    keys = set(edges)
    if "length" not in keys or keys & OWN_COSTS or not keys & {"osmid", "highway", *SPEEDS}:
        return False
    is_timed = keys & {"travel_time", *OWN_TIMES}
    return "crs" in graph.graph or {"osmid", "highway"} <= keys or bool(keys & SPEEDS and not is_timed)


def street_table(
    graph: Any, edges: pd.DataFrame, options: Mapping[str, Any] | None = None, file: FileNotes | None = None
) -> pd.DataFrame:
    """The edges that cars may use, each with a `free_flow_time` in minutes and a `capacity`."""
    options = options or {}
    file = file or FileNotes()
    is_closed = _each(edges, "highway", lambda kinds: bool(NOT_FOR_CARS.intersection(kinds)))
    is_closed |= _each(edges, "access", lambda rights: "no" in rights)
    if is_closed.all():
        raise InputError("none of the graph's edges is open to cars")
    edges = edges[~is_closed].reset_index(drop=True)
    speed_unit = read_unit("speed_unit", options.get("speed_unit", "kph"), SPEED_UNITS)
    length_unit = read_unit("length_unit", options.get("length_unit", "m"), LENGTH_UNITS)
    roads = _read_roads(edges, speed_unit).supplied(options, "highway", file.name)
    table = edges.drop(columns=list(OWN_TIMES), errors="ignore")
    table = table.assign(free_flow_time=roads.minutes(length_unit, speed_unit), capacity=roads.capacity)
    # Each direction of a street is an edge of its own, unless the graph is undirected.
    read = {*TAGS, "length", "speed_kph", "travel_time", *(["oneway"] if graph.is_directed() else [])}
    file._replace(read=read).attach(table)
    return table


def _read_roads(edges: pd.DataFrame, speed_unit: str) -> Roads:
    measures = Columns(edges.filter(MEASURES), {name: name for name in ("from", "to", *MEASURES)}, ())
    measures.place = lambda row: f"the edge from {edges['from'][row]!r} to {edges['to'][row]!r}"

    def measure(*names: str) -> Floats:
        return measures.numbers(measures.named(*names), infinite="length" not in names)

    kph = first_given(measure("speed_kph"), _each(edges, "maxspeed", _speed_limit))
    return Roads(
        kind=_each(edges, "highway", lambda kinds: min(kinds, default="")).astype(object),
        time=first_given(measure(*OWN_TIMES), measure("travel_time") / 60),
        length=measure("length"),
        speed=kph * METRES_AN_HOUR["kph"] / METRES_AN_HOUR[speed_unit],
        capacity=measure("capacity"),
        lanes=_lanes(edges),
        lane_capacity=np.full(len(edges), np.nan),
    )


def _each(edges: pd.DataFrame, tag: str, read: Callable[[list[str]], Any]) -> NDArray[Any]:
    """What `read` makes of each edge's values for a tag. An edge that joins several ways has the values of all."""
    cells = edges[tag].to_numpy(object) if tag in edges else np.full(len(edges), None)
    codes, texts = pd.factorize(np.array(list(map(str, cells)), object))
    values = [[part.strip(" []()'\"").lower() for part in re.split("[,;|]", text)] for text in texts]
    results = np.array([read([part for part in parts if part not in ("", "nan", "none")]) for parts in values])
    return results[np.asarray(codes, np.intp)]


def _speed_limit(limits: list[str]) -> float:
    """The mean, in km/h, as OSMnx takes it. "walk" and "DE:urban" state no number, and so count as missing."""
    speeds = [float(found[1]) * KPH.get(found[2], 1.0) for found in map(LIMIT.fullmatch, limits) if found]
    return statistics.fmean(speeds) if speeds else math.nan


def _fewest(counts: list[str]) -> float:
    numbers = [float(count) for count in counts if re.fullmatch(r"\d{1,2}(\.\d+)?", count)]
    return min(filter(None, numbers), default=math.nan)


def _lanes(edges: pd.DataFrame) -> Floats:
    """In the edge's own direction, at its narrowest. On a two-way street, the tag `lanes` counts both directions."""
    is_two_way = _each(edges, "oneway", lambda values: not FALSE.isdisjoint(values))
    if (untold := _each(edges, "oneway", lambda values: not values)).any():
        pairs = pd.MultiIndex.from_frame(edges[["from", "to"]])
        is_two_way |= untold & pairs.isin(pairs.swaplevel())
    lanes = _each(edges, "lanes", _fewest)
    lanes = np.where(is_two_way, np.maximum(lanes / 2, 1.0), lanes)
    for tag, is_reversed in ("lanes:forward", "false"), ("lanes:backward", "true"):
        applies = is_two_way & _each(edges, "reversed", [is_reversed].__eq__)
        lanes = first_given(np.where(applies, _each(edges, tag, _fewest), np.nan), lanes)
    return lanes
