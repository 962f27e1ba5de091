"""Copies of a match that are stepped together, with some seats played from outside."""

import functools
import itertools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from arena.agent.base import Agent
from arena.core.checks import whole, within_limit
from arena.core.compiled import Floats, Ints, Singles
from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError
from arena.engine.batch_pickling import Packed, pack, unpack
from arena.engine.batch_rounds import (
    BAD_ACTION,
    BatchState,
    Entry,
    begin_episodes,
    look_up_rounds,
    play_rounds,
    tabulate,
)
from arena.engine.external import ChoiceInput, WeightInput, external_agents, mark_external
from arena.engine.game import Game
from arena.engine.loop import WHOLE_ROUND, advance, restart
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.engine.seating import fill_seats

MAX_MATCHES = 100_000
TABLED_CELLS = 2500
FEW_SEATS = 64  # over all copies; their round is too brief to be worth releasing the GIL for
SEED_RANGE = 2**63
UNPICKLED = ("actions", "rewards", "observations", "inputs", "_play", "_watcher")


class Watcher(Protocol):
    def episode_ends(self) -> None:
        """The matches are about to be restarted, or handed to another watcher."""

    def episode_begins(self) -> None: ...


class MatchBatch:
    """Call `begin`, and then `step` until it says that the episode is over.

    `agents` is a pool of line-ups, from which each copy draws one for each episode. A line-up's agents take the seats
    that are not external in turn. `window` and `actions` say what the external seats observe and choose among.

    `actions`, `rewards` and `observations` are indexed [copy, seat], by a seat's place in `external_seats`. They are
    views, which each round overwrites. A seat's observation is the first `widths[seat]` entries, and the rest are 0.
    """

    def __init__(
        self,
        game: Game,
        agents: Sequence[Sequence[Agent]],
        options: MatchOptions,
        copies: int,
        external_seats: Sequence[int],
        *,
        window: int = 1,
        actions: str = "listed",
    ) -> None:
        if not agents:
            raise InputError("the pool of opponents is empty")
        self.game = game
        self.options = options
        self.copies = whole("the number of copies", copies)
        within_limit("copies times opponents", self.copies * len(agents), MAX_MATCHES)
        self.external_seats = [game.seat_number(seat) for seat in external_seats]
        external = external_agents(game, self.external_seats, window, actions)
        if len(external) < len(self.external_seats):
            raise InputError(f"an external seat is given twice in {self.external_seats}")
        seated = [_seat(game, lineup, external) for lineup in agents]
        self.all_matches = [Match(game, lineup, options) for _ in range(self.copies) for lineup in seated]
        first = self.all_matches[0]
        self.sizes = [first.layout.settings[seat].actions for seat in self.external_seats]
        self.widths = [first.observed[seat].stop - first.observed[seat].start for seat in self.external_seats]
        self.state = self._bind_matches(len(agents))
        self._looks_up = self._can_look_up()
        if self._looks_up:
            self._tabulate()
        self.round = 0
        self.last_round = options.rounds  # of an episode; the agents are tuned for `options.rounds` whatever this is
        self.has_begun = False
        self.is_running = False
        self._watcher: weakref.ref[Watcher] | None = None
        self._connect()

    def _bind_matches(self, lineups: int) -> BatchState:
        seats = np.array(self.external_seats, np.int64)
        width = max(self.widths, default=0)
        cells = self.copies * len(seats)
        observations = np.zeros(cells * width, np.float32)
        entries = Entry(len(self.all_matches))
        for row, match in enumerate(self.all_matches):
            if [match.layout.settings[seat].actions for seat in self.external_seats] != self.sizes:
                raise InputError("the pool's opponents leave the seat different actions; give the game routes=")
            for seat in self.external_seats:
                mark_external(match, seat)
            starts = (row // lineups * len(seats) + np.arange(len(seats))) * width
            match.seats.bind("observation", observations, seats, starts, [self.widths])
            entries.bind("state", match.state, row)
        choices = np.where(self.all_matches[0].seats.every("external")[seats], self.sizes, 0)
        state = BatchState(
            entries=entries,
            lineups=lineups,
            seats=seats,
            choices=choices,
            restart=restart,
            advance=advance,
            phases=WHOLE_ROUND,
            actions=np.zeros((len(seats), self.copies)),
            weights=np.zeros((cells, 0 if choices.all() else max(self.sizes))),
            rewards=np.zeros(cells),
            observations=observations,
        )
        state.seeds, state.episodes, state.current = np.zeros((3, self.copies), np.int64)
        return state

    def _can_look_up(self) -> bool:
        options = self.options
        return (
            self.copies > 1
            and self.game.pairwise
            and len(self.external_seats) == 1
            and bool(self.state.choices[0])
            and not (options.noise or options.alternate)
            and math.prod(np.diff(self.all_matches[0].starts)) <= TABLED_CELLS
            and self.all_matches[0].feedback[1 - self.external_seats[0]] == "full"
            and not any(match.callbacks or match.state.previews for match in self.all_matches)
        )

    def _tabulate(self) -> None:
        (seat,) = self.external_seats
        both = external_agents(self.game, (0, 1), 1, "listed")
        tabulate(self.state, Match(self.game, list(both.values()), self.options), seat)
        for row, match in enumerate(self.all_matches):
            self.state.entries.bind("opponent", match.seats, row, 1 - seat)
        pool = self.all_matches[: self.state.lineups]
        self.state.shows_costs = not all(match.agents[1 - seat].is_trusted() for match in pool)

    def _connect(self) -> None:
        """Make the views and the call that cannot be pickled."""
        state = self.state
        shape = self.copies, len(self.external_seats)
        self.actions: Ints = state.actions.T
        self.rewards: Floats = state.rewards.reshape(shape)
        self.observations: Singles = state.observations.reshape(*shape, max(self.widths, default=0))
        weights = state.weights.reshape(*shape, state.weights.shape[1])
        settings = self.all_matches[0].layout.settings
        self.inputs: list[ChoiceInput | WeightInput] = [
            ChoiceInput(self.game.seats[seat], self.actions[:, column], size)
            if state.choices[column]
            else WeightInput(self.game.seats[seat], weights[:, column, :size], not settings[seat].graph)
            for column, (seat, size) in enumerate(zip(self.external_seats, self.sizes, strict=True))
        ]
        kernel = look_up_rounds if self._looks_up else play_rounds
        is_brief = self.copies * len(self.game.seats) <= FEW_SEATS
        self._play: Callable[[], int] = kernel.partial(state) if is_brief else functools.partial(kernel.call, state)

    def __getstate__(self) -> Packed:
        return pack({name: value for name, value in vars(self).items() if name not in UNPICKLED})

    def __setstate__(self, packed: Packed) -> None:
        vars(self).update(unpack(packed), _watcher=None)
        self._connect()

    @property
    def matches(self) -> list[Match]:
        """Each copy's match in this episode."""
        return [self.all_matches[row] for row in self.state.current]

    @property
    def watcher(self) -> Watcher | None:
        """Told of each episode for as long as it lives. A pickle of the batch leaves it behind."""
        return self._watcher() if self._watcher else None

    @watcher.setter
    def watcher(self, watcher: Watcher) -> None:
        if (earlier := self.watcher) and earlier is not watcher:
            earlier.episode_ends()
        self.keep_ledger()
        self._watcher = weakref.ref(watcher)

    def keep_ledger(self) -> None:
        """For a log or a picture. An episode that is under way without a ledger cannot go on."""
        if self._looks_up:
            self._looks_up = False
            self.is_running = False
            self._connect()

    def begin(self, seeds: Sequence[int | None] | None = None) -> None:
        """Start every copy's next episode, or the first of its seed if it is given one."""
        if seeds is not None and len(seeds) != self.copies:
            raise InputError(f"all {self.copies:,} copies are reset together; give one seed, or one for each")
        if not self.has_begun:
            fresh = dict(enumerate(map(checked_seed, seeds or [None] * self.copies)))
        else:
            fresh = {copy: checked_seed(seed) for copy, seed in enumerate(seeds or ()) if seed is not None}
        if watcher := self.watcher:
            watcher.episode_ends()
        for copy, seed in fresh.items():
            self.state.seeds[copy] = seed
            self.state.episodes[copy] = 0
        self.round = 0
        self.has_begun = self.is_running = True
        if begin_episodes.call(self.state):
            self._attend_to_matches()
        if watcher:
            watcher.episode_begins()

    def step(self, actions: ArrayLike) -> bool:
        """`play_round`, with these actions. Weights lie along a last axis, which is as long as the longest."""
        given = np.asarray(actions)
        if given.shape[:2] != self.actions.shape:
            raise InputError(f"actions are indexed [copy, seat], so their shape must begin {self.actions.shape}")
        for column, seat_input in enumerate(self.inputs):
            own = given[:, column]
            seat_input.write(own[:, : self.sizes[column]] if own.ndim == 2 else own)
        return self.play_round()

    def play_round(self) -> bool:
        """Play what has been written to `inputs` or `actions`, and say whether that was the episode's last round."""
        if not self.is_running:
            raise not_running()
        if outcome := self._play():
            if outcome == BAD_ACTION:
                self._refuse_actions()
            self._attend_to_matches()
        self.round = now = self.round + 1
        if now < self.last_round:
            return False
        self.is_running = False
        return True

    def _refuse_actions(self) -> None:
        for seat_input in self.inputs:
            if isinstance(seat_input, ChoiceInput):
                seat_input.require_in_range()

    def _attend_to_matches(self) -> None:
        """Make room where a match asks for it, or raise the first fault. The others must be collected too."""
        errors = []
        for match in self.matches:
            try:
                match.play(match.state.round)
            except BaseException as error:
                errors.append(error)
        if errors:
            self.is_running = False
            raise errors[0]


def _seat(game: Game, lineup: Sequence[Agent], external: dict[int, Agent]) -> list[Agent]:
    if not lineup and len(external) < len(game.seats):
        raise InputError(f"give an agent for the seats of {game.name} that are not external")
    if game.classes and lineup:
        return [external.get(seat, agent) for seat, agent in enumerate(fill_seats(game, lineup))]
    others = itertools.cycle(lineup)
    return [external[seat] if seat in external else next(others) for seat in range(len(game.seats))]


def checked_seed(seed: int | None) -> int:
    """A fresh one for None. Gymnasium draws seeds of 128 bits, of which the low 63 count."""
    return resolve_seed(seed % SEED_RANGE if isinstance(seed, int) and seed >= SEED_RANGE else seed)


def not_running() -> InputError:
    return InputError("the episode is over, or has not begun; call reset()")
