"""Games and networks from whatever names them: a file, a catalogue entry, or the object itself."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np

from arena.core.checks import flag
from arena.core.errors import InputError, unknown
from arena.core.text import parse
from arena.engine.game import CATALOGUE, Game
from arena.formats import tntp
from arena.formats.dimacs import read_dimacs
from arena.formats.edges import is_edge_list, read_edges, read_trip_list
from arena.formats.files import Source, only_options, opening, read_text, reading, split_options
from arena.formats.grids import EXPERT_OPTIONS, load_days, read_experts, read_grid
from arena.formats.nfg import read_nfg
from arena.formats.table import TABLE_SUFFIXES, Table
from arena.games.catalogue import from_catalogue
from arena.games.flow import FlowGame
from arena.games.matrix import MatrixGame
from arena.games.routes import RouteChoice
from arena.games.routes.base import as_network
from arena.networks.generated import NETWORKS
from arena.networks.network import Network

GameLike = Game | Network | Source
NETWORK_OPTIONS = ("trips", "source", "target", "demand", "toll_weight", "distance_weight")
ROUTE_OPTIONS = ("drivers", "traffic", "routes", "ceiling")


def load_game(game: GameLike, **options: Any) -> Game:
    """A game from a catalogue name such as "blotto:soldiers=10,fields=4", or from a file.

    A .csv or .npy file is a matrix of payoffs, or of losses with `loss=True`, and an .nfg file any strategic form.
    A .tntp file is route choice, and
    takes the options of `load_network` and `RouteChoice`; so is a .csv edge list. A .max file is the flow game. A .csv
    file with an `outcome` is expert advice, and takes the options of `load_experts`. Options may also follow a file's
    name.
    """
    options = {key: value for key, value in options.items() if value is not None and (key != "loss" or value)}
    if isinstance(game, Game):
        only_options(options)
        return game
    if isinstance(game, Network) or hasattr(game, "is_directed"):
        only_options(options, *ROUTE_OPTIONS, *NETWORK_OPTIONS[:4])
        return RouteChoice(game, **_with_days(options))
    if not isinstance(game, str | os.PathLike):
        raise InputError(
            f"{game!r:.60} is not a game; for a matrix, use MatrixGame(payoff=...) or MatrixGame(loss=...)"
        )
    path, written = split_options(game)
    if isinstance(game, str) and CATALOGUE.knows(name := parse(game.partition(":")[0])[0]):
        return from_catalogue(name, _with_days(parse(game)[1] | options))
    given, suffix = options, path.suffix.lower()
    options = written | given
    if suffix in TABLE_SUFFIXES and options.keys() & EXPERT_OPTIONS:
        return read_experts(game, given)
    if suffix == ".max":
        only_options(options, "source", "target")
        return FlowGame(load_network(path, **options))
    table = None
    if suffix in TABLE_SUFFIXES and not options.keys() & {*NETWORK_OPTIONS, *ROUTE_OPTIONS, "exact_names", "ignore"}:
        with reading(path):
            table = Table(path, {key: value for key, value in options.items() if key != "loss"})
    if table and "outcome" in map(str.lower, table.rows[0]):
        return read_experts(game, given)
    if suffix == ".tntp" or (suffix in TABLE_SUFFIXES and (table is None or is_edge_list(table))):
        rules = _with_days({key: options.pop(key) for key in ROUTE_OPTIONS if key in options})
        network = _load_network(path, options)
        with reading(path):
            return RouteChoice(network, **rules)
    if not suffix and not path.exists():
        raise InputError(f"{unknown('game', str(game).partition(':')[0], CATALOGUE)} Or give a file's path.")
    with reading(path):
        return _load_matrix(path, table, options)


def _with_days(options: dict[str, Any]) -> dict[str, Any]:
    traffic = options.get("traffic")
    is_file = isinstance(traffic, str | os.PathLike) and split_options(traffic)[0].suffix
    return options | {"traffic": load_days(options["traffic"])} if is_file else options


def _load_matrix(path: Path, table: Table | None, options: dict[str, Any]) -> Game:
    holds = "loss" if flag("loss", options.pop("loss", False)) else "payoff"
    suffix = path.suffix.lower()
    if table:
        return MatrixGame(**{holds: read_grid(table)}, name=path.name)
    only_options(options, "loss")
    if suffix == ".nfg":
        if holds == "loss":
            raise InputError("an .nfg file always holds payoffs; leave out the loss option")
        return read_nfg(read_text(path), path.name)
    if suffix != ".npy":
        raise InputError("a game file must end in .csv, .tsv, .txt, .npy, .nfg, .tntp or .max")
    with opening():
        try:
            array = np.lib.format.open_memmap(path, mode="r")
        except (ValueError, EOFError, OverflowError) as error:
            raise InputError(f"it is not a whole .npy array of numbers: {error}") from None
    return MatrixGame(**{holds: array}, name=path.name)  # type: ignore[arg-type]


def load_network(
    network: Any,
    trips: Any = None,
    *,
    source: Hashable = None,
    target: Hashable = None,
    demand: float | None = None,
    toll_weight: float | None = None,
    distance_weight: float | None = None,
) -> Network:
    """A network from a TNTP, edge-list or DIMACS file, a catalogue name, or a NetworkX graph.

    `trips` is a TNTP or CSV file, or anything that `Network` takes. A TNTP link costs its time, plus its toll and its
    length times the two weights.
    """
    given = zip(NETWORK_OPTIONS, (trips, source, target, demand, toll_weight, distance_weight), strict=True)
    options = {key: value for key, value in given if value is not None}
    named = isinstance(network, str) and parse(network.partition(":")[0])[0] in NETWORKS
    if isinstance(network, str | os.PathLike) and not named:
        path, written = split_options(network)
        if not path.suffix and not path.exists():
            raise InputError(f"{unknown('network', str(network).partition(':')[0], NETWORKS)} Or give a file's path.")
        return _load_network(path, written | options)
    only_options(options, *NETWORK_OPTIONS[:4])
    return as_network(network, _load_trips(trips), source, target, demand)


def _load_network(path: Path, options: dict[str, Any]) -> Network:
    trips = options.pop("trips", None)
    trip = {key: options.pop(key) for key in ("source", "target", "demand") if key in options}
    suffix = path.suffix.lower()
    with reading(path):
        if suffix == ".tntp":
            only_options(options, *NETWORK_OPTIONS)
            links, zones = tntp.read_links(read_text(path), options.get("toll_weight"), options.get("distance_weight"))
            beside = path.with_name(path.name.replace("_net.", "_node."))
            positions = tntp.read_positions(read_text(beside)) if beside != path and beside.is_file() else None
            network = Network(links, [], zones=zones, positions=positions, name=path.name)
        elif suffix in TABLE_SUFFIXES:
            network = Network(read_edges(path, options), name=path.name)
        elif suffix == ".max":
            only_options(options, *NETWORK_OPTIONS[:4])
            network = read_dimacs(read_text(path), path.name)
        else:
            raise InputError("a network file must end in .tntp, .csv, .tsv, .txt or .max")
    table = _load_trips(trips)
    with reading(split_options(trips)[0] if isinstance(trips, str | os.PathLike) else path):
        return as_network(network, table, **trip)


def _load_trips(trips: Any) -> Any:
    if not isinstance(trips, str | os.PathLike):
        return trips
    path, options = split_options(trips)
    with reading(path):
        if path.suffix.lower() in TABLE_SUFFIXES:
            return read_trip_list(path, options)
        only_options(options)
        return tntp.read_trips(read_text(path))
