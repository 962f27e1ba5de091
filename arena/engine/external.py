"""A seat that is played from outside: the agent that holds it, and the checks of what it is given."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from arena.agent.base import Agent
from arena.agent.rule import Rule
from arena.core.checks import choice, whole
from arena.core.compiled import Floats, Ints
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


def external_agents(game: Game, seats: Sequence[int], window: int, actions: str) -> dict[int, Agent]:
    links = choice("kind of action", actions, ("listed", "links")) == "links"
    on_links = game.unlisted or (range(len(game.seats)) if links else ())
    listed_agent = ExternalSeat(window)
    link_agent = ExternalSeatOnLinks(window)
    return {seat: link_agent if seat in on_links else listed_agent for seat in seats}


def mark_external(match: Match, seat: int) -> None:
    on_links = match.layout.settings[seat].graph is not None
    match.seats.every("external")[seat] = match.options.mode == "sampled" and not on_links
    match.seats.every("opaque")[seat] = match.options.mode == "sampled" or on_links


class ChoiceInput:
    """Takes a seat's action in every copy. The kernel checks their range, which NumPy would be slow to do."""

    def __init__(self, name: str, slots: Ints, choices: int) -> None:
        self.name = name
        self.slots = slots
        self.choices = choices

    def write(self, actions: object) -> None:
        """Each action may be in an array of its own, as a network's output often is."""
        try:
            given = np.asarray(actions)
        except ValueError:
            raise self.refusal(actions) from None
        if given.dtype.kind not in "iu":
            raise self.refusal(actions)
        if given.shape != self.slots.shape:
            if (given.shape or (1,)) not in (self.slots.shape, (len(self.slots), 1)):
                raise self.refusal(actions)
            given = given.ravel()
        self.slots[:] = given

    def require_in_range(self) -> None:
        outside = self.slots[(self.slots < 0) | (self.slots >= self.choices)]
        if len(outside):
            raise self.refusal(outside.item(0))

    def refusal(self, given: object) -> InputError:
        each = f" in each of {len(self.slots):,} copies" if len(self.slots) > 1 else ""
        return InputError(
            f"{self.name} must give an action{each}, which must be in Discrete({self.choices}), and gave {given!r:.80}"
        )


class WeightInput:
    """Takes a seat's weights in every copy: a strategy to be normalised, or the lengths of links."""

    def __init__(self, name: str, slots: Floats, normalises: bool) -> None:
        self.name = name
        self.slots = slots
        self.normalises = normalises
        self.shapes = (slots.shape[1:], slots.shape) if len(slots) == 1 else (slots.shape,)

    def write(self, actions: object) -> None:
        """All zeros means uniform. A distribution is left as it is, to the last bit."""
        try:
            weights = np.asarray(actions, np.float64)
        except (TypeError, ValueError):
            raise self.refusal(actions) from None
        valid = weights.shape in self.shapes and np.minimum.reduce(weights, None) >= 0
        if not valid or not (mass := np.add.reduce(weights, None)) < 1e100:
            raise self.refusal(actions)
        slots = self.slots
        if not self.normalises:
            slots[:] = weights
        elif len(slots) == 1 and mass:
            slots[:] = weights if abs(mass - 1) < 1e-12 else weights / float(mass)
        else:
            masses = weights.sum(axis=-1, keepdims=True)
            slots[:] = 1 / slots.shape[1]
            np.divide(weights, np.where(abs(masses - 1) < 1e-12, 1.0, masses), out=slots, where=masses > 0)

    def refusal(self, given: object) -> InputError:
        return InputError(
            f"{self.name} must give weights of shape {self.shapes[0]}, finite and not negative, not {given!r:.80}"
        )
