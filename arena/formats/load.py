"""Games and networks from whatever names them: a file, a catalogue entry, or the object itself."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from arena.core.checks import flag
from arena.core.errors import InputError, unknown
from arena.core.text import parse
from arena.engine.game import CATALOGUE, Game
from arena.formats.advice import EXPERT_OPTIONS, read_experts
from arena.formats.edges import is_edge_list
from arena.formats.files import Source, is_folder, only_options, opening, read_text, reader_for, reading, split_options
from arena.formats.grids import load_days, read_grid
from arena.formats.networks import DIMACS_SUFFIXES, READER_OPTIONS, TRIP_OPTIONS, build_network, read_network
from arena.formats.nfg import read_nfg
from arena.formats.table import TABLE_SUFFIXES, Table
from arena.games.catalogue import from_catalogue
from arena.games.flow import FlowGame, is_only_for_flow
from arena.games.matrix import MatrixGame
from arena.games.routes import RouteChoice
from arena.games.routes.base import NetworkLike
from arena.networks.generated import NETWORKS
from arena.networks.links import NetworkXGraph
from arena.networks.network import Network
from arena.networks.roads import ByKind
from arena.networks.trips import TripsLike

GameLike: TypeAlias = Game | Network | NetworkXGraph | Source
NetworkSource: TypeAlias = NetworkLike | Source
TripsSource: TypeAlias = TripsLike | Source
Options = dict[str, Any]

NETWORK_OPTIONS = (*TRIP_OPTIONS, "toll_weight", "distance_weight")
ROUTE_OPTIONS = ("drivers", "traffic", "routes", "ceiling", "events", "classes")
EDGE_LIST_OPTIONS = (*NETWORK_OPTIONS, *ROUTE_OPTIONS, "exact_names", "ignore")


class GameFile(NamedTuple):
    source: Source  # as it was written, with any options after the name
    path: Path
    keywords: Options
    options: Options  # those after the name, and the keywords


def load_game(game: GameLike, **options: object) -> Game:
    """A game from a catalogue name such as "blotto:soldiers=10,fields=4", or from a file.

    A .csv or .npy file is a matrix of payoffs, or of losses with `loss=True`, and an .nfg file any strategic form.
    A GMNS folder, a .tntp or .graphml file and a .csv edge list are route choice, and take the options of
    `load_network` and `RouteChoice`. A .max file is the flow game, as is a network with capacities and no costs. A .csv
    file with an `outcome` is expert advice, and takes the options of `load_experts`. Options may also follow a file's
    name.
    """
    keywords = {key: value for key, value in options.items() if value is not None and (key != "loss" or value)}
    if isinstance(game, Game):
        only_options(keywords)
        return game
    if isinstance(game, Network) or hasattr(game, "is_directed"):
        only_options(keywords, *ROUTE_OPTIONS, *TRIP_OPTIONS, *READER_OPTIONS)
        return _game_on(build_network(game, _without_rules(keywords)), _with_days(keywords))
    if not isinstance(game, str | os.PathLike):
        raise InputError(
            f"{game!r:.60} is not a game; for a matrix, use MatrixGame(payoff=...) or MatrixGame(loss=...)"
        )
    path, written = split_options(game)
    if isinstance(game, str) and CATALOGUE.knows(name := parse(game.partition(":")[0])[0]):
        return from_catalogue(name, _with_days(parse(game)[1] | keywords))
    if not path.suffix and not path.exists():
        refusal = unknown("game", str(game).partition(":")[0], CATALOGUE)
        raise InputError(f"{refusal} Or give a file's path, or load your own game with --plugin FILE.py.")
    read = _route_game if is_folder(path) else reader_for("game", path, GAME_READERS)
    return read(GameFile(game, path, keywords, written | keywords))


def _with_days(options: Options) -> Options:
    traffic = options.get("traffic")
    is_file = isinstance(traffic, str | os.PathLike) and split_options(traffic)[0].suffix
    return options | {"traffic": load_days(options["traffic"])} if is_file else options


def _holds_losses(options: Options) -> bool:
    return flag("loss", options.get("loss", False))


def _table_game(file: GameFile) -> Game:
    """Expert advice, an edge list or a matrix. The options tell which, or else the header does."""
    if file.options.keys() & EXPERT_OPTIONS:
        return read_experts(file.source, file.keywords)
    if file.options.keys() & {*EDGE_LIST_OPTIONS, *READER_OPTIONS}:
        return _route_game(file)
    with reading(file.path):
        table = Table(file.path, {key: value for key, value in file.options.items() if key != "loss"})
    if "outcome" in map(str.lower, table.rows[0]):
        return read_experts(file.source, file.keywords)
    if is_edge_list(table):
        return _route_game(file)
    with reading(file.path):
        return _matrix_game(file, read_grid(table))


def _matrix_game(file: GameFile, cells: ArrayLike) -> Game:
    if _holds_losses(file.options):
        return MatrixGame(loss=cells, name=file.path.name)
    return MatrixGame(payoff=cells, name=file.path.name)


def _npy_game(file: GameFile) -> Game:
    with reading(file.path):
        only_options(file.options, "loss")
        with opening():
            try:
                array = np.lib.format.open_memmap(file.path, mode="r")
            except (ValueError, EOFError, OverflowError) as error:
                raise InputError(f"it is not a whole .npy array of numbers: {error}") from None
        return _matrix_game(file, array)


def _nfg_game(file: GameFile) -> Game:
    with reading(file.path):
        only_options(file.options, "loss")
        if _holds_losses(file.options):
            raise InputError("an .nfg file always holds payoffs; leave out the loss option")
        return read_nfg(read_text(file.path), file.path.name)


def _route_game(file: GameFile) -> Game:
    options = _with_days(file.options)
    network = read_network(file.path, _without_rules(options))
    with reading(file.path):
        return _game_on(network, options)


def _without_rules(options: Options) -> Options:
    return {key: value for key, value in options.items() if key not in ROUTE_OPTIONS}


def _game_on(network: Network, options: Options) -> Game:
    if not options.keys() & {*ROUTE_OPTIONS, "trips", "demand"} and is_only_for_flow(network):
        return FlowGame(network)
    if {"traffic", "demand"} <= options.keys():
        raise InputError("one traveller slows nobody, so demand has no effect beside traffic; leave it out")
    return RouteChoice(network, **{key: options[key] for key in ROUTE_OPTIONS if key in options})


def _flow_game(file: GameFile) -> Game:
    only_options(file.options, "source", "target")
    return FlowGame(load_network(file.path, **file.options))


GAME_READERS: dict[str, Callable[[GameFile], Game]] = {
    **dict.fromkeys(TABLE_SUFFIXES, _table_game),
    ".npy": _npy_game,
    ".nfg": _nfg_game,
    ".tntp": _route_game,
    ".graphml": _route_game,
    **dict.fromkeys(DIMACS_SUFFIXES, _flow_game),
}


def load_network(
    network: NetworkSource,
    trips: TripsSource | None = None,
    *,
    source: Hashable = None,
    target: Hashable = None,
    demand: float | None = None,
    toll_weight: float | None = None,
    distance_weight: float | None = None,
    speed: ByKind | None = None,
    lanes: ByKind | None = None,
    lane_capacity: ByKind | None = None,
    length_unit: str | None = None,
    speed_unit: str | None = None,
    uses: Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    trip_columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] | None = None,
) -> Network:
    """A network from a GMNS folder, a TNTP, edge-list, GraphML or DIMACS file, a catalogue name, a graph or a table.

    `trips` is a TNTP or CSV file, or anything that `Network` takes. A TNTP link costs its time, plus its toll and its
    length times the two weights. `speed`, `lanes` and `lane_capacity` serve the links of a GMNS or OSMnx network that
    have none; each is one number, or a mapping by kind of road. `columns` and `trip_columns` map a table's own headings
    to the standard names. docs/files.md has the details.
    """
    given = {
        "trips": trips,
        "source": source,
        "target": target,
        "demand": demand,
        "toll_weight": toll_weight,
        "distance_weight": distance_weight,
        "speed": speed,
        "lanes": lanes,
        "lane_capacity": lane_capacity,
        "length_unit": length_unit,
        "speed_unit": speed_unit,
        "uses": uses,
        "columns": columns,
        "trip_columns": trip_columns,
        "ignore": ignore,
    }
    options = {key: value for key, value in given.items() if value is not None}
    named = isinstance(network, str) and parse(network.partition(":")[0])[0] in NETWORKS
    if isinstance(network, str | os.PathLike) and not named:
        path, written = split_options(network)
        if not path.suffix and not path.exists():
            raise InputError(f"{unknown('network', str(network).partition(':')[0], NETWORKS)} Or give a file's path.")
        return read_network(path, written | options)
    return build_network(network, options)
