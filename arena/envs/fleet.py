"""Copies of a match in which one seat is played from outside, and built-in agents play the others."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.agent.registry import AgentLike, make_agents
from arena.core.checks import whole, within_limit
from arena.core.compiled import Kernel, Singles
from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError
from arena.engine.loop import advance, restart
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.envs.copies import BAD_ACTION, HALTED, Copies, Entry, begin_copies, look_up_copies, step_copies, tabulate
from arena.envs.external import checked_weights, mark_outside, outside_agents, spaces_of
from arena.formats.load import GameLike, load_game

TABLED_CELLS = 2500


class Fleet:
    """What the single and the vector environment share. `opponent` is an agent, or a pool to draw from each episode."""

    def __init__(
        self,
        count: int,
        game: GameLike = "rps",
        opponent: AgentLike | Sequence[AgentLike] = "hedge",
        *,
        seat: int | str = 0,
        max_cycles: int | None = None,
        mode: str = "sampled",
        feedback: str = "full",
        window: int = 1,
        actions: str = "listed",
        noise: float = 0.0,
        **game_options: Any,
    ) -> None:
        self.game = game = load_game(game, **game_options)
        self.seat, self.max_cycles, self.round = game.seat_number(seat), game.episode_length(max_cycles), -1
        pool, seats = make_agents(opponent), range(len(game.seats))
        if not pool:
            raise InputError("the pool of opponents is empty")
        within_limit("copies times opponents", whole("num_envs", count) * len(pool), 100_000)
        (outside,) = outside_agents(game, [self.seat], window, actions)
        terms = MatchOptions(self.max_cycles, mode, [feedback if at == self.seat else "full" for at in seats], noise)
        casts = [[outside if at == self.seat else other for at in seats] for other in pool]
        self._matches = [Match(game, cast, terms) for _ in range(count) for cast in casts]
        first = self._matches[0]
        self.action_space, self.observation_space = spaces_of(first, self.seat)
        (width,), size = self.observation_space.shape, first.layout.settings[self.seat].actions
        self._observed, entries = np.zeros(count * width, np.float32), Entry(len(self._matches))
        for row, match in enumerate(self._matches):
            if match.layout.settings[self.seat].actions != size:
                raise InputError("the pool's opponents leave the seat different actions; give the game routes=")
            mark_outside(match, self.seat)
            match.seats.bind("observation", self._observed, self.seat, row // len(pool) * width, [width])
            entries.bind("state", match.state, row)
            entries.bind("opponent", match.seats, row, (self.seat + 1) % len(seats))
        self._copies = copies = Copies(
            entries=entries, pool=len(pool), seat=self.seat, restart=restart, advance=advance
        )
        copies.current, copies.seeds, copies.episodes, copies.actions = np.zeros((4, count), np.int64)
        copies.choices = self._choices = size if first.seats.every("external")[self.seat] else 0
        copies.weights = np.zeros((0 if self._choices else count, size))
        copies.bind("rewards", np.zeros(count))
        self._actions, self.rewards = copies.actions, copies.rewards
        self._normalise, self._hosted = (
            not first.layout.settings[self.seat].graph,
            any(m.callbacks for m in self._matches),
        )
        copies.observations, self._stepper = self._observed, step_copies
        simple = (
            self._choices and not noise and not any(match.callbacks or match.state.previews for match in self._matches)
        )
        if simple and count > 1 and game.pairwise and math.prod(np.diff(first.starts)) <= TABLED_CELLS:
            tabulate(copies, Match(game, outside_agents(game, seats, 1, actions), terms), self.seat)
            self._stepper = look_up_copies

    @property
    def matches(self) -> list[Match]:
        """Each copy's match in this episode."""
        return [self._matches[row] for row in self._copies.current]

    def keep_books(self) -> None:
        """Keep the ledger, for a log or a picture. An episode under way without it cannot go on."""
        if self._stepper is not step_copies:
            self._stepper, self.round = step_copies, -1

    def observations(self) -> Singles:
        """A fresh array of all the copies' observations, end to end."""
        return self._observed.copy()

    def begin(self, seeds: Sequence[int | None] | None = None) -> None:
        """Start every copy's next episode, or the first of a given seed."""
        if seeds is not None or self.round < 0:
            for copy, seed in enumerate(seeds or [None] * len(self.rewards)):
                if seed is not None or self.round < 0:
                    self._copies.seeds[copy], self._copies.episodes[copy] = resolve_seed(seed), 0
        self.round = 0
        self._run(begin_copies)

    def step(self, actions: Any) -> bool:
        """Play a round in every copy, and say whether it was the episode's last."""
        if not 0 <= self.round < self.max_cycles:
            raise InputError("the episode is over, or has not begun; call reset()")
        if self._choices:
            given = np.asarray(actions)
            if given.dtype.kind in "iu" and given.shape == self._actions.shape:
                self._actions[:] = given
            else:
                self._actions[0] = -1
        else:
            weights = self._copies.weights
            weights[:] = checked_weights("the agent", actions, weights.shape, self._normalise)
        if self._run(self._stepper) == BAD_ACTION:
            raise InputError(f"each of {len(self.rewards)} actions must be in {self.action_space}, not {actions!r:.80}")
        self.round += 1
        return self.round == self.max_cycles

    def _run(self, work: Kernel) -> int:
        outcome: int = work.call(self._copies)
        if outcome == HALTED or self._hosted:
            for match in self.matches:
                match.play(match.state.round)  # makes room, or raises what went wrong
        return outcome
