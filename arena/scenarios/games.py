"""A scenario's game or network: a text form, a file beside the scenario, or a table that spells it out."""

from pathlib import Path
from typing import Any

from arena.core.errors import InputError, unknown
from arena.core.text import build, canonical
from arena.engine.game import CATALOGUE, Game
from arena.formats.files import is_folder, only_options, split_options
from arena.formats.load import NETWORK_OPTIONS, ROUTE_OPTIONS, load_game, load_network
from arena.formats.networks import READER_OPTIONS
from arena.games.experts import ExpertAdvice
from arena.games.matrix import MatrixGame
from arena.games.normal_form import NormalForm
from arena.networks.network import Network
from arena.scenarios.schema import Described

NETWORK_KEYS = ("links", "trips", "source", "target", "demand", "zones", "positions", "name", "ignore")
SPELT_OUT = ("payoff", "payoffs", "links", "losses", "opinions")  # each holds a game itself


def beside(folder: Path, text: Any) -> Any:
    """A file's or a folder's name made relative to the scenario's folder. Anything else is left alone."""
    if not isinstance(text, str) or not text or CATALOGUE.knows(canonical(text.partition(":")[0])):
        return text
    if is_folder(split_options(folder / text)[0]):
        return str(folder.absolute() / text)  # a bare name could be taken for one in the catalogue
    return str(folder / text) if split_options(text)[0].suffix else text


def _located(described: Described, folder: Path) -> tuple[Any, dict[str, Any]]:
    """The name or file that a description gives, if any, and the rest of its keys."""
    if isinstance(described, str):
        return beside(folder, described), {}
    table = {
        key: beside(folder, value) if key in ("file", "trips", "traffic") else value for key, value in described.items()
    }
    if table.keys() & SPELT_OUT or isinstance(table.get("loss"), list):
        return None, table
    if not table.keys() & {"file", "name"}:
        raise unknown("key for a game", next(iter(table), ""), ["name", "file", "loss", *SPELT_OUT])
    source = table.pop("file" if "file" in table else "name")
    if not isinstance(source, str):
        raise InputError(f"a game's name or file must be text, not {source!r}")
    return source, table


def make_network(described: Described, folder: Path) -> Network:
    source, table = _located(described, folder)
    if source is not None:
        only_options(table, *NETWORK_OPTIONS, *READER_OPTIONS)
        return load_network(source, **table)
    only_options(table, *NETWORK_KEYS)
    for key, kind in {"links": list, "zones": list, "positions": dict, "name": str}.items():
        if not isinstance(table.get(key, kind()), kind):
            raise InputError(f"{key} must be a {kind.__name__}, not {table[key]!r:.60}")
    trips = table.pop("trips") if isinstance(table.get("trips"), str) else None
    return load_network(build("network", Network, table), trips)


def make_game(described: Described, folder: Path) -> Game:
    source, table = _located(described, folder)
    if source is not None:
        return load_game(source, **table)
    if "payoffs" in table:
        return build("game", NormalForm, table)
    if "links" not in table:
        return build("game", ExpertAdvice if table.keys() & {"losses", "opinions"} else MatrixGame, table)
    only_options(table, *NETWORK_KEYS, *ROUTE_OPTIONS)
    rules = {key: table.pop(key) for key in ROUTE_OPTIONS if key in table}
    return load_game(make_network(table, Path()), **rules)
