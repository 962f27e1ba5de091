"""The seat that is played from outside: its agent, its spaces and its actions."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces

from arena.agent.base import Agent
from arena.agent.rule import Rule
from arena.core.checks import choice, whole
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.engine.game import Game
from arena.engine.match import Match


class ExternalSeat(Rule):
    """Holds the seat of whoever steps an environment, which writes the action or the strategy itself."""

    window: Annotated[int, whole] = 1
    feedback = "bandit"

    def rounds_observed(self) -> int:
        return self.window

    def learns(self) -> bool:
        return False

    def __str__(self) -> str:
        return "outside"


class ExternalSeatOnLinks(ExternalSeat):
    space = "links"


def outside_agents(game: Game, seats: Sequence[int], window: int, actions: str) -> list[Agent]:
    links = choice("kind of action", actions, ("listed", "links")) == "links"
    kinds = {False: ExternalSeat(window), True: ExternalSeatOnLinks(window)}
    return [kinds[seat in game.unlisted or (links and not game.unlisted)] for seat in seats]


def mark_outside(match: Match, seat: int) -> None:
    on_links = match.layout.settings[seat].graph is not None
    match.seats.every("external")[seat] = match.options.mode == "sampled" and not on_links
    match.seats.every("opaque")[seat] = match.options.mode == "sampled" or on_links


def spaces_of(match: Match, seat: int) -> tuple[spaces.Space[Any], spaces.Box]:
    """A seat's action space and observation space."""
    setting, observed = match.layout.settings[seat], match.observed[seat]
    discrete = match.options.mode == "sampled" and not setting.graph
    actions = spaces.Discrete(setting.actions) if discrete else spaces.Box(0, 1, (setting.actions,), np.float32)
    return actions, spaces.Box(0, 1, (observed.stop - observed.start,), np.float32)


def checked_weights(name: str, action: Any, shape: tuple[int, ...], normalise: bool) -> Floats:
    """Weights along the last axis. All zeros means uniform."""
    try:
        weights = np.asarray(action, np.float64)
    except (TypeError, ValueError):
        weights = np.empty(0)
    valid = weights.shape == shape and np.minimum.reduce(weights, None) >= 0
    if not valid or not (mass := np.add.reduce(weights, None)) < 1e100:
        raise InputError(f"{name} must give weights of shape {shape}, finite and not negative, not {action!r:.80}")
    if not normalise:
        return weights
    # A distribution is left as it is, to the last bit.
    if weights.size == shape[-1] and mass:
        return weights if abs(mass - 1) < 1e-12 else weights / float(mass)
    masses, shares = weights.sum(axis=-1, keepdims=True), np.full(shape, 1 / shape[-1])
    np.divide(weights, np.where(abs(masses - 1) < 1e-12, 1.0, masses), out=shares, where=masses > 0)
    return shares
