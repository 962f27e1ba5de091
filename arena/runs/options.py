"""`MatchOptions` among a scenario's other keys, and as a game has them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from arena.engine.game import Game
from arena.engine.options import MatchOptions

OPTION_NAMES = tuple(field.name for field in dataclasses.fields(MatchOptions))


def options_in(scenario: Mapping[str, Any]) -> dict[str, Any]:
    """The entries that are options of a match."""
    return {name: scenario[name] for name in OPTION_NAMES if name in scenario}


def options_for(game: Game, options: MatchOptions) -> MatchOptions:
    """Populations split their demand, so they always play in mixed mode."""
    return dataclasses.replace(options, mode="mixed") if game.splits else options
