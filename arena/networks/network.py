"""A directed network with link costs and the trips made on it."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from arena.core.checks import number, within_limit
from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError
from arena.networks.attributes import attribute_columns, result_columns, stored_costs
from arena.networks.changes import LinkChoice, LinkValues, read_changes
from arena.networks.columns import Columns
from arena.networks.costs import Costs, read_costs, without_times
from arena.networks.editing import Changes, changed_costs, changed_names
from arena.networks.flags import take_flag
from arena.networks.geometry import CrsLike, Positions, Shapes, as_wkt, read_geometry
from arena.networks.headings import is_named, read_ignore, read_names
from arena.networks.latency import Latency
from arena.networks.lines import read_lines
from arena.networks.links import (
    STANDARD,
    LinksLike,
    graph_crs,
    graph_positions,
    link_doubts,
    link_table,
    node_columns,
    refuse_results,
)
from arena.networks.maps import Mappable
from arena.networks.nodes import read_nodes
from arena.networks.topology import MAX_NODES as MAX_NODES
from arena.networks.topology import Topology
from arena.networks.trips import Trips, TripsLike, is_matrix, matrix_nodes, read_matrix, read_trips, trip_table

MAX_LINKS = 20_000_000


class Network(Topology, Mappable):
    """`links` is a NetworkX graph, a DataFrame or a list of dicts; docs/networks.md lists a link's attributes.

    Give `trips` as {(origin, destination): demand}, as triples, as a DataFrame or as a square matrix; or one trip, by
    `source`, `target` and `demand`. With neither, the trip is from "s" to "t", or from the only node that no link
    enters to the only one that no link leaves. `zones` are nodes that a path may start or end at, but not pass through.

    `shapes` has an entry for each link: None, or the x and y of its points from its tail to its head. `crs` names the
    coordinate system of shapes and positions, such as "EPSG:3735". `nodes` lists nodes in the order wanted, or is a
    table as `node_table` gives.

    A column of the links or trips that could change the answer is used or refused, unless `ignore` names it.
    """

    def __init__(
        self,
        links: LinksLike,
        trips: TripsLike | None = None,
        *,
        source: Hashable = None,
        target: Hashable = None,
        demand: float = 1.0,
        nodes: Iterable[Hashable] | pd.DataFrame = (),
        zones: Iterable[Hashable] = (),
        positions: Positions | None = None,
        shapes: Shapes | None = None,
        crs: CrsLike | None = None,
        name: str = "network",
        ignore: Iterable[str] = (),
    ) -> None:
        ignore = read_names("ignore", ignore)
        table = link_table(links, ignore)
        if not len(table):
            raise InputError("the network has no links")
        within_limit("links", len(table), MAX_LINKS)
        graph: Any = links if hasattr(links, "is_directed") else None
        self._is_graph = graph is not None
        listed = read_nodes(nodes)
        self._listed = listed.names
        positions = listed.positions if positions is None else positions
        on_nodes = []
        if self._is_graph:
            self._listed = list(dict.fromkeys([*self._listed, *graph]))
            positions = positions or graph_positions(graph)
            crs = crs or graph_crs(graph)
            on_nodes = node_columns(graph)
        trips = None if trips is None else trip_table(trips)
        ignore = read_ignore(ignore, [*table, *_trip_headings(trips), *(column.heading.text for column in on_nodes)])
        columns = Columns(table, STANDARD, ignore)
        columns.others += [column for column in on_nodes if not is_named(column.heading, ignore)]
        super().__init__(columns, self._listed, [*zones, *listed.zones], name)
        self._capacities = [column.heading for column in columns.named("capacity")]
        self._time_fault: str | None = None
        self.costs: Costs = self._read_costs(columns, not self._is_graph or graph.is_directed())
        self.positions, self.shapes, self.crs = read_geometry(self, columns, positions, shapes, crs or listed.crs)
        if columns.file.is_road_map and trips is None and (source, target, demand) == (None, None, 1):
            trips = trip_table([])
        self.trips: Trips = self._read_trips(trips, source, target, demand, ignore)

    def _read_costs(self, links: Columns, directed: bool) -> Costs:
        """A fault that concerns only travel times is kept until they are asked for, since flows need none."""
        links.place = self.link_place
        closed = take_flag(links, "closed") == 1
        doubts = link_doubts(links, directed)
        if at_once := [doubt for doubt in doubts if not doubt.only_times]:
            refuse_results(links)
            links.refuse_doubts(at_once)
        capacity = links.numbers(links.named("capacity"), infinite=True)
        try:
            if links.file.time_fault:
                raise InputError(links.file.time_fault)
            refuse_results(links)
            links.refuse_doubts(doubts)
            return read_costs(links, capacity).closing(closed)
        except InputError as fault:
            self._time_fault = str(fault)
            return without_times(links, capacity).closing(closed)

    def _require_times(self) -> None:
        if self._time_fault:
            raise InputError(self._time_fault)

    def _read_trips(
        self, trips: pd.DataFrame | None, source: Hashable, target: Hashable, demand: float, ignore: list[str]
    ) -> Trips:
        if trips is not None and (source, target) != (None, None):
            raise InputError("give trips, or source and target, but not both")
        if trips is not None and demand != 1:
            raise InputError("give trips or demand, but not both; network.scaled(factor) multiplies the trips")
        if trips is None:
            named = (source, target) != (None, None) or demand != 1
            source = self._terminal("s", self.tail, self.head) if source is None else source
            target = self._terminal("t", self.head, self.tail) if target is None else target
            if named and (source is None or target is None or source == target):
                raise InputError("give both a source and a target, and different ones")
            rows = [] if source is None or target is None else [(source, target, number("demand", demand))]
            trips = trip_table(rows)
        if is_matrix(trips):
            return read_matrix(trips, self.locate, self._matrix_nodes)
        return read_trips(trips, self.locate, ignore, self._capacities)

    def _matrix_nodes(self, size: int) -> list[Any]:
        return matrix_nodes(size, self.nodes, self.zones, self._listed, self._is_graph)

    def _terminal(self, name: str, among: Ints, never: Ints) -> Hashable:
        for spelling in name, name.upper():
            if spelling in self._numbers:
                return spelling
        candidates = np.setdiff1d(among, never)
        return self.nodes[candidates[0]] if len(candidates) == 1 else None

    def with_links(self, links: LinkChoice = None, **attributes: LinkValues) -> Self:
        """The same network with other attributes on one link, on a list of links, or with None on all.

        A value is one for all those links, a list in their order, or a mapping or Series by link. `links` may instead
        hold the changes itself, as {link: {attribute: value}} or as a DataFrame with a `link` column.
        """
        changes = Changes(self, read_changes(self, links, attributes, self.link_table()))
        if changes.need_times():
            self._require_times()
        changed = self._replace(costs=changed_costs(self, self.costs, changes))
        return changed._with_names(changed_names(self, changes)) if changes.named("name") else changed

    def with_trips(
        self,
        trips: TripsLike | None = None,
        *,
        source: Hashable = None,
        target: Hashable = None,
        demand: float = 1.0,
        ignore: Iterable[str] = (),
    ) -> Self:
        """The same links with other trips. `ignore` names columns of the trips to leave out."""
        trips = None if trips is None else trip_table(trips)
        ignore = read_ignore(ignore, _trip_headings(trips))
        return self._replace(trips=self._read_trips(trips, source, target, demand, ignore))

    def scaled(self, factor: float) -> Self:
        """The same network with every demand multiplied."""
        factor = number("the factor", factor, strict=True)
        trips = self.trips._replace(demand=self.trips.demand * factor, internal=self.trips.internal * factor)
        return self._replace(trips=trips)

    def pair_name(self, pair: int) -> str:
        return f"from {self.nodes[self.trips.origin[pair]]!r} to {self.nodes[self.trips.destination[pair]]!r}"

    def open_links(self) -> Ints:
        """Those that can be driven: an infinite time closes a link."""
        self._require_times()
        if (unknown := np.isnan(self.costs.free)).any():
            raise InputError(
                f"link {self.link_names[np.argmax(unknown)]} of {self.name} has no cost; "
                "give it cost, slope, polynomial, or free_flow_time and capacity"
            )
        return np.flatnonzero(np.isfinite(self.costs.free))

    def require_finite_costs(self) -> None:
        links = self.open_links()
        with np.errstate(over="ignore"):
            worst = self.time(np.full(len(self.tail), 2 * self.trips.demand.sum()))[links]
        if not (worst < 1e200).all():
            name = self.link_names[links[np.argmax(worst)]]
            raise InputError(f"link {name}'s cost overflows under the network's demand; check its capacity and power")

    def latency(self, marginal: bool = False) -> Latency:
        """What a driver pays, tolls included; or with `marginal`, what one more adds to everybody's time."""
        self._require_times()
        free, coefficient, power, reference, toll, *_ = self.costs
        return Latency(
            constant=np.where(np.isfinite(free), free, 0.0) + (0.0 if marginal else toll),
            per_reference=1 / reference,
            coefficient=coefficient * (power + 1) if marginal else coefficient,
            power=power,
        )

    def time(self, flows: ArrayLike, integral: bool = False) -> Floats:
        """Each link's travel time at these flows, without tolls; or its integral from zero flow."""
        self._require_times()
        free, coefficient, power, reference, *_ = self.costs
        flows = np.maximum(np.asarray(flows, np.float64), 0.0)
        terms = coefficient * (flows / reference)[:, None] ** power
        if integral:
            return flows * (np.where(flows > 0, free, 0.0) + (terms / (power + 1)).sum(axis=1))  # type: ignore[no-any-return]
        return free + terms.sum(axis=1)  # type: ignore[no-any-return]

    def total_time(self, flows: Floats) -> float:
        return float(flows @ np.where(flows > 0, self.time(flows), 0.0))

    def marginal_tolls(self, flows: Floats) -> Floats:
        """The time that one more driver on each link costs the others there: its flow times the slope of its time."""
        costs = self.costs
        terms = costs.coefficient * (np.maximum(flows, 0.0) / costs.reference)[:, None] ** costs.power
        return (costs.power * terms).sum(axis=1)  # type: ignore[no-any-return]

    def link_table(self, **results: ArrayLike) -> pd.DataFrame:
        """A row for each link, in the order given, with all its attributes. `Network` builds the same links from it.

        With columns of results, it has those, and of the attributes only the capacities, tolls and closures.
        """
        if results:
            beside = {name: values for name, values in result_columns(self.costs).items() if name not in results}
            columns = results | beside
        else:
            columns = self._name_column() | attribute_columns(self.costs) | self.zone_columns()
            if self._time_fault:
                del columns["toll"]  # tolls are times, and were not read either
        return pd.DataFrame(self.end_columns() | columns | self._geometry_column)

    @functools.cached_property
    def _geometry_column(self) -> dict[str, list[str | None]]:
        return {} if self.shapes is None else {"geometry": list(map(as_wkt, self.shapes))}

    def node_table(self) -> pd.DataFrame:
        """A row for each node: whether paths may pass through it, its position, and the `crs` if that is known."""
        x, y = (np.nan, np.nan) if self.positions is None else self.positions.T
        crs = {} if self.crs is None else {"crs": self.crs}
        return pd.DataFrame({"node": self.node_column(), "through": self.through > 0, "x": x, "y": y, **crs})

    def trip_table(self) -> pd.DataFrame:
        """A row for each pair of different nodes with demand."""
        nodes = self.node_column()
        origin, destination, demand, _ = self.trips
        return pd.DataFrame({"origin": nodes[origin], "destination": nodes[destination], "demand": demand})

    def _map_tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.node_table(), self.link_table()

    def store(self) -> dict[str, pd.DataFrame]:
        costs = self.costs._asdict()
        terms = {key: list(costs.pop(key)) for key in ("coefficient", "power")}
        links = pd.DataFrame(self.end_columns() | costs | terms | self._geometry_column)
        return {"nodes": self.node_table(), "links": links, "trips": self.trip_table()}

    @classmethod
    def restore(cls, name: str, internal: float, tables: Mapping[str, pd.DataFrame]) -> Self:
        links = tables["links"]
        ends = links[["link", "from", "to"]].rename(columns={"link": "name"})
        shapes = read_lines(links["geometry"]) if "geometry" in links else None
        network = cls(ends, tables["trips"], nodes=tables["nodes"], shapes=shapes, name=name)
        return network._replace(costs=stored_costs(links), trips=network.trips._replace(internal=internal))

    def __repr__(self) -> str:
        sizes = f"{len(self.nodes)} nodes, {len(self.tail)} links, {len(self.trips.demand)} pairs"
        return f"<Network {self.name}: {sizes}>"


def _trip_headings(trips: pd.DataFrame | None) -> list[Any]:
    return [] if trips is None or is_matrix(trips) else list(trips.columns)
