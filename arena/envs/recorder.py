"""Logging an environment while someone else's trainer steps it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, overload

import gymnasium
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper, BaseWrapper

from arena.core.errors import InputError
from arena.envs.logbook import Logbook, Tape
from arena.runs.reach import warn_out_of_reach
from arena.runs.recording import Recording
from arena.runs.stepping import batch_of, wrappers_of


class Recorder:
    """What the four wrappers share. `run` may be read at any time."""

    def __init__(self, env: Any, log: str | int = "auto") -> None:
        batch = batch_of(env)
        if batch is None:
            raise InputError("record takes one of arena's environments, in any wrappers")
        if any(isinstance(wrapper, Recorder) for wrapper in wrappers_of(env)):
            raise InputError("this environment is in a recorder already; read that one's run")
        super().__init__(env)  # type: ignore[call-arg]
        self._logbook = Logbook(batch, log)
        self._tape = Tape([self._logbook])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._logbook not in self._tape.logbooks:
            self._logbook.branch_off()
            if self._logbook.is_open:
                self._tape.add(self._logbook)

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> Any:
        self._tape.add(self._logbook)
        self._logbook.batch.watcher = self._logbook
        return super().reset(seed=seed, options=options)  # type: ignore[misc]

    @property
    def run(self) -> Recording:
        recording = self._tape.recording()
        warn_out_of_reach(recording.summary.get("out_of_reach", ()))
        return recording


class ParallelRecorder(Recorder, BaseParallelWrapper):  # type: ignore[misc]
    pass


class AECRecorder(Recorder, BaseWrapper):  # type: ignore[misc]
    pass


class SingleRecorder(Recorder, gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Any, Any], log: str | int = "auto") -> None:
        RecordConstructorArgs.__init__(self, log=log)  # so that its spec can make another
        super().__init__(env, log)


class VectorRecorder(Recorder, VectorWrapper):
    pass


@overload
def record(env: gymnasium.Env[Any, Any], log: str | int = "auto") -> SingleRecorder: ...
@overload
def record(env: VectorEnv[Any, Any, Any], log: str | int = "auto") -> VectorRecorder: ...
@overload
def record(env: ParallelEnv | AECEnv, log: str | int = "auto") -> ParallelRecorder | AECRecorder: ...
def record(
    env: ParallelEnv | AECEnv | gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Any], log: str | int = "auto"
) -> Recorder:
    """Wrap a Parallel, AEC, Gymnasium or vector environment of arena's. The wrapper's `run` is what it has logged.

    `log` is "auto" for 20 rounds of each episode, "all", or N for every Nth.
    """
    kinds: dict[type, type[Recorder]] = {
        ParallelEnv: ParallelRecorder,
        AECEnv: AECRecorder,
        VectorEnv: VectorRecorder,
        gymnasium.Env: SingleRecorder,
    }
    for kind, wrapper in kinds.items():
        if isinstance(env, kind):
            return wrapper(env, log)
    raise InputError(f"record takes a PettingZoo or Gymnasium environment, not {env!r:.60}")
