"""A GMNS folder as a network. Times are in minutes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.formats.edges import COLUMN_OPTIONS, INTEGER
from arena.formats.files import is_folder, opening, reading
from arena.formats.gmns import links, units, unused, zones
from arena.formats.gmns.sheet import Sheet, Texts
from arena.formats.table import Table
from arena.networks.columns import FileNotes
from arena.networks.headings import Heading, choose_columns, is_named, plain_name, read_ignore, read_names
from arena.networks.lines import from_tail_to_head, read_lines
from arena.networks.network import Network
from arena.networks.roads import ROAD_OPTIONS, Roads
from arena.networks.trips import trip_table

GMNS_OPTIONS = (*ROAD_OPTIONS, *COLUMN_OPTIONS, "uses", "toll_weight", "decimal")
OSM2GMNS = {"long_length": "m", "speed": "kph", "crs": "4326"}  # what that program writes, without a config.csv


def is_gmns(path: Path, table: Table, options: Mapping[str, Any]) -> bool:
    """Whether a table of links is a folder's link.csv, or has GMNS's own headings."""
    headings = choose_columns(table.rows[0].tolist(), links.STANDARD, options.get("columns", {}), ())
    names = {plain_name(heading.text) for heading in headings.values()}
    has_own_heading = bool(names & {"free_speed", "lanes", "directed", "allowed_uses"})
    return set(links.ENDS) <= names and (has_own_heading or "node" in _tables(path))


def _tables(path: Path) -> dict[str, Path]:
    """The CSV files in a folder or beside its link.csv, by their names without the ending."""
    if not is_folder(path) and path.name.lower() != "link.csv":
        return {}
    with opening():
        files = sorted((path if is_folder(path) else path.parent).iterdir())
    return {file.stem.lower(): file for file in files if file.suffix.lower() == ".csv"}


class Folder:
    """`path` is the folder, or its table of links, which is then given as well. That table may also stand alone."""

    def __init__(self, path: Path, options: Mapping[str, Any], table: Table | None) -> None:
        self.path = path
        self.name = path.name or path.resolve().name  # as options are written after it
        self.options = options
        self.files = _tables(path)
        if table is None and "link" not in self.files:
            raise InputError("a GMNS folder needs a link.csv, and this folder has none")
        file = None if table else Path(self.files["link"].name)
        table = table or self._table("link")
        skippable = [name for name in (*unused.UNUSED, "config", "demand") if name in self.files]
        choices = [*table.rows[0], *skippable, *(f"{name}.csv" for name in skippable)]
        demand_headings = self._demand_headings()
        self.ignore = read_ignore(options.get("ignore", ()), [*choices, *(each.text for each in demand_headings)])
        self.ignored_in_demand = [heading.text for heading in demand_headings if is_named(heading, self.ignore)]
        for name in self.ignore:
            if (stem := plain_name(name).removesuffix(".csv")) in skippable:
                self.files.pop(stem, None)
        headings = choose_columns(table.rows[0].tolist(), links.STANDARD, options.get("columns", {}), self.ignore)
        headings, stated_units = links.in_own_terms(headings)
        self.links = Sheet(table, file, headings)
        self.links.require(*links.ENDS)
        if not len(self.links):
            raise InputError("the table of links has a header and no rows")
        self.nodes = self._sheet("node")
        self.config = self._config() | stated_units
        self.demand = self._demand_file()

    def _demand_file(self) -> Path | None:
        """The folder's own trips, unless others are given."""
        return None if self.options.keys() & {"trips", "source", "target"} else self.files.get("demand")

    def _demand_headings(self) -> list[Heading]:
        """Read only where `ignore` may name one."""
        names = {plain_name(name).removesuffix(".csv") for name in read_names("ignore", self.options.get("ignore", ()))}
        if not names or "demand" in names or (file := self._demand_file()) is None:
            return []
        with reading(Path(file.name)):
            return [Heading(text) for text in Table(file, {}, totals=True).rows[0]]

    def _ignoring(self, *names: str) -> str:
        """The option that leaves these out as well."""
        return f"{self.name}:ignore=[{','.join(Heading(name).as_option() for name in (*self.ignore, *names))}]"

    def _table(self, name: str) -> Table:
        with reading(Path(self.files[name].name)):
            return Table(self.files[name], {key: self.options[key] for key in self.options.keys() & {"decimal"}})

    def _sheet(self, name: str) -> Sheet | None:
        if name not in self.files:
            return None
        with reading(Path(self.files[name].name)), opening():
            if name in unused.UNUSED and not self.files[name].stat().st_size:
                return None
        return Sheet(self._table(name), Path(self.files[name].name))

    def _config(self) -> dict[str, str]:
        if (sheet := self._sheet("config")) is None:
            return OSM2GMNS if "osm_way_id" in self.links else {}
        if len(sheet) != 1:
            raise InputError("config.csv must have one row, under its header")
        return {name: sheet.ids(name)[0] for name in ("long_length", "short_length", "speed", "crs", "currency")}

    def network(self, trips: Any) -> tuple[Network, Any]:
        """The network, and the trips to give it. Those in a table are between zones, and become ones between nodes."""
        node_ids, places = self._read_nodes()
        table, shapes = self._read_links(node_ids, places)
        centroids = node_ids[zones.is_centroid(self.nodes)].tolist() if self.nodes else []
        added: dict[str, list[str]] = {}
        if self.nodes and isinstance(trips, pd.DataFrame):
            trips, added = zones.between_nodes(trip_table(trips), self.nodes, self.name)
        positions = dict(zip(node_ids, places.tolist(), strict=True))
        if added:
            table = self._with_connectors(table, added, centroids)
            shapes += [None] * (len(table) - len(shapes))
            positions |= {zone: places[node_ids.get_indexer(own)].mean(axis=0) for zone, own in added.items()}
        are_numbers = all(map(INTEGER.fullmatch, node_ids))
        names = {node: int(node) if are_numbers and node not in added else node for node in positions}
        for end in "from", "to":
            table[end] = table[end].map(pd.Series(names, dtype=object))
        is_whole = not is_folder(self.path) and self.files
        network = Network(
            table,
            nodes=names.values(),
            zones=[*centroids, *added],
            positions=positions,
            shapes=shapes if any(shape is not None for shape in shapes) else None,
            crs=units.read_crs(self.config),
            name=self.path.resolve().parent.name if is_whole else self.name,
        )
        return network, trips

    def _read_nodes(self) -> tuple[pd.Index, Floats]:
        if self.nodes is None:
            ends = np.column_stack([self.links.ids(end, required=True) for end in links.ENDS])
            node_ids = pd.Index(pd.unique(ends.ravel()), dtype=object)
            return node_ids, np.full((len(node_ids), 2), np.nan)
        coordinates = self.nodes.numbers("x_coord", "y_coord", signed=True)
        return self.nodes.keys("node_id"), np.column_stack(list(coordinates.values()))

    def _read_links(self, node_ids: pd.Index, places: Floats) -> tuple[pd.DataFrame, list[Floats | None]]:
        """The links that cars may use, in the file's order, and then the other direction of each two-way link."""
        sheet = self.links
        uses = self._keep_links_for_cars()
        ids = sheet.keys("link_id").to_numpy() if any(sheet.text("link_id")) else np.full(len(sheet), "", object)
        tail, head = (node_ids.get_indexer(sheet.ids(end, required=True)) for end in links.ENDS)
        for end, found in zip(links.ENDS, (tail, head), strict=True):
            sheet.refuse(found < 0, end, "is not in node.csv")
        numbers = links.read_numbers(sheet, self._ignoring)
        roads = links.read_roads(sheet, numbers).supplied(self.options, links.kind_column(sheet), self.name)
        tolls, unweighed = links.read_tolls(numbers, self.options)
        own = {"name": ids, "from": node_ids[tail], "to": node_ids[head], "capacity": roads.capacity, "toll": tolls}
        own["free_flow_time"] = self._minutes(roads, places[tail], places[head])
        table = pd.DataFrame(links.other_columns(sheet, numbers) | own)
        lines = self._lines()
        shapes = from_tail_to_head(read_lines(lines.tolist()), places[tail], places[head], links.drawn_backward(sheet))

        two_way = links.is_two_way(sheet, self._ignoring)
        back = table[two_way].rename(columns={"from": "to", "to": "from"})
        back["name"] = [name and f"{name} back" for name in ids[two_way]]
        table = pd.concat([table, back], ignore_index=True) if len(back) else table
        shapes += [None if (shape := shapes[link]) is None else shape[::-1] for link in np.flatnonzero(two_way)]
        rows = np.r_[np.arange(len(sheet)), np.flatnonzero(two_way)]
        self._refuse_unused_tables(table[["from", "to"]].assign(id=ids[rows], lanes=roads.lanes[rows]), uses)
        time_fault = "" if unweighed is None else self._toll_fault(unweighed)
        FileNotes(self.name, self.ignore, time_fault, is_road_map=True).attach(table)
        return table, shapes

    def _keep_links_for_cars(self) -> set[str]:
        """Returns the uses that count as cars. A link with 0 lanes has none for motor vehicles."""
        groups = self._sheet("use_group")
        uses = links.car_uses(self.options, groups)
        known = (
            None
            if "uses" in self.options
            else {plain_name(name) for name in (groups.text("use_group") if groups else ())}
        )
        has_lanes = self.links.words("lanes") != "0"
        has_capacity = np.any([~np.isin(self.links.words(name), ("", "0")) for name in links.CAPACITIES], axis=0)
        self.links.keep(has_lanes | has_capacity)
        self.links.keep(links.lets_in(self.links, uses, known))
        if not len(self.links):
            raise InputError("there is no link that cars may use")
        return uses

    def _minutes(self, roads: Roads, tails: Floats, heads: Floats) -> Floats:
        if not np.isnan(roads.time).any():
            if idle := [option for option in ("length_unit", "speed_unit") if option in self.options]:
                raise InputError(f"every link has a time of its own, so {idle[0]} has no effect; leave it out")
            return roads.time
        length_unit = units.length_unit(roads.length, tails, heads, self.config, self.options, self.name)
        return roads.minutes(length_unit, units.speed_unit(length_unit, self.config, self.options, self.name))

    def _lines(self) -> Texts:
        """Each link's well-known text, from its own row or else from geometry.csv."""
        lines = self.links.text("geometry")
        if "geometry_id" in self.links and (shared := self._sheet("geometry")):
            rows = shared.keys("geometry_id").get_indexer(self.links.ids("geometry_id"))
            return np.where((lines == "") & (rows >= 0), shared.text("geometry")[rows], lines)
        return lines

    def _toll_fault(self, link: int) -> str:
        currency = f" in {self.config['currency']}" if self.config.get("currency") else ""
        return (
            f"line {self.links.table.lines[link + 1]} of the links has a toll{currency}, and nothing says what time "
            f"it is worth; write {self.name}:toll_weight=W for W minutes a unit, or toll_weight=0 to leave tolls out"
        )

    def _refuse_unused_tables(self, ends: pd.DataFrame, uses: set[str]) -> None:
        if doubts := unused.doubts(self._sheet, ends, uses):
            faults = ", and ".join(f"{name}.csv {what}" for name, what in doubts.items())
            raise InputError(f"{faults}, which is not modelled. To leave that out, write {self._ignoring(*doubts)}")

    def _with_connectors(
        self, table: pd.DataFrame, added: Mapping[str, list[str]], centroids: list[str]
    ) -> pd.DataFrame:
        """Free links between each added centroid and its zone's nodes."""
        barred = set(centroids)
        for zone, own in added.items():
            if own[0] in barred:
                raise InputError(f"{zone} has the centroids {own[0]} and {own[1]}; give each zone one")
        pairs = [pair for zone, own in added.items() for node in own for pair in ((zone, node), (node, zone))]
        connectors = pd.DataFrame(pairs, columns=["from", "to"]).assign(name="", free_flow_time=0.0, capacity=np.inf)
        joined = pd.concat([table, connectors], ignore_index=True)
        joined.attrs = table.attrs
        return joined
