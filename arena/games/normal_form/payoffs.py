"""Checking what users give as a normal-form game's payoffs and actions."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from arena.core.arrays import LARGEST, MAX_CELLS, checked_labels
from arena.core.checks import whole, within_limit
from arena.core.compiled import Floats, Matrix
from arena.core.errors import InputError
from arena.core.frozen import Labels
from arena.core.labels import aligned

MAX_PLAYERS = 10_000
MAX_ACTIONS = 10_000
MAX_ARRAY_PLAYERS = 60  # NumPy's limit on dimensions, less a few


def stacked_payoffs(payoffs: Any) -> tuple[Floats, list[Any] | None]:
    """An array indexed by player and then by all players' actions, and the labels of any DataFrames."""
    arrays = list(payoffs) if isinstance(payoffs, list | tuple | np.ndarray) else []
    if len(arrays) == 2 and all(isinstance(row, list) and row and isinstance(row[0], tuple) for row in arrays):
        raise InputError(
            "these tuples could be rows of one player's payoffs, or cells with a payoff for each player; "
            "write rows as lists, or for cells give numpy.moveaxis(cells, -1, 0)"
        )
    labels = None
    if frames := [array for array in arrays if isinstance(array, pd.DataFrame)]:
        labels = list(frames[0].axes)
        arrays = [aligned("one table", array, "another", frames[0]) for array in arrays]
    try:
        within_limit("payoffs", sum(math.prod(np.shape(array)) for array in arrays), MAX_CELLS)
        if any(map(np.iscomplexobj, arrays)):
            raise TypeError("complex numbers have no order")
        stacked = np.array(arrays, np.float64, order="C")
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the players' payoffs must be arrays of numbers, all of one shape: {error}") from None
    if not stacked.size or stacked.ndim != len(stacked) + 1:
        raise InputError(
            "payoffs must be a list with an array for each player, each indexed by all players' actions; "
            f"these are {len(stacked)} of shape {stacked.shape[1:]}"
        )
    return stacked, labels


def action_labels(actions: Any, players: int | None, sizes: Sequence[int] | None = None) -> list[Labels]:
    """Each player's, from labels or a count for all, or a list of labels for each. With neither number, two play."""
    is_list = hasattr(actions, "__len__") and not isinstance(actions, str) and len(actions) > 0
    if actions is not None and not is_list and not isinstance(actions, int | np.integer):
        raise InputError(f"actions must be a count, a list of labels, or such a list for each player, not {actions!r}")
    for_each = is_list and all(own is None or np.ndim(own) for own in actions)
    players = whole("players", (len(actions) if for_each else 2) if players is None else players, 1, MAX_PLAYERS)
    if for_each and len(actions) != players:
        raise InputError(f"actions has {len(actions)} lists for {players} players")
    labels = []
    for player, own in enumerate(actions if for_each else [actions] * players):
        own = range(whole("actions", own, 1, MAX_ACTIONS)) if isinstance(own, int | np.integer) else own
        count = whole("the number of a player's actions", sizes[player] if sizes else len(own), 1, MAX_ACTIONS)
        labels.append(Labels(checked_labels("action", own, count)))
    return labels


def require_no_amounts(actions: Any) -> None:
    """A formula gets the actions' places, so numbers as labels would be passed over."""
    are_numbers = hasattr(actions, "__len__") and all(isinstance(each, Real) for each in actions)
    if are_numbers and list(actions) != list(range(len(actions))):
        raise InputError(
            f"actions are labels, and payoff gets their places from 0, not the numbers {actions!r:.40}; read those as "
            "self.actions[actions[player]], or for a count for each player write [range(2), range(3)]"
        )


def require_within(
    name: str, table: Matrix, sizes: Sequence[int], least: float = -LARGEST, most: float = LARGEST
) -> None:
    rounding = 1e-12 * max(abs(least), abs(most))
    outside = ~((least - rounding <= table) & (table <= most + rounding))
    if outside.any():
        player, profile = np.argwhere(outside)[0]
        actions = list(map(int, np.unravel_index(profile, sizes)))
        raise InputError(
            f"{name} gives player {player} the payoff {table[player, profile]:g} for the actions {actions}, "
            f"outside the range from {least:g} to {most:g}"
        )
