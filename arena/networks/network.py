"""A directed network with link costs and the trips made on it."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from arena.core.checks import number, within_limit
from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError, unknown
from arena.core.frozen import Frozen, Labels
from arena.core.text import distinct
from arena.networks.columns import Columns
from arena.networks.costs import Costs, read_costs, without_times
from arena.networks.headings import is_named, read_ignore
from arena.networks.latency import Latency
from arena.networks.links import STANDARD, LinksLike, link_doubts, link_names, link_table, node_columns
from arena.networks.search import Graph, make_graph
from arena.networks.trips import Trips, TripsLike, is_matrix, matrix_nodes, read_matrix, read_trips, trip_table

MAX_NODES = 5_000_000
MAX_LINKS = 20_000_000

Positions = Mapping[Any, Sequence[float]]  # by node; Hashable keys would turn a dict[str, ...] away
Shapes = Sequence[ArrayLike | None]


class Network(Frozen):
    """`links` is a NetworkX graph, a DataFrame or a list of dicts; docs/routes.md lists a link's attributes.

    Give `trips` as {(origin, destination): demand}, as triples, as a DataFrame or as a square matrix; or one trip, by
    `source`, `target` and `demand`. With neither, the trip is from "s" to "t", or from the only node that no link
    enters to the only one that no link leaves. `zones` are nodes that a path may start or end at, but not pass through.

    `shapes` has an entry for each link: None, or the x and y of its points from its tail to its head. `crs` names the
    coordinate system of shapes and positions, such as "EPSG:3735".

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
        nodes: Iterable[Hashable] = (),
        zones: Iterable[Hashable] = (),
        positions: Positions | None = None,
        shapes: Shapes | None = None,
        crs: str | None = None,
        name: str = "network",
        ignore: Iterable[str] = (),
    ) -> None:
        table = link_table(links)
        if not len(table):
            raise InputError("the network has no links")
        within_limit("links", len(table), MAX_LINKS)
        graph: Any = links if hasattr(links, "is_directed") else None
        self._is_graph = graph is not None
        self._listed = list(nodes)
        on_nodes = []
        if self._is_graph:
            self._listed = list(dict.fromkeys([*self._listed, *graph]))
            positions = positions or {node: place for node, place in graph.nodes(data="pos") if place is not None}
            on_nodes = node_columns(graph)
        trips = None if trips is None else trip_table(trips)
        ignore = read_ignore(ignore, [*table, *_trip_headings(trips), *(column.heading.text for column in on_nodes)])
        columns = Columns(table, STANDARD, ignore)
        columns.others += [column for column in on_nodes if not is_named(column.heading, ignore)]
        self.name = name
        self.nodes, self.tail, self.head = _number_nodes(columns, self._listed)
        self._given_names = link_names(columns)
        self._capacities = [column.heading for column in columns.named("capacity")]
        self._time_fault: str | None = None
        self.costs: Costs = self._read_costs(columns, not self._is_graph or graph.is_directed())
        self.through: Ints = np.ones(len(self.nodes), np.int64)
        self.through[self.locate(list(zones))] = 0
        self.positions = self._read_positions(positions) if positions else None
        self.shapes = None if shapes is None else self._read_shapes(shapes)
        if crs is not None and not isinstance(crs, str):
            raise InputError(f'crs must be text such as "EPSG:4326", not {crs!r}')
        self.crs = crs
        self.trips: Trips = self._read_trips(trips, source, target, demand, ignore)

    def _read_costs(self, links: Columns, directed: bool) -> Costs:
        """A fault that concerns only travel times is kept until they are asked for, since flows need none."""
        links.place = lambda link: f"link {link + 1} ({self.link_names[link]})"
        doubts = link_doubts(links, directed)
        links.refuse_doubts([doubt for doubt in doubts if not doubt.only_times])
        capacity = links.numbers(links.named("capacity"), infinite=True)
        try:
            if links.file.time_fault:
                raise InputError(links.file.time_fault)
            links.refuse_doubts(doubts)
            return read_costs(links, capacity)
        except InputError as fault:
            self._time_fault = str(fault)
            return without_times(links, capacity)

    def _require_times(self) -> None:
        if self._time_fault:
            raise InputError(self._time_fault)

    def _read_positions(self, positions: Positions) -> Floats | None:
        """They serve only for drawing, so unless each node has two numbers, the figure lays all out itself."""
        try:
            places = np.array([positions[node if node in positions else str(node)][:2] for node in self.nodes], float)
        except (KeyError, TypeError, ValueError):
            return None
        return places if places.shape == (len(self.nodes), 2) and np.isfinite(places).all() else None

    def _read_shapes(self, shapes: Shapes) -> tuple[Floats | None, ...]:
        if len(shapes) != len(self.tail):
            raise InputError(f"shapes has {len(shapes)} entries for {len(self.tail)} links")
        return tuple(None if shape is None else np.array(shape, np.float64) for shape in shapes)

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
        zones = [self.nodes[zone] for zone in np.flatnonzero(self.through == 0)]
        return matrix_nodes(size, self.nodes, zones, self._listed, self._is_graph)

    def _terminal(self, name: str, among: Ints, never: Ints) -> Hashable:
        for spelling in name, name.upper():
            if spelling in self._numbers:
                return spelling
        candidates = np.setdiff1d(among, never)
        return self.nodes[candidates[0]] if len(candidates) == 1 else None

    @functools.cached_property
    def _numbers(self) -> dict[Hashable, int]:
        """A node is found by its name, or by that name as text, which is all that a command line can give."""
        numbers = {node: index for index, node in enumerate(self.nodes)}
        return {str(node): index for node, index in numbers.items()} | numbers

    def locate(self, nodes: Iterable[Hashable]) -> Ints:
        """The nodes' positions in `self.nodes`."""
        codes, names = pd.factorize(nodes if isinstance(nodes, pd.Series) else np.fromiter(nodes, object))
        numbers = [self._numbers.get(name, self._numbers.get(str(name), -1)) for name in names.tolist()]
        if -1 in numbers or (codes < 0).any():
            missing = names.tolist()[numbers.index(-1)] if -1 in numbers else None
            raise InputError(f"node {missing!r} is not in {self.name}")
        return np.array(numbers, np.int64)[codes]  # type: ignore[no-any-return]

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

    @functools.cached_property
    def link_names(self) -> list[str]:
        names = zip(self._given_names, self.tail.tolist(), self.head.tolist(), strict=True)
        return Labels(distinct([f"{self.nodes[u]}>{self.nodes[v]}" if own == "" else str(own) for own, u, v in names]))

    @functools.cached_property
    def _link_numbers(self) -> dict[str, list[int]]:
        by_ends: dict[str, list[int]] = {}
        for link, (u, v) in enumerate(zip(self.tail.tolist(), self.head.tolist(), strict=True)):
            by_ends.setdefault(f"{self.nodes[u]}>{self.nodes[v]}", []).append(link)
        named = {name: [link] for link, name in enumerate(self.link_names)}
        return by_ends | named

    def find_link(self, link: Hashable) -> int:
        """A link's position, from its name, or from its ends as "from>to" or (from, to)."""
        name = ">".join(map(str, link)) if isinstance(link, tuple) else str(link)
        if name not in self._link_numbers:
            raise unknown("link", name, self._link_numbers)
        first, *parallel = self._link_numbers[name]
        if parallel:
            names = ", ".join(repr(self.link_names[each]) for each in (first, *parallel))
            raise InputError(f"several links run {name}; name one of {names}")
        return first

    def pair_name(self, pair: int) -> str:
        return f"from {self.nodes[self.trips.origin[pair]]!r} to {self.nodes[self.trips.destination[pair]]!r}"

    def graph(self, links: Ints | None = None, reverse: bool = False) -> Graph:
        tail, head = (self.head, self.tail) if reverse else (self.tail, self.head)
        return make_graph(len(self.nodes), tail, head, self.through, links)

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
        free, coefficient, power, reference, toll, _ = self.costs
        return Latency(
            constant=np.where(np.isfinite(free), free, 0.0) + (0.0 if marginal else toll),
            per_reference=1 / reference,
            coefficient=coefficient * (power + 1) if marginal else coefficient,
            power=power,
        )

    def time(self, flows: ArrayLike, integral: bool = False) -> Floats:
        """Each link's travel time at these flows, without tolls; or its integral from zero flow."""
        self._require_times()
        free, coefficient, power, reference, _, _ = self.costs
        flows = np.maximum(np.asarray(flows, np.float64), 0.0)
        terms = coefficient * (flows / reference)[:, None] ** power
        if integral:
            return flows * (np.where(flows > 0, free, 0.0) + (terms / (power + 1)).sum(axis=1))  # type: ignore[no-any-return]
        return free + terms.sum(axis=1)  # type: ignore[no-any-return]

    def total_time(self, flows: Floats) -> float:
        return float(flows @ np.where(flows > 0, self.time(flows), 0.0))

    def link_table(self, **columns: ArrayLike) -> pd.DataFrame:
        """A row for each link, in the order given, with these further columns."""
        names = self.node_column()
        return pd.DataFrame({"link": self.link_names, "from": names[self.tail], "to": names[self.head], **columns})

    def node_column(self) -> NDArray[np.int64 | np.object_]:
        """Node names as a column that Parquet can store: integers if they all are, else text."""
        if all(isinstance(node, int) and abs(node) < 2**63 for node in self.nodes):
            return np.array(self.nodes, np.int64)
        return np.array(distinct(list(map(str, self.nodes))), object)

    def node_table(self) -> pd.DataFrame:
        x, y = (np.nan, np.nan) if self.positions is None else self.positions.T
        return pd.DataFrame({"node": self.node_column(), "through": self.through > 0, "x": x, "y": y})

    def store(self) -> dict[str, pd.DataFrame]:
        costs = self.costs._asdict()
        names = self.node_column()
        trips = self.trips
        terms = {key: list(costs.pop(key)) for key in ("coefficient", "power")}
        pairs = {"origin": names[trips.origin], "destination": names[trips.destination], "demand": trips.demand}
        return {"nodes": self.node_table(), "links": self.link_table(**costs, **terms), "trips": pd.DataFrame(pairs)}

    @classmethod
    def restore(cls, name: str, internal: float, tables: Mapping[str, pd.DataFrame]) -> Self:
        nodes = tables["nodes"]
        links = tables["links"]
        ends = links[["link", "from", "to"]].rename(columns={"link": "name"})
        network = cls(ends, tables["trips"], nodes=nodes["node"], zones=nodes["node"][~nodes["through"]], name=name)
        return network._replace(
            costs=Costs(*(np.array(links[key].tolist(), np.float64) for key in Costs._fields)),
            positions=None if nodes["x"].isna().any() else nodes[["x", "y"]].to_numpy(),
            trips=network.trips._replace(internal=internal),
        )

    def __repr__(self) -> str:
        sizes = f"{len(self.nodes)} nodes, {len(self.tail)} links, {len(self.trips.demand)} pairs"
        return f"<Network {self.name}: {sizes}>"


def _number_nodes(links: Columns, listed: list[Hashable]) -> tuple[list[Any], Ints, Ints]:
    """The nodes, those that were listed first, and the numbers of each link's tail and head."""
    ends = np.column_stack([end.to_numpy(object) for end in links.ends("from", "to")]).ravel()
    known = np.fromiter(listed, object)
    codes, names = pd.factorize(np.concatenate([known, ends]))
    if (codes < 0).any():
        raise InputError(f"link {(np.argmax(codes < 0) - len(known)) // 2 + 1} lacks its 'from' or 'to' node")
    within_limit("nodes", len(names), MAX_NODES)
    tail = codes[len(known) :: 2].astype(np.int64)
    head = codes[len(known) + 1 :: 2].astype(np.int64)
    return names.tolist(), tail, head


def _trip_headings(trips: pd.DataFrame | None) -> list[Any]:
    return [] if trips is None or is_matrix(trips) else list(trips.columns)
