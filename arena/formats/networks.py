"""A network and its trips, from a file or a folder by the reader of its format, or from objects in memory."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from arena.core.errors import InputError
from arena.formats import tntp
from arena.formats.dimacs import read_dimacs
from arena.formats.edges import COLUMN_OPTIONS, read_edges, read_trip_table
from arena.formats.files import is_folder, only_options, read_text, reader_for, reading, split_options
from arena.formats.gmns.folder import GMNS_OPTIONS, Folder, is_gmns
from arena.formats.graphs import graph_network, read_graphml
from arena.formats.table import TABLE_OPTIONS, TABLE_SUFFIXES, Table
from arena.games.routes.base import as_network
from arena.networks import links as link_columns
from arena.networks import trips as trip_columns
from arena.networks.columns import FileNotes
from arena.networks.headings import choose_columns, read_ignore
from arena.networks.network import Network
from arena.networks.roads import ROAD_OPTIONS
from arena.networks.streets import PASS_THE_GRAPH, are_street_edges

Options = dict[str, Any]

ONE_TRIP_OPTIONS = ("source", "target", "demand")
TRIP_OPTIONS = ("trips", *ONE_TRIP_OPTIONS)
DEMAND_OPTIONS = (*TRIP_OPTIONS, "trip_columns")  # every format takes these
READER_OPTIONS = (*ROAD_OPTIONS, "uses", *COLUMN_OPTIONS, "trip_columns")
DIMACS_SUFFIXES = (".max", ".dimacs", ".dat")


def read_network(path: Path, options: Options) -> Network:
    read = _gmns_folder if is_folder(path) else reader_for("network", path, READERS)
    return read(path, options)


def build_network(network: Any, options: Options) -> Network:
    """From a catalogue name, a network, a graph or a table of links."""
    if isinstance(network, pd.DataFrame):
        _refuse_street_edges([*network.index.names, *network], options)
    if hasattr(network, "is_directed"):
        only_options(options, *DEMAND_OPTIONS, *COLUMN_OPTIONS, *ROAD_OPTIONS)
        network = graph_network(network, options)
    elif isinstance(network, pd.DataFrame | list | tuple) and options.keys() & {*COLUMN_OPTIONS}:
        only_options(options, *DEMAND_OPTIONS, *COLUMN_OPTIONS)
        network = _chosen(link_columns.link_table(network), link_columns.STANDARD, options)
    else:
        only_options(options, *DEMAND_OPTIONS)
    return _with_trips(as_network(network), _load_trips(options), None, options)


def _refuse_street_edges(labels: Iterable[Any], options: Options) -> None:
    if options.keys() & {*ROAD_OPTIONS} and are_street_edges(labels):
        raise InputError(PASS_THE_GRAPH)


def _tntp_file(path: Path, options: Options) -> Network:
    with reading(path):
        only_options(options, *DEMAND_OPTIONS, "toll_weight", "distance_weight")
        links, zones = tntp.read_links(read_text(path), options.get("toll_weight"), options.get("distance_weight"))
        nodes = tntp.node_file(path)
        positions = tntp.read_positions(read_text(nodes)) if nodes else None
        network = Network(links, [], zones=zones, positions=positions, name=path.name)
    return _with_trips(network, _load_trips(options), path, options)


def _table_file(path: Path, options: Options) -> Network:
    with reading(path):
        table = Table(path, {key: options[key] for key in TABLE_OPTIONS if key in options})
        is_gmns_table = is_gmns(path, table, options)
    if is_gmns_table:
        return _gmns_folder(path, options, table)
    with reading(path):
        _refuse_street_edges(table.rows[0], options)
        only_options(options, *DEMAND_OPTIONS, *TABLE_OPTIONS, *COLUMN_OPTIONS, "exact_names")
        network = Network(read_edges(table, path.name, options), name=path.name)
    return _with_trips(network, _load_trips(options), path, options)


def _gmns_folder(path: Path, options: Options, links: Table | None = None) -> Network:
    with reading(path):
        only_options(options, *DEMAND_OPTIONS, *GMNS_OPTIONS)
        folder = Folder(path, options, links)
    if folder.demand:
        if "demand" in options:
            raise InputError(f"{path}: demand is for one trip; network.scaled(factor) multiplies those in demand.csv")
        options = options | {"trips": folder.demand}
        trips = _folder_trips(folder, folder.demand, options)
    else:
        trips = _load_trips(options)
    with reading(path):
        network, trips = folder.network(trips)
    return _with_trips(network, trips, path, options)


def _folder_trips(folder: Folder, path: Path, options: Options) -> pd.DataFrame:
    """The options for demand.csv follow the folder's name, so that is where a refusal says to write them."""
    given = {
        "decimal": options.get("decimal"),
        "columns": options.get("trip_columns"),
        "ignore": folder.ignored_in_demand,
    }
    notes = FileNotes(folder.name, folder.ignore, mapping_option="trip_columns")
    with reading(path):
        table = read_trip_table(path, {key: value for key, value in given.items() if value}, notes)
        return trip_columns.trip_table(table)


def _graphml_file(path: Path, options: Options) -> Network:
    with reading(path):
        only_options(options, *DEMAND_OPTIONS, *COLUMN_OPTIONS, *ROAD_OPTIONS)
        network = graph_network(read_graphml(read_text(path)), options, path.name)
    return _with_trips(network, _load_trips(options), path, options)


def _dimacs_file(path: Path, options: Options) -> Network:
    with reading(path):
        only_options(options, *DEMAND_OPTIONS)
        network = read_dimacs(read_text(path), path.name)
    return _with_trips(network, _load_trips(options), path, options)


READERS: dict[str, Callable[[Path, Options], Network]] = {
    ".tntp": _tntp_file,
    **dict.fromkeys(TABLE_SUFFIXES, _table_file),
    ".graphml": _graphml_file,
    **dict.fromkeys(DIMACS_SUFFIXES, _dimacs_file),
}


def _with_trips(network: Network, trips: Any, path: Path | None, options: Options) -> Network:
    """A fault is put down to the file of trips if there is one, and otherwise to the network's."""
    if isinstance(options.get("trips"), str | os.PathLike):
        path = split_options(options["trips"])[0]
    with reading(path):
        return as_network(network, trips, **{key: options[key] for key in ONE_TRIP_OPTIONS if key in options})


def _load_trips(options: Options) -> Any:
    trips = options.get("trips")
    renaming = {"columns": options["trip_columns"]} if "trip_columns" in options else {}
    if not isinstance(trips, str | os.PathLike):
        if not renaming:
            return trips
        are_records = isinstance(trips, list | tuple) and all(isinstance(trip, Mapping) for trip in trips)
        if are_records or isinstance(trips, pd.DataFrame):
            return _chosen(pd.DataFrame(trips), trip_columns.STANDARD, renaming)
        raise InputError("trip_columns is for a table of trips with headings, and none was given")
    path, written = split_options(trips)
    with reading(path):
        if path.suffix.lower() in TABLE_SUFFIXES:
            return trip_columns.trip_table(read_trip_table(path, written | renaming, FileNotes(path.name)))
        only_options(written | renaming)
        return tntp.read_trips(read_text(path))


def _chosen(table: pd.DataFrame, standard: Mapping[str, str], options: Options) -> pd.DataFrame:
    """The table without the columns to `ignore`, and with the names that `columns` gives."""
    ignore = read_ignore(options.get("ignore", ()), table.columns)
    headings = choose_columns(list(table.columns), standard, options.get("columns", {}), ignore)
    chosen = table.iloc[:, list(headings)].set_axis([heading.text for heading in headings.values()], axis=1)
    FileNotes(ignore=ignore).attach(chosen)
    return chosen
