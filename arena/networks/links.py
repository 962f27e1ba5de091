"""The attributes that describe a link, under any of their usual names, and which other columns could matter."""

import contextlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import pandas as pd

from arena.core.errors import InputError
from arena.networks.columns import FALSE, TRUE, Column, Columns, Doubt, FileNotes
from arena.networks.headings import Heading, is_named, plain_name, with_aliases
from arena.networks.streets import PASS_THE_GRAPH, are_street_edges, is_street_map, street_table

ATTRIBUTES = {
    "from": ("source", "tail", "init_node", "from_node", "origin", "u"),
    "to": ("target", "head", "term_node", "to_node", "destination", "v"),
    "name": ("label",),
    "cost": ("constant", "intercept"),
    "time": ("travel_time",),
    "weight": (),
    "length": (),
    "slope": (),
    "polynomial": (),
    "free_flow_time": ("fft", "fftt", "ff_time", "free_time", "t0", "vdf_fftt", "vdf_fftt1"),
    "capacity": ("cap", "vdf_cap", "vdf_cap1"),
    "b": ("alpha", "bpr_alpha", "vdf_alpha", "vdf_alpha1"),
    "power": ("beta", "bpr_beta", "vdf_beta", "vdf_beta1"),
    "toll": (),
}
STANDARD = with_aliases(ATTRIBUTES)
NODE_ATTRIBUTES = ("demand", "supply", "capacity", "cost", "time", "delay", "toll", "closed")

# Words in the heading of a column that is not an attribute.
USERS = "modes?|uses|access|period|scenario|(vehicle|user)_(class|type)"
ONE_WAY = "(is)?one_?way|directed|direction|dir"
TWO_WAY = "two_?way|both_?ways|bi_?directional|undirected"
OPEN = "status|open|active|enabled|available"
CLOSED = "closed|closure|blocked|disabled|inactive"
LANES = "(n|num)?lanes|^lane$"
LIMITS = "cap|capacity|lower|upper|(min|max)_?flow"
FACTORS = "phf|plf|pce|pcu|factor|multiplier"
PRICES = "vdf|time|duration|delay|penalty|costs?|tolls?|tolled|fare|fee|price|charge"
SPEEDS = "(max|free)?speed|velocity|mph|kph|kmh"
DISTANCES = "length|leng?|distance|dist|km|miles|met(er|re)s"


class NetworkXGraph(Protocol):
    """A graph is known by this method, so that NetworkX need not be imported."""

    def is_directed(self) -> bool: ...


LinksLike: TypeAlias = NetworkXGraph | pd.DataFrame | Sequence[Mapping[str, object]]


class ReadGraph:
    """A graph whose edges a reader has already made into a table of links."""

    def __init__(self, graph: Any, table: pd.DataFrame) -> None:
        self.table = table
        self.nodes = graph.nodes
        self.graph = graph.graph
        self.is_directed = graph.is_directed

    def __iter__(self) -> Iterator[Hashable]:
        yield from self.nodes


def link_table(links: Any, ignore: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each link of a NetworkX graph, a DataFrame or a list of dicts."""
    if isinstance(links, ReadGraph):
        return links.table
    if hasattr(links, "is_directed"):
        table = graph_table(links)
        if not is_street_map(links, table):
            return table
        ignored = [label for label in table if is_named(Heading(str(label)), ignore)]
        streets = street_table(links, table.drop(columns=ignored), file=FileNotes(ignore=ignore))
        # The ignored tags come back blank, since `Network` ignores only columns that are there.
        return streets.reindex(columns=streets.columns.union(ignored, sort=False))
    if isinstance(links, pd.DataFrame):
        if are_street_edges(links.index.names) and {"from", "to"}.isdisjoint(map(STANDARD.get, links)):
            raise InputError(PASS_THE_GRAPH)
        return links
    if not isinstance(links, list | tuple) or not all(isinstance(link, Mapping) for link in links):
        raise InputError(f"links must be a NetworkX graph, a DataFrame or a list of dicts, not {links!r:.80}")
    return pd.DataFrame(list(links), dtype=object)


def graph_table(graph: Any) -> pd.DataFrame:
    """A row for each edge, with its attributes as they stand. An undirected edge has a row each way."""
    edges = graph.to_directed(as_view=True).edges(data=True)
    table = pd.DataFrame([{**data, "from": u, "to": v} for u, v, data in edges], dtype=object)
    # The graph settles each link's ends, so attributes that repeat them are not read.
    aliases = [label for label in table if label in (*ATTRIBUTES["from"], *ATTRIBUTES["to"])]
    return table.drop(columns=[label for label in aliases if table[label].dropna().isin(list(graph)).all()])


def graph_positions(graph: Any) -> dict[Hashable, Any]:
    """Each node's `pos`, or else its `x` and `y`."""
    if places := {node: place for node, place in graph.nodes(data="pos") if place is not None}:
        return places
    for node, attributes in graph.nodes(data=True):
        with contextlib.suppress(KeyError, TypeError, ValueError):
            places[node] = (float(attributes["x"]), float(attributes["y"]))
    return places


def graph_crs(graph: Any) -> str | None:
    return str(graph.graph.get("crs") or "") or None


def node_columns(graph: Any) -> list[Column]:
    """A graph's node attributes that could change the answer, each under a heading such as `node demand`."""
    keys = {key for _, data in graph.nodes(data=True) for key in data}
    return [
        Column(Heading(f"node {key}"), pd.Series([value for _, value in graph.nodes(data=key)], dtype=object))
        for key in sorted(keys, key=str)
        if plain_name(key) in NODE_ATTRIBUTES
    ]


def link_names(links: Columns) -> list[Any]:
    """Each link's own name, or an empty one."""
    names = pd.Series([None] * links.size, dtype=object)
    for column in links.named("name"):
        names = names.where(names.notna(), column.values.astype(object))
    return names.where(names.notna(), "").tolist() if links.named("name") else [""] * links.size


def link_doubts(links: Columns, directed: bool) -> list[Doubt]:
    """The columns that are not attributes and could change the answer."""
    doubts = [doubt for column in links.others if (doubt := _doubt(links, column, directed))]
    if doubts and are_street_edges(column.heading.name for column in (*links.named("from", "to"), *links.others)):
        first = min(range(len(doubts)), key=lambda at: doubts[at].only_times)  # of those that are refused
        doubts[first] = doubts[first]._replace(reason=f"{doubts[first].reason} ({PASS_THE_GRAPH})")
    return doubts


def refuse_results(links: Columns) -> None:
    """Leaving out a result's flows would turn its congested times into those of empty links."""
    has_flows = any(column.heading.name == "flow" and not column.is_zero() for column in links.others)
    if has_flows and links.named("time") and not links.named("free_flow_time"):
        time = links.named("time")[0]
        raise InputError(
            f"column 'flow' shows that these links are a result, whose {time} is the time under that flow; build from "
            "the network's own link_table() or to_geodataframe(). "
            f"If {time} is the time on an empty link, rename it 'free_flow_time'"
        )


def _doubt(links: Columns, column: Column, directed: bool) -> Doubt | None:
    def unless(harmless: bool, reason: str, only_times: bool = False) -> Doubt | None:
        return None if harmless else Doubt(column, reason, only_times)

    heading = column.heading
    if heading.mentions(USERS):
        return unless(not column.varies(), "differs between links, yet all would be open to all; keep those that apply")
    if heading.is_remark():
        return None
    if heading.mentions(f"{ONE_WAY}|{TWO_WAY}"):
        as_built = TRUE if heading.mentions(ONE_WAY) == directed else FALSE
        built = "each link runs only from 'from' to 'to'" if directed else "an undirected graph's edges run both ways"
        return unless(column.holds_only(as_built), f"gives directions, but {built}; list each direction as a link")
    if heading.mentions(f"{OPEN}|{CLOSED}"):
        as_open = TRUE | {"open", "active"} if heading.mentions(OPEN) else FALSE
        return unless(column.holds_only(as_open), "may close links, yet all would be open; remove the closed ones")
    if heading.mentions(LANES):
        return unless(column.holds_only(TRUE), "is not used; give each link the capacity of all its lanes together")
    if heading.mentions(FACTORS):
        return unless(column.holds_only(TRUE), "is not applied; multiply it into the column that it scales")
    if heading.mentions(LIMITS):
        return unless(column.is_zero(), "may limit flow, but only 'capacity' does; if it is that, rename it")
    if heading.mentions(PRICES):
        reason = "may be a time or a price; if it counts, add it to the time or to 'toll', in the unit of the times"
        return unless(column.is_zero(), reason, only_times=True)
    if heading.mentions(SPEEDS):
        has_lengths = bool(links.named("length", "weight")) or any(o.heading.mentions(DISTANCES) for o in links.others)
        harmless = column.is_zero() or not has_lengths or _all_have(links, "free_flow_time", "time")
        return unless(harmless, "is not used; give each link a 'time', its length over its speed", only_times=True)
    if heading.mentions(DISTANCES):
        harmless = column.is_zero() or _all_have(links, "free_flow_time", "time", "cost", "slope", "polynomial")
        return unless(harmless, "is not used, and some links have no time; give each a 'time'", only_times=True)
    unknown = links.doubt_unknown(column)
    # In a table without capacities, an unknown column may be just that.
    return Doubt(column, unknown, only_times=bool(links.named("capacity"))) if unknown else None


def _all_have(links: Columns, *names: str) -> bool:
    given = [column.values.notna() for column in links.named(*names)]
    return bool(given and pd.concat(given, axis=1).any(axis=1).all())
