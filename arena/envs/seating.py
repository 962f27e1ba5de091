"""From what users pass to a match: agents in any form, and the seat that is played from outside."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from arena.engine.game import Game
from arena.engine.match import Match
from arena.engine.terms import Terms
from arena.games.matrix import MatrixGame
from arena.solvers.minmax import equilibrium
from arena_agents.core.agent import Agent
from arena_agents.core.errors import InputError, choice, whole
from arena_agents.core.native import Floats, Struct, kernel
from arena_agents.core.registry import AgentLike, make_agent
from arena_agents.core.seat import Seat


def make_agents(agents: AgentLike | Sequence[AgentLike]) -> list[Agent]:
    """A list from one agent or several. Equal texts give one object, which keeps a large crowd quick to seat."""
    listed = agents if isinstance(agents, Sequence) and not isinstance(agents, str | Mapping) else [agents]
    texts = {text: make_agent(text) for text in dict.fromkeys(agent for agent in listed if isinstance(agent, str))}
    return [texts[agent] if isinstance(agent, str) else make_agent(agent) for agent in listed]


def open_match(game: Game, agents: Sequence[Agent], terms: Terms) -> Match:
    """The agents take the seats in turn, over and over, so one agent fills them all."""
    count = len(game.seats)
    if not 0 < len(agents) <= count:
        raise InputError(f"{game.name} has {count:,} seat{'s' * (count > 1)}, and {len(agents)} agents were given")

    seated = (list(agents) * -(-count // len(agents)))[:count]
    return Match(game, seated, terms, functools.partial(_minmax, game) if isinstance(game, MatrixGame) else None)


def _minmax(game: MatrixGame, seat: int) -> Floats:
    return equilibrium(game).column if seat else equilibrium(game).row


def seat_number(game: Game, seat: int | str) -> int:
    if not isinstance(seat, str):
        return whole("seat", seat, 0, len(game.seats) - 1)
    return game.seats.index(choice("seat", seat if "_" in seat else f"{seat}_0", game.seats))


@kernel
def wait(call: int, seat: Seat, own: Struct) -> None:
    """The environment writes this seat's action or strategy itself."""


class Outside(Agent):
    """Holds the seat of whoever steps an environment."""

    kernel = wait
    feedback = "bandit"

    def __init__(self, window: int, links: bool) -> None:
        self.window, self.space = whole("window", window), "links" if links else "listed"

    def rounds_observed(self) -> int:
        return self.window

    def learns(self) -> bool:
        return False

    def admits_actions(self) -> bool:
        return False

    def __str__(self) -> str:
        return "outside"


def outside_agents(game: Game, seats: Sequence[int], window: int, actions: str) -> list[Agent]:
    links = choice("kind of action", actions, ("listed", "links")) == "links"
    kinds = {on_links: Outside(window, on_links) for on_links in (False, True)}
    return [kinds[seat in game.unlisted or (links and not game.unlisted)] for seat in seats]


def mark_outside(match: Match, seat: int) -> None:
    on_links = match.layout.settings[seat].graph is not None
    match.seats.every("given")[seat] = match.terms.mode == "sampled" and not on_links
    match.seats.every("opaque")[seat] = match.terms.mode == "sampled" or on_links


def spaces_of(match: Match, seat: int) -> tuple[spaces.Space[Any], spaces.Box]:
    """A seat's action space and observation space."""
    setting, observed = match.layout.settings[seat], match.observed[seat]
    discrete = match.terms.mode == "sampled" and not setting.graph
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


def horizon(game: Game, max_cycles: int | None) -> int:
    """An episode's rounds: by default 1,000, and never more than a table of rounds has."""
    return min(whole("max_cycles", 1000 if max_cycles is None else max_cycles), game.max_rounds or 10**15)
