"""Logging an environment while someone else's trainer steps it."""

from __future__ import annotations

import uuid
import weakref
from typing import Any, ClassVar

import gymnasium
import numpy as np
import pyarrow as pa
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper, BaseWrapper

from arena.core.errors import InputError
from arena.engine.match import Match
from arena.runs.reach import warn_out_of_reach
from arena.runs.recording import POINTS, Recording, join_episodes
from arena.runs.schedule import Schedule
from arena.runs.trajectory import BUILDERS


class Tape:
    """What has been logged. Clones of a recorder in one process, as SuperSuit makes, all write to one tape."""

    living: ClassVar[weakref.WeakValueDictionary[str, Tape]] = weakref.WeakValueDictionary()

    def __init__(self, name: str) -> None:
        self.name, self.copies, Tape.living[name] = name, 0, self
        self.pieces: dict[str, list[pa.Table]] = {name: [] for name in BUILDERS}
        self.recorders: list[Recorder] = []
        self.latest: tuple[Match, Any] | None = None

    @staticmethod
    def find(name: str) -> Tape:
        return Tape.living.get(name) or Tape(name)

    def __reduce__(self) -> Any:
        return Tape.find, (self.name,)


class Recorder:
    """What the four wrappers share. `run` may be read at any time."""

    env: Any

    def _open(self, log: str | int) -> None:
        if not hasattr(self.env.unwrapped, "matches"):
            raise InputError("record takes one of arena's environments, in any wrappers")
        Schedule(log, 1)
        if hasattr(self.env.unwrapped, "fleet"):
            self.env.unwrapped.fleet.keep_books()
        self._log, self._tape, self._episode, self._over = log, Tape(uuid.uuid4().hex), -1, False
        self._watched: list[Match] = []
        self._first_copy = 0

    def _begin(self) -> None:
        """Call after a reset."""
        self._watched, self._episode, self._over = self.env.unwrapped.matches, self._episode + 1, False
        if self not in self._tape.recorders:
            self._tape.recorders.append(self)
            self._first_copy, self._tape.copies = self._tape.copies, self._tape.copies + len(self._watched)
        self._arm()

    def _arm(self) -> None:
        core, first = self.env.unwrapped, self._watched[0]
        rounds = getattr(core, "fleet", core).max_cycles
        due = Schedule(self._log, rounds, points=POINTS).between(first.state.round, rounds)
        for match in self._watched:
            match.log_at(due)

    def _collect(self) -> None:
        """Move the episode's rows so far to the tape, with the latest round's."""
        for copy, match in enumerate(self._watched, self._first_copy):
            if match.state.round not in (0, *match.logged()["round"][-1:]):
                match.log_now()
            if len(rows := match.logged()):
                self._tape.latest = (match, rows[-1, ...]) if copy == 0 else self._tape.latest
                for name, build in BUILDERS.items():
                    table = build(match, rows)
                    for key, value in ("episode", self._episode), ("env", copy):
                        table = table.add_column(0, key, pa.array(np.full(len(table), value)))
                    self._tape.pieces[name].append(table)
        if self._watched:
            self._arm()

    def reset(self, *arguments: Any, **options: Any) -> Any:
        self._collect()
        result = super().reset(*arguments, **options)  # type: ignore[misc]
        self._begin()
        return result

    @property
    def run(self) -> Recording:
        for recorder in self._tape.recorders:
            recorder._collect()
        if not self._tape.latest:
            raise InputError("nothing has been recorded yet; reset and step the environment first")
        recording = join_episodes(self._tape.pieces, *self._tape.latest)
        warn_out_of_reach(recording.summary.get("out_of_reach", ()))
        return recording


class ParallelRecorder(Recorder, BaseParallelWrapper):  # type: ignore[misc]
    pass


class AECRecorder(Recorder, BaseWrapper):  # type: ignore[misc]
    pass


class SingleRecorder(Recorder, gymnasium.Wrapper[Any, Any, Any, Any]):
    pass


class VectorRecorder(Recorder, gymnasium.vector.VectorWrapper):
    def step(self, actions: Any) -> Any:
        if self._over:  # this step only resets, and plays no round
            self._collect()
        result = super().step(actions)
        if self._over:
            self._begin()
        self._over = bool(result[3][0])
        return result


def record(env: Any, log: str | int = "auto") -> Any:
    """Wrap a Parallel, AEC, Gymnasium or vector environment of arena's. The wrapper's `run` is what it has logged.

    `log` is "auto" for 20 rounds of each episode, "all", or N for every Nth.
    """
    kinds = {
        ParallelEnv: ParallelRecorder,
        AECEnv: AECRecorder,
        gymnasium.vector.VectorEnv: VectorRecorder,
        gymnasium.Env: SingleRecorder,
    }
    for kind, wrapper in kinds.items():
        if isinstance(env, kind):
            recorder = wrapper(env)
            recorder._open(log)
            return recorder
    raise InputError(f"record takes a PettingZoo or Gymnasium environment, not {env!r:.60}")
