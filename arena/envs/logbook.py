"""What has been logged of one environment's episodes, and of its clones'."""

from __future__ import annotations

import uuid
import weakref
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from arena.core.errors import InputError
from arena.engine.batch import MatchBatch
from arena.engine.log import Records
from arena.runs.recording import POINTS, Recording, join_episodes
from arena.runs.schedule import Schedule
from arena.runs.trajectory import BUILDERS


class Logbook:
    """Watches the batch itself, and so sees every episode, whichever wrapper begins it."""

    def __init__(self, batch: MatchBatch, log: str | int) -> None:
        Schedule(log, 1)  # refuses a bad `log` now, and not at the first reset
        self.batch = batch
        self.log = log
        self.is_open = False  # the batch's present episode is being logged here
        self._clear()
        batch.watcher = self

    def _clear(self) -> None:
        self.episode = 0 if self.is_open else -1
        self.pieces: dict[str, list[pa.Table]] = {name: [] for name in BUILDERS}
        self.latest: tuple[int, Records] | None = None  # copy 0's last row, after the number of its match
        self.collected = 0  # the round up to which this episode is in `pieces`

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.is_open:
            self.batch.watcher = self

    def branch_off(self) -> None:
        """This is a clone, and the original has the past. The present episode counts only if it is played on."""
        self._clear()
        self.collected = self.batch.round
        if not self.batch.is_running:
            self.episode = -1

    def episode_ends(self) -> None:
        self.collect()
        self.is_open = False

    def episode_begins(self) -> None:
        self.episode += 1
        self.collected = 0
        self.is_open = True
        self._schedule()

    def _schedule(self) -> None:
        rounds = self.batch.last_round
        due = Schedule(self.log, rounds, points=POINTS).between(self.batch.round, rounds)
        for match in self.batch.matches:
            match.log_at(due)

    def collect(self) -> None:
        """Move the episode's rows so far into `pieces`, with the latest round's."""
        if not self.is_open or self.batch.round == self.collected:
            return
        for copy, match in enumerate(self.batch.matches):
            if match.state.round not in match.logged()["round"][-1:]:
                match.log_now()
            rows = match.logged()
            if copy == 0:
                self.latest = self.batch.state.current[0], rows[-1, ...]
            for name, build in BUILDERS.items():
                table = build(match, rows)
                for key, value in ("episode", self.episode), ("env", copy):
                    table = table.add_column(0, key, pa.array(np.full(len(table), value)))
                self.pieces[name].append(table)
        self.collected = self.batch.round
        self._schedule()


class Tape:
    """The logbooks of a recorder and of its clones in one process, such as SuperSuit makes."""

    living: ClassVar[weakref.WeakValueDictionary[str, Tape]] = weakref.WeakValueDictionary()

    def __init__(self, logbooks: list[Logbook], name: str | None = None) -> None:
        self.logbooks = logbooks
        self.name = name or uuid.uuid4().hex
        Tape.living[self.name] = self

    @staticmethod
    def find(logbooks: list[Logbook], name: str) -> Tape:
        """The tape that was pickled, or if that is gone, a new one with all that it held."""
        return Tape.living.get(name) or Tape(logbooks, name)

    def __reduce__(self) -> tuple[object, ...]:
        return Tape.find, (self.logbooks, self.name)

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def add(self, logbook: Logbook) -> None:
        if logbook not in self.logbooks:
            self.logbooks.append(logbook)

    def recording(self) -> Recording:
        """The copies are numbered on through the logbooks that have something in them."""
        pieces: dict[str, list[pa.Table]] = {name: [] for name in BUILDERS}
        latest = []
        copies = 0
        for logbook in self.logbooks:
            logbook.collect()
            if logbook.latest:
                number, row = logbook.latest
                latest.append((logbook.batch.all_matches[number], row))
                for name, parts in logbook.pieces.items():
                    table = pa.concat_tables(parts, promote_options="default")
                    pieces[name].append(table.set_column(0, "env", pa.array(table["env"].to_numpy() + copies)))
                copies += logbook.batch.copies
        if not latest:
            raise InputError("nothing has been recorded yet; reset and step the environment first")
        return join_episodes(pieces, *latest[0])
