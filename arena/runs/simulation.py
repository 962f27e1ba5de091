"""Stepping a match from outside."""

import contextlib
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from arena.agent.registry import AgentLike
from arena.core.checks import whole
from arena.core.chunks import chunk_sizes
from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError
from arena.engine.game import Controls
from arena.engine.match import Match
from arena.formats.load import GameLike
from arena.networks.network import Network
from arena.results.folder import new_folder
from arena.results.result import Folder
from arena.runs.live import LiveRun
from arena.runs.options import options_in
from arena.runs.play import FeedbackLike, open_match
from arena.runs.reach import warn_out_of_reach
from arena.runs.run import Run
from arena.runs.starting import StartLike
from arena.runs.stepping import is_environment

FEW_ROUNDS = 16  # so many are played in one call, during which Ctrl-C waits
ByLink: TypeAlias = ArrayLike | Mapping[Any, float] | pd.Series


class Simulation:
    """A match that you step yourself, and between whose rounds you can look and make changes.

    It takes the arguments of `play`, but for `progress`, and gives the same run as `play` does with the same events.
    With `out`, the run is saved when the last round has been played, or on `close`.
    """

    def __init__(
        self,
        game: GameLike,
        agents: AgentLike | Sequence[AgentLike],
        rounds: int | None = None,
        *,
        seed: int | None = None,
        mode: str | None = None,
        feedback: FeedbackLike | None = None,
        log: str | int = "auto",
        out: Folder | None = None,
        alternate: bool = False,
        averaging: str = "uniform",
        noise: float = 0.0,
        swap: bool = False,
        switches: int | None = None,
        by_seat: bool = False,
        start: StartLike | None = None,
        log_links: bool = False,
        title: str | None = None,
    ) -> None:
        if is_environment(game):
            raise InputError("a Simulation takes a game; an environment has its own step")
        options = options_in(locals())
        match, self._scenario = open_match(game, agents, options, seed, log, start, log_links, title)
        self._claim = contextlib.ExitStack()
        self._folder = None if out is None else self._claim.enter_context(new_folder(Path(out)))
        self._finished: Run | None = None
        self._changed_before_start = False
        with self._claim:
            self._begin(match)
            self._claim = self._claim.pop_all()

    def _begin(self, match: Match) -> None:
        match.state.shows_links = True
        match.has_periods |= self._folder is not None and match.layout.closes  # a file's columns cannot change later
        self._match = match
        self._controls: Controls | None = None
        self._live = LiveRun(match, self._scenario, self._folder)

    # Stepping.

    @property
    def round(self) -> int:
        """How many rounds, or days, have been played."""
        return self._live.round

    @property
    def rounds(self) -> int:
        """The horizon, for which the agents are tuned."""
        return self._match.options.rounds

    @property
    def done(self) -> bool:
        return self._live.round == self._live.stop

    def step(self, rounds: int = 1) -> None:
        """Play that many more."""
        if type(rounds) is not int or rounds < 1:  # the full check costs as much as a small day
            rounds = whole("the rounds of a step", rounds)
        live = self._live
        until = live.round + rounds
        if until > live.stop:
            raise self._refusal(f"{rounds:,} more cannot be played")
        if self._changed_before_start:  # the start depends on day 1's conditions
            old = self._with_changes()
            self._begin(Match(old.game, old.agents, old.options, logs_links=old.logs_links))
            self._changed_before_start = False
            live = self._live
        if rounds <= FEW_ROUNDS:
            live.play_to(until)
        else:
            self._play_in_chunks(until)
        if until == live.stop:
            self.close()

    def _play_in_chunks(self, until: int) -> None:
        sizes = chunk_sizes(FEW_ROUNDS)
        while self.round < until:
            with self._match.game.with_spare_threads(self._match):
                self._live.play_to(min(self.round + next(sizes), until))

    def change(
        self,
        *,
        link: Hashable | Sequence[Hashable] = None,
        closed: bool | ByLink | None = None,
        toll: float | ByLink | None = None,
        capacity: float | ByLink | None = None,
        demand: float | None = None,
        until: int | None = None,
    ) -> None:
        """An event from the next day on, to day `until` or to the end. One that is refused changes nothing."""
        if self.done:
            raise self._refusal("a change would have no effect")
        event = {"link": link, "closed": closed, "toll": toll, "capacity": capacity, "demand": demand}
        try:
            self._controls = self._controls or self._match.game.controls(self._match)
            self._match.add_event(self._controls, {"until": until, **event})
        except InputError as fault:
            raise InputError(f"the change for round {self.round + 1:,}: {fault}") from None
        self._changed_before_start = not self.round

    def _with_changes(self) -> Match:
        """The match, with its game brought up to date."""
        if self._controls:
            self._match.game = self._controls.game()
        return self._match

    def _refusal(self, what: str) -> InputError:
        if self._live.stop < self.rounds:
            return InputError(f"the simulation has been closed, so {what}")
        return InputError(f"{self.round:,} of {self.rounds:,} rounds have been played, so {what}")

    # Looking.

    @property
    def rewards(self) -> Floats:
        """Each seat's in the last round, in the order of the game's seats."""
        self._require_played()
        rewards: Floats = 0.0 - self._match.seats.every("paid")
        return rewards

    @property
    def actions(self) -> Ints:
        """Each seat's in the last round; -1 where none was drawn from a list."""
        self._require_played()
        drawn: Ints = self._match.seats.every("action").copy()
        return drawn if self._match.state.sampled else np.full_like(drawn, -1)

    def strategy(self, seat: int | str = 0) -> pd.Series:
        """What a seat's agent means to play next, by label."""
        self._require_played()
        match = self._match
        number = match.game.seat_number(seat)
        labels = match.game.labels(match, number, match.action_numbers(number))
        return pd.Series(match.vector("strategy", number).copy(), list(labels), name=match.game.seats[number])

    @property
    def flows(self) -> Floats:
        """Each link's flow on the last day, in the network's order. It is 0 before day 1."""
        self._network()
        flows: Floats = self._match.state.link_flow.copy()
        return flows

    @property
    def times(self) -> Floats:
        """Each link's travel time on the last day, without tolls. A closed link's is infinite."""
        self._network()
        times: Floats = self._match.state.link_time.copy()
        return times

    @property
    def total_time(self) -> float:
        """The sum of flow times travel time on the last day."""
        flows = self.flows
        return float(flows @ np.where(flows > 0, self.times, 0.0))

    @property
    def links(self) -> pd.DataFrame:
        """The last day's flows and times, with a row for each link's name."""
        names = pd.Index(self._network().link_names, name="link")
        return pd.DataFrame({"flow": self.flows, "time": self.times}, names)

    def _network(self) -> Network:
        game = self._match.game
        if (network := game.roads()) is None:
            raise InputError(f"{game.name} has no traffic on links; look at rewards, actions or strategy()")
        return network

    def _require_played(self) -> None:
        if not self.round:
            raise InputError("no round has been played yet; call step() first")

    # Its run.

    @property
    def run(self) -> Run:
        """The run so far, which later steps leave as it is."""
        if self._finished:
            return self._finished
        self._require_played()
        if self._folder:
            raise InputError("the log is streaming to its folder; play the remaining rounds, or call close() first")
        self._with_changes()
        return self._live.so_far()

    def close(self) -> None:
        """End the match here. With `out`, this saves what has been played."""
        if self._finished:
            return
        self._live.stop_at(self.round)
        with self._claim:
            if self.round:
                self._with_changes()
                self._finished = self._live.finish()
                warn_out_of_reach(self._finished.held_back)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Simulation of {self._match.game.name}: {self.round:,} of {self.rounds:,} rounds played>"
