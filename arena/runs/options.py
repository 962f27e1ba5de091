"""`MatchOptions` among a scenario's other keys, and as a game has them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from arena.core.checks import choice
from arena.core.errors import InputError
from arena.engine.game import Game
from arena.engine.options import MatchOptions

OPTION_NAMES = tuple(field.name for field in dataclasses.fields(MatchOptions))


def options_in(scenario: Mapping[str, Any]) -> dict[str, Any]:
    """The entries that are options of a match."""
    return {name: scenario[name] for name in OPTION_NAMES if name in scenario}


def options_for(game: Game, options: MatchOptions) -> MatchOptions:
    """Populations split their demand, so they always play in mixed mode."""
    return dataclasses.replace(options, mode="mixed") if game.splits else options


def in_class_order(game: Game, given: Any, what: str) -> Any:
    """A mapping from the game's classes as a list. A table with an `agent` is one agent."""
    if not game.classes or not isinstance(given, Mapping) or "agent" in given.keys() - game.classes.keys():
        return given
    for name in given:
        choice(f"class in {what}:", name, game.classes)
    if missing := [name for name in game.classes if name not in given]:
        raise InputError(f"{what} has no entry for the class {missing[0]!r}")
    return [given[name] for name in game.classes]
