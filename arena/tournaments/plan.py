"""Who plays whom on what, and with which seed."""

import dataclasses
import functools
import hashlib
import inspect
import itertools
import json
import sys
from typing import Any, NamedTuple

import cloudpickle

from arena.agent.base import Agent
from arena.agent.registry import describe
from arena.core.compiled import Ints
from arena.engine.game import Game
from arena.engine.options import MatchOptions
from arena.runs.schedule import spaced_rounds
from arena.runs.storing import fingerprint

CURVE_POINTS = 10
NOBODY = -1


class Fixture(NamedTuple):
    """In a crowd the two entrants take every other seat. A game of one seat has NOBODY as its column."""

    game: int
    row: int
    column: int

    @property
    def entrants(self) -> tuple[int, ...]:
        return (self.row,) if self.column == NOBODY else (self.row, self.column)


@dataclasses.dataclass
class TournamentPlan:
    """Match number k is repeat k % repeats of fixture k // repeats."""

    games: list[Game]
    game_names: list[str]
    agents: list[Agent]
    names: list[str]
    field: int  # this many agents at the end of the list are the field, and play only the others
    terms: MatchOptions
    repeats: int
    self_play: bool
    time_limit: float
    seed: int | None

    @functools.cached_property
    def fixtures(self) -> list[Fixture]:
        entrants, field = range(len(self.agents) - self.field), range(len(self.agents) - self.field, len(self.agents))
        pairs = [*itertools.product(entrants, field), *itertools.product(field, entrants)]
        pairs = pairs or list(itertools.permutations(entrants, 2))
        pairs += [(entrant, entrant) for entrant in entrants if self.self_play]
        alone = [(agent, NOBODY) for agent in range(len(self.agents))]
        return [
            Fixture(at, *pair)
            for at, game in enumerate(self.games)
            for pair in (pairs if len(game.seats) > 1 else alone)
        ]

    @functools.cached_property
    def logged_rounds(self) -> Ints:
        return spaced_rounds(self.terms.rounds, CURVE_POINTS)

    def match_seed(self, match: int) -> int:
        """From names alone, so that no other entrant or game can change it. Those who play alone get the same days."""
        fixture = self.fixtures[match // self.repeats]
        names = [] if fixture.column == NOBODY else [self.names[fixture.row], self.names[fixture.column]]
        key = ascii((self.seed, self.game_names[fixture.game], names, match % self.repeats))
        return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=6).digest())

    def options(self) -> dict[str, Any]:
        """The rest of `tournament`'s arguments, as JSON."""
        agents = list(map(describe, self.agents))
        entrants = len(agents) - self.field
        terms = {key: getattr(self.terms, key) for key in ("rounds", "mode", "feedback", "noise")}
        rules = {"repeats": self.repeats, "self_play": self.self_play, "time_limit": self.time_limit, "seed": self.seed}
        return {"agents": agents[:entrants], "field": agents[entrants:], **terms, **rules}

    def identity(self) -> str:
        """Changes with anything but the seed that could change a result, a user's code included."""
        parts = [self.options() | {"seed": None}, list(map(fingerprint, self.games)), list(map(_code, self.agents))]
        text = json.dumps(
            parts, sort_keys=True, default=lambda value: hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
        )
        return hashlib.sha256(text.encode()).hexdigest()


def _code(agent: Agent) -> str:
    """The whole of a plugin file; of other code, only the class, since the rest of a script may change freely."""
    kind = type(agent)
    if kind.__module__.startswith("arena_agents."):
        return ""
    try:
        return inspect.getsource(sys.modules[kind.__module__] if kind.__module__.startswith("plugin_") else kind)
    except (OSError, TypeError):  # typed at a prompt
        return kind.__qualname__
