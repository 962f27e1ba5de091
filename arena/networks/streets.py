"""Street maps as OSMnx makes them, whose OpenStreetMap tags may be numbers, text, lists, or lists written as text."""

import math
import re
import statistics
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.networks.columns import FALSE, Columns, FileNotes, first_given
from arena.networks.roads import LENGTH_UNITS, METRES_AN_HOUR, SPEED_UNITS, Roads, read_unit

Mask = NDArray[np.bool_]

SPEEDS = {"maxspeed", "speed_kph", "speed_mph"}
OWN_TIMES = ("free_flow_time", "time")  # in minutes, where OSMnx's travel_time is in seconds
OWN_COSTS = {"cost", "slope", "polynomial", "weight"}
MEASURES = ("length", "speed_kph", "speed_mph", "travel_time", "capacity", *OWN_TIMES)
TAGS = (
    *("osmid", "highway", "maxspeed", "lanes", "lanes:forward", "lanes:backward", "reversed", "access", "name", "ref"),
    *("area", "bridge", "tunnel", "junction", "landuse", "service", "width", "est_width", "layer", "lit", "surface"),
    *("bearing", "grade", "grade_abs", "u_original", "v_original"),
    *("maxspeed:forward", "maxspeed:backward", "motor_vehicle", "motorcar"),
)
# What OSMnx's "drive" filter leaves out, with busways and access=no.
NOT_FOR_CARS = {
    "highway": {
        *("footway", "path", "steps", "pedestrian", "cycleway", "bridleway", "corridor", "elevator", "escalator"),
        *("platform", "busway", "bus_guideway", "raceway", "construction", "proposed", "planned", "abandoned", "razed"),
        *("service", "services", "rest_area", "track", "no"),
    },
    "service": {"alley", "driveway", "emergency_access", "parking", "parking_aisle", "private"},
    "access": {"no", "private"},
    "motor_vehicle": {"no"},
    "motorcar": {"no"},
    "area": {"yes"},
}
PASS_THE_GRAPH = (
    "these are the edges of an OSMnx graph, whose tags are read only from the graph; "
    "give load_network that graph, as osmnx.graph_from_gdfs(nodes, edges) makes it, or its .graphml file"
)
LIMIT = re.compile(r"(\d+(?:\.\d+)?) ?(mph|knots|km/h|kmh|kph)?")
KPH = {"mph": 1.609344, "knots": 1.852}


def is_street_map(graph: Any, edges: pd.DataFrame) -> bool:
    """Whether the graph bears OSMnx's marks, and has not been given costs of another kind."""
    keys = set(edges)
    if "length" not in keys or keys & OWN_COSTS or not keys & {"osmid", "highway", *SPEEDS}:
        return False
    is_timed = keys & {"travel_time", *OWN_TIMES}
    return "crs" in graph.graph or {"osmid", "highway"} <= keys or bool(keys & SPEEDS and not is_timed)


def are_street_edges(labels: Iterable[Any]) -> bool:
    """Whether these name the columns or the index of a table that OSMnx has made of a graph's edges."""
    return {"u", "v", "key"} <= set(labels)


def street_table(
    graph: Any, edges: pd.DataFrame, options: Mapping[str, Any] | None = None, file: FileNotes | None = None
) -> pd.DataFrame:
    """The edges that cars may use, each with a `free_flow_time` in minutes and a `capacity`."""
    options = options or {}
    file = file or FileNotes()
    is_closed = ~np.all([_each(edges, tag, values.isdisjoint) for tag, values in NOT_FOR_CARS.items()], axis=0)
    if is_closed.all():
        raise InputError("none of the graph's edges is open to cars")
    edges = edges[~is_closed].reset_index(drop=True)
    speed_unit = read_unit("speed_unit", options.get("speed_unit", "kph"), SPEED_UNITS)
    length_unit = read_unit("length_unit", options.get("length_unit", "m"), LENGTH_UNITS)
    file.attach(edges)
    tags = Columns(edges, {name: name for name in ("from", "to", "toll", *MEASURES, *TAGS)}, ())
    tags.place = lambda row: "the edge from {!r} to {!r}".format(*edges[["from", "to"]].to_numpy(object)[row])
    roads = _read_roads(edges, tags, speed_unit).supplied(options, "highway", file.name)
    table = edges.drop(columns=list(OWN_TIMES), errors="ignore")
    table = table.assign(free_flow_time=roads.minutes(length_unit, speed_unit), capacity=roads.capacity)
    if "toll" in edges:
        table["toll"] = edges["toll"].mask(_each(edges, "toll", ["no"].__eq__))
        if _each(edges, "toll", lambda values: "yes" in values).any():
            fault = "the tag toll=yes does not say how much; give those edges a toll in minutes"
            file = file._replace(time_fault=str(tags.refusal(fault, tags.named("toll"))))
    # Each direction of a street is an edge of its own, unless the graph is undirected.
    read = {*TAGS, "length", *SPEEDS, "travel_time", *(["oneway"] if graph.is_directed() else [])}
    file._replace(read=read, is_road_map=True).attach(table)
    return table


def _read_roads(edges: pd.DataFrame, tags: Columns, speed_unit: str) -> Roads:
    def measure(*names: str) -> Floats:
        return tags.numbers(tags.named(*names), infinite="length" not in names)

    time = first_given(measure(*OWN_TIMES), measure("travel_time") / 60)
    is_two_way = _is_two_way(edges)
    kph = measure("speed_kph")
    converted = KPH["mph"] * measure("speed_mph")
    differs = ~np.isclose(kph, converted, rtol=0, atol=KPH["mph"]) & ~np.isnan(kph + converted)  # beyond rounding
    tags.refuse_rows(differs, "has one speed in 'speed_kph' and another in 'speed_mph'", tags.named("speed_mph"))
    kph = first_given(kph, converted)
    for column in tags.others:
        if column.heading.mentions("speed|velocity|mph|kph|kmh") and column.holds_quantities():
            fault = f"has a {column}, which is not used; if it is the speed, rename it 'speed_kph' or 'speed_mph'"
            tags.refuse_rows(column.values.notna().to_numpy() & np.isnan(time), fault, [column])
    limit, _ = _by_direction(edges, tags, "maxspeed", _speed_limit, is_two_way, needed=np.isnan(time) & np.isnan(kph))
    kph = first_given(kph, limit, _each(edges, "maxspeed", _speed_limit))
    capacity = measure("capacity")
    return Roads(
        kind=_each(edges, "highway", lambda kinds: min(kinds, default="")).astype(object),
        time=time,
        length=measure("length"),
        speed=kph * METRES_AN_HOUR["kph"] / METRES_AN_HOUR[speed_unit],
        capacity=capacity,
        lanes=_lanes(edges, tags, is_two_way, needed=np.isnan(capacity)),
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


def _is_two_way(edges: pd.DataFrame) -> Mask:
    is_two_way = _each(edges, "oneway", lambda values: not FALSE.isdisjoint(values))
    if (untold := _each(edges, "oneway", lambda values: not values)).any():
        pairs = pd.MultiIndex.from_frame(edges[["from", "to"]])
        is_two_way |= untold & pairs.isin(pairs.swaplevel())
    return is_two_way


def _by_direction(
    edges: pd.DataFrame, tags: Columns, tag: str, read: Callable[[list[str]], float], is_two_way: Mask, needed: Mask
) -> tuple[Floats, Floats]:
    """What `tag:forward` and `tag:backward` give in the edge's own direction, and in the other."""
    names = (f"{tag}:forward", f"{tag}:backward")
    forward, backward = (_each(edges, name, read) for name in names)
    is_backward = is_two_way & _each(edges, "reversed", ["true"].__eq__)
    # OSMnx turns a street with oneway=-1 round, and does not mark it as reversed.
    is_forward = np.where(is_two_way, _each(edges, "reversed", ["false"].__eq__), np.isnan(backward))
    unclear = needed & ~is_forward & ~is_backward & ~np.isclose(forward, backward, equal_nan=True)
    fault = f"has {tag} by direction, and its 'reversed' does not tell which is its own"
    tags.refuse_rows(unclear, fault, tags.named(*names))
    return np.where(is_backward, backward, forward), np.where(is_backward, forward, backward)


def _lanes(edges: pd.DataFrame, tags: Columns, is_two_way: Mask, needed: Mask) -> Floats:
    """In the edge's own direction, at its narrowest. On a two-way street, the tag `lanes` counts both directions."""
    own, opposite = _by_direction(edges, tags, "lanes", _fewest, is_two_way, needed)
    lanes = _each(edges, "lanes", _fewest)
    share = np.maximum(first_given(lanes - opposite, lanes / 2), 1.0)
    return first_given(own, np.where(is_two_way, share, lanes))
