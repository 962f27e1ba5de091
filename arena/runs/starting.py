"""The option `start`."""

import os
from pathlib import Path
from typing import TypeAlias

from arena.core.errors import InputError
from arena.engine.game import Game
from arena.results.folder import read_manifest
from arena.results.result import Folder, Result

StartLike: TypeAlias = Result | Folder  # or the word "equilibrium"


def with_start(game: Game, start: StartLike | None) -> Game:
    if start is None:
        return game
    if isinstance(start, Result):
        return game.starting_from(start.tables)
    if start == "equilibrium":
        return game.starting_from("equilibrium")
    if not isinstance(start, str | os.PathLike) or not Path(start).is_dir():
        raise InputError(f'start must be "equilibrium", an earlier run, or the folder of one, not {start!r:.80}')
    return game.starting_from(Result.from_manifest(Path(start), read_manifest(Path(start))).tables)
