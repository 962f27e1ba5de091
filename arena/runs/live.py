"""A match that is under way, with its log so far."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from arena.core.checks import within_limit
from arena.core.compiled import Ints
from arena.engine.log import Records
from arena.engine.match import Match
from arena.results.result import Part, Tables
from arena.runs.periods import period_table
from arena.runs.reach import held_back
from arena.runs.run import Run, run_summary
from arena.runs.schedule import Schedule, logging_width
from arena.runs.trajectory import BATCH_CELLS, Trajectory, final_seats, is_confined

MAX_LOG_CELLS = 300_000_000  # in memory; a log that streams to a folder has no limit
NO_ROUNDS = np.zeros(0, np.int64)


class LiveRun:
    """It starts the match from the scenario's seed. The log does not depend on how the rounds are cut into calls."""

    def __init__(
        self, match: Match, scenario: dict[str, Any], folder: Path | None, advance: Callable[[int], None] | None = None
    ) -> None:
        self.match = match
        self.scenario = scenario
        self._advance = advance or match.play
        self._schedule = Schedule(scenario["log"], match.options.rounds, logging_width(match.game, match.row_width))
        if folder is None:
            cells = len(self._schedule) * match.row_width
            within_limit("logged numbers", cells, MAX_LOG_CELLS, "give out=, or log less often")
        self._trajectory = Trajectory(match, folder)
        self.stop = match.options.rounds
        self._planned = 0  # the round up to which the log has room
        match.restart(scenario["seed"])
        match.log_at(NO_ROUNDS)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_round"}

    @functools.cached_property
    def _round(self) -> memoryview:
        """Several times quicker to read than the struct's field."""
        return self.match.state.every("round").data

    @property
    def round(self) -> int:
        """How many have been played."""
        return self._round[0]

    def stop_at(self, stop: int) -> None:
        """Make that coming round the last, so that it is logged."""
        self.stop = stop
        self._planned = self.round

    def play_to(self, until: int) -> None:
        while until > self._planned:
            if self.round < self._planned:
                self._advance(self._planned)
            self._plan()
        self._advance(until)

    def _plan(self) -> None:
        """Hand over the rows so far, and make room for a batch more."""
        every = self._schedule.every
        until = min(self.round + BATCH_CELLS // self.match.row_width * every + 1, self.stop) if every else self.stop
        due = self._schedule.between(self.round, until)
        self._collect(np.union1d(due, [until]) if until == self.stop < self.match.options.rounds else due)
        self._planned = until

    def _collect(self, due: Ints = NO_ROUNDS) -> None:
        rows = self.match.logged()
        self.match.log_at(due)
        self._planned = self.round
        self._trajectory.add(rows)

    def _unlogged_round(self) -> Records | None:
        """The last round, logged out of turn, unless it is in the log. Its strategies are gone by now."""
        self._collect()
        if self._trajectory.last["round"] == self.round:
            return None
        self.match.log_now()
        rows = self.match.logged()
        self.match.log_at(NO_ROUNDS)
        return rows

    def so_far(self) -> Run:
        """Of a log in memory. The match can go on."""
        late = self._unlogged_round()
        match = copy.copy(self.match)  # which keeps the game as it is now, without later events
        return self._run(match, self._trajectory.tables(match, late), late, dict(Tables(match.game.outcome(match))))

    def finish(self) -> Run:
        """If there is a folder, the run is saved in it."""
        late = self._unlogged_round()
        match = self.match
        run = self._run(match, self._trajectory.close(late), late, dict(match.game.outcome(match)))
        if self._trajectory.folder:
            run.write(self._trajectory.folder)
        return run

    def _run(self, match: Match, log: dict[str, Part], late: Records | None, tables: dict[str, Part]) -> Run:
        last = self._trajectory.last if late is None else late[-1, ...]
        pending = tables.pop("pending", None)
        if match.layout.closes:
            tables["periods"] = functools.partial(period_table, match, match.ended_periods(), last)
        summary = functools.partial(run_summary, match, last, self.scenario, pending)
        run = Run(summary, log | tables, self.scenario | {"played": self.round})
        run.game = match.game
        run.cast = match.agents
        if is_confined(match):  # the rest of the summary can wait until it is asked for
            run.held_back = held_back(final_seats(match, last), self.round)
        return run
