"""A game with agents in its seats, ready to be played any number of times."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arena.agent.base import Agent
from arena.core.compiled import Ints
from arena.core.compiled.faults import FAULTS, describe_round
from arena.core.errors import InputError
from arena.engine.game import Controls, Game
from arena.engine.groups import Groups, group_seats
from arena.engine.log import AFTER_LEARNING, BEFORE_LEARNING, Records, log_round, record_type
from arena.engine.loop import WHOLE_ROUND, advance, restart
from arena.engine.options import MatchOptions
from arena.engine.seating import feedback_by_seat, fill_seats, open_observations, seat_agents, set_loss_ranges
from arena.engine.stage import NOTHING_DUE, Stage
from arena.engine.state import GAME_FAILED, NEEDS_ROOM, NO_DISTRIBUTION, OUT_OF_RANGE, RUNNING
from arena.engine.swap_regret import compare, make_comparators


class Match(Stage):
    """Call `restart`, then `play`. The agents take the seats in turn, so one agent fills them all."""

    def __init__(
        self,
        game: Game,
        agents: Sequence[Agent],
        options: MatchOptions,
        logs_strategies: bool = True,
        logs_links: bool = False,
    ) -> None:
        if logs_links and game.roads() is None:
            raise InputError(f"log_links is for route choice, and {game.name} has no traffic on links")
        self.logs_strategies = logs_strategies
        self._periods = len(game.period_starts)  # at most
        self.has_periods = self._periods > 1
        compares = options.swap or options.switches is not None
        self.game = game = game.with_fixed_actions() if compares else game
        agents = fill_seats(game, agents)
        feedback = feedback_by_seat(game, options)
        super().__init__(game.lay_out(agents, options.rounds), agents, options, feedback)
        self.state.shows_links = self.logs_links = logs_links
        self.callbacks = seat_agents(game, self)
        self.observed = open_observations(self)
        set_loss_ranges(game, self)
        self.state.game, self.state.rules = game.install(self)
        if compares:
            self._keep_comparators()

    def _keep_comparators(self) -> None:
        if any(setting.graph for setting in self.layout.settings):
            raise InputError("swap and tracking regret need a list of actions, and a seat here chooses among paths")
        comparators = make_comparators(np.diff(self.starts), self.options.swap, self.options.switches)
        self.seats.bind("comparators", comparators, None, np.arange(len(self.agents)))
        self.state.comparer = compare

    def restart(self, seed: int, episode: int = 0) -> None:
        restart(episode, self.state, seed)
        if FAULTS:
            self.check()

    def play(self, until: int, phases: int = WHOLE_ROUND) -> None:
        advance(phases, self.state, until)
        while (halted := self.state.halted) == NEEDS_ROOM:
            self.game.make_room(self)
            self.state.halted = RUNNING
            advance(phases, self.state, until)
        if halted or FAULTS:
            self.check()

    def add_event(self, controls: Controls, event: Mapping[str, object]) -> None:
        """`game` stays as it was, for the caller to replace when it is needed."""
        controls.add(event)
        self._periods += 2  # where it begins, and where it ends
        self.has_periods |= self.state.round > 0
        self._make_room_for_periods()

    def check(self) -> None:
        """Raise whatever has stopped the match. `state.focus` is then the seat at fault."""
        self.game.check(self)
        failed = np.flatnonzero(self.seats.every("failed")).tolist()
        faults = [FAULTS.pop(self.seats[seat].address, None) for seat in failed]
        if failed:
            seat = self.state.focus = failed[0]
            if faults[0] is None:
                raise InputError(f"{self._occupant(seat)} has failed, so this match cannot go on")
            raise self.agents[seat].blame(faults[0], describe_round(self.seats[seat].round))
        seat = self.state.focus
        if self.state.halted == GAME_FAILED:
            raise InputError(f"{self.game.name} has failed, so this match cannot go on")
        if self.state.halted == NO_DISTRIBUTION:
            when = describe_round(self.state.round + 1)
            raise InputError(f"{self._occupant(seat)} gave no distribution {when}: {self.vector('strategy', seat)}")
        if self.state.halted == OUT_OF_RANGE:
            most = 0.0 - self.seats[seat].low
            least = most - self.seats[seat].span
            raise InputError(
                f"{self.game.name} gave seat {self.game.seats[seat]} the payoffs {0.0 - self.vector('cost', seat)} "
                f"{describe_round(self.state.round)}, outside its range from {least:g} to {most:g}"
            )

    def _occupant(self, seat: int) -> str:
        return f"{self.agents[seat]} in seat {self.game.seats[seat]}"

    @functools.cached_property
    def groups(self) -> Groups:
        """Sets the match up for logging."""
        groups = group_seats(
            self.game, self.agents, self.layout, self.seats, self.options.by_seat, self.logs_strategies
        )
        self.state.set(groups=len(groups.names), columns=groups.columns, logger=log_round)
        self.state.measures = np.zeros(len(self.game.measures))
        if self.logs_links:
            self.state.links = len(self.state.link_flow)
        self._make_room_for_periods()
        return groups

    @property
    def _period_type(self) -> np.dtype[Any]:
        return record_type(len(self.game.measures), self.state.groups)

    def _make_room_for_periods(self) -> None:
        needed = self._periods - 1
        if needed > self.state.array_shape("period_rows", 0)[0]:
            rows = np.zeros((2 * needed, self._period_type.itemsize // 8))
            if ended := self.state.period:
                rows[:ended] = self.state.period_rows[:ended]
            self.state.period_rows = rows

    def period_of(self, rounds: Ints) -> Ints:
        """Of rounds that have been played, counting from 1."""
        periods: Ints = 1 + self.ended_periods()["round"].searchsorted(rounds)
        return periods

    def ended_periods(self) -> Records:
        """The measures and the seats' lines on the last round of each period before the present one."""
        if not self.state.period:
            return np.zeros(0, self._period_type)
        records: Records = self.state.period_rows[: self.state.period].copy().view(self._period_type)[:, 0]
        return records

    @functools.cached_property
    def record_type(self) -> np.dtype[Any]:
        names, _, _, columns = self.groups
        return record_type(len(self.game.measures), len(names), columns, self.layout.grows, self.state.links)

    @property
    def row_width(self) -> int:
        """The numbers in a logged round."""
        return self.record_type.itemsize // 8

    def log_at(self, rounds: Ints) -> None:
        """Start a new log, of these coming rounds in rising order."""
        due = np.concatenate([rounds, NOTHING_DUE, NOTHING_DUE])
        self.state.set(rows=np.empty((len(rounds) + 1, self.row_width)), due=due, logged=0, next_due=due[0])

    def log_now(self) -> None:
        """Log the round just played, out of turn. The strategies are by now those of the next round."""
        for call in BEFORE_LEARNING, AFTER_LEARNING:
            log_round(call, self.state, self.state.round)

    def logged(self) -> Records:
        records: Records = self.state.rows[: self.state.logged].view(self.record_type)[:, 0]
        return records
