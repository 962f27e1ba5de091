"""NetworkX graphs, in memory or in GraphML files, with their places on the map."""

import re
import warnings
from collections.abc import Hashable, Mapping
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.formats.edges import INTEGER
from arena.networks.columns import FileNotes
from arena.networks.headings import choose_columns, is_named, read_ignore
from arena.networks.lines import from_tail_to_head, read_lines
from arena.networks.links import STANDARD, ReadGraph, graph_positions, graph_table, node_columns
from arena.networks.network import Network
from arena.networks.roads import ROAD_OPTIONS
from arena.networks.streets import is_street_map, street_table

STREET_NAMES = {name: name for name in ("highway", "maxspeed", "speed_kph", "speed_mph", "lanes", "oneway")}


def read_graphml(text: str) -> Any:
    """The graph, with defaults filled in, and with numbers as its nodes if all their ids are."""
    import networkx as nx

    if len(re.findall(r"<graph[\s>]", text)) > 1:
        raise InputError("it holds several graphs; save the one to use in a file of its own")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about ports, and keys without a type
            graph = nx.parse_graphml(text.lstrip(), force_multigraph=True)
    except (ParseError, nx.NetworkXError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"it is not GraphML that NetworkX can read: {error}") from None
    if "None" in graph and 'id="None"' not in text:
        raise InputError("a node has no id, or an edge has no source or no target")
    for key, default in graph.graph.get("edge_default", {}).items():
        for *_, attributes in graph.edges(data=True):
            attributes.setdefault(key, default)
    return nx.relabel_nodes(graph, int) if all(map(INTEGER.fullmatch, graph)) else graph


def graph_network(graph: Any, options: Mapping[str, Any], file: str = "") -> Network:
    """The graph as a network without trips of its own. `file` is the name of the file that it came from, if any."""
    edges = graph_table(graph)
    if not len(edges):
        raise InputError("the network has no links")
    on_nodes = [column.heading for column in node_columns(graph)]
    ignore = read_ignore(options.get("ignore", ()), [*edges, *(heading.text for heading in on_nodes)])
    headings = choose_columns(list(edges), STANDARD | STREET_NAMES, options.get("columns", {}), ignore)
    was_street_map = is_street_map(graph, edges)
    edges = edges.iloc[:, list(headings)].set_axis([heading.text for heading in headings.values()], axis=1)
    if not edges.columns.is_unique or not {"from", "to"} <= set(edges):
        raise InputError("a graph's edges have ends of their own, and each attribute needs a name of its own")
    notes = FileNotes(file, ignore)
    notes.attach(edges)
    if was_street_map or is_street_map(graph, edges) or "length_unit" in options:
        edges = street_table(graph, edges, options, notes)
    elif given := [option for option in ROAD_OPTIONS if option in options]:
        raise InputError(
            f"{given[0]} is for street maps, and this graph is not OSMnx's; if it is one, give length_unit"
        )
    places = graph_positions(graph)
    return Network(
        ReadGraph(graph, edges),
        shapes=_shapes(edges, places),
        name=file or "network",
        ignore=[heading.text for heading in on_nodes if is_named(heading, ignore)],
    )


def _shapes(edges: pd.DataFrame, places: Mapping[Hashable, Any]) -> list[Floats | None] | None:
    if "geometry" not in edges:
        return None
    try:
        tails, heads = (np.array([places[node][:2] for node in edges[end]], float) for end in ("from", "to"))
    except (KeyError, TypeError, ValueError):
        return None
    shapes = from_tail_to_head(read_lines(edges["geometry"]), tails, heads)
    return shapes if any(shape is not None for shape in shapes) else None
