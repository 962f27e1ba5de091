"""A child process for matches with users' code in them, so that one which hangs or dies takes only its own match.

It guards against accidents, not against malice: the child has its parent's rights.
"""

import contextlib
import mmap
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import IO, Any

from arena.tournaments.fixtures import MatchResult, open_fixture, player
from arena.tournaments.plan import TournamentPlan

SIDE, DEADLINE = range(2)  # in the shared clock: whose code is running (or -1), and when its time is up
GRACE = 60.0  # seconds for starting and compiling, which are nobody's fault


class Sandbox:
    def __init__(self, package: bytes) -> None:
        self.package = package
        self.child: subprocess.Popen[bytes] | None = None

    def _start(self) -> None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "clock")
            path.write_bytes(bytes(16))
            self.clock = _open_clock(path)
            command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
            self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self.answers: queue.Queue[Any] = queue.Queue()
            threading.Thread(target=_relay, args=(self.child.stdout, self.answers), daemon=True).start()
            self._send((sys.path, path, self.package))
            if self.answers.get() is None:
                self.close()
                raise RuntimeError("the process for users' agents could not load them; its error is printed above")

    def _send(self, message: Any) -> None:
        assert self.child and self.child.stdin
        with contextlib.suppress(BrokenPipeError):  # its death is noticed where the answer is awaited
            self.child.stdin.write(pickle.dumps(message))
            self.child.stdin.flush()

    def play(self, plan: TournamentPlan, match: int) -> MatchResult:
        if self.child is None:
            self._start()
        self.clock[SIDE], latest = -1, time.time() + GRACE + 2 * plan.time_limit
        self._send(match)
        while True:
            try:
                answer = self.answers.get(timeout=0.05)
            except queue.Empty:
                if time.time() < (self.clock[DEADLINE] + 0.1 if self.clock[SIDE] >= 0 else latest):
                    continue
                answer = MatchResult(match, [], (), _too_slow(plan))
            if answer and (answer.numbers or answer.failed):
                return MatchResult(*answer)
            side, status = int(self.clock[SIDE]), self.close()
            error = answer.error if answer else f"its process died with status {status}"
            return MatchResult(match, [], (side,) if side >= 0 else _suspects(plan, match), error)

    def close(self) -> int | None:
        child, self.child = self.child, None
        if child is None:
            return None
        with contextlib.suppress(BrokenPipeError, subprocess.TimeoutExpired):
            child.stdin.close()  # type: ignore[union-attr]
            child.wait(0.2)
        child.kill()
        return child.wait()


def _too_slow(plan: TournamentPlan) -> str:
    return f"it passed the time limit of {plan.time_limit:g} s"


def _suspects(plan: TournamentPlan, match: int) -> tuple[int, ...]:
    entrants = plan.fixtures[match // plan.repeats].entrants
    return tuple(side for side, agent in enumerate(entrants) if not plan.agents[agent].is_trusted())


def _open_clock(path: Path) -> Any:
    with path.open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("d")


def _relay(stream: IO[bytes], inbox: queue.Queue[Any]) -> None:
    with stream, contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(stream))
    inbox.put(None)


def serve() -> None:
    """The child: play the matches that are asked for, until the parent hangs up or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what an agent prints must not be taken for an answer
    sys.stdout, inbox = sys.stderr, queue.Queue[Any]()

    def listen() -> None:
        _relay(requests, inbox)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    sys.path[:], path, package = inbox.get()
    plan, clock = pickle.loads(package), _open_clock(path)
    answers.write(pickle.dumps(True))
    while (match := inbox.get()) is not None:
        answers.write(pickle.dumps(_play_timed(plan, match, clock)))


def _play_timed(plan: TournamentPlan, number: int, clock: Any) -> MatchResult:
    left, match = [plan.time_limit] * 2, open_fixture(plan, number // plan.repeats)

    def tick(seat: int) -> None:
        if seat >= 0:
            clock[DEADLINE], clock[SIDE] = time.time() + left[seat % 2], seat % 2
            return
        side, clock[SIDE] = int(clock[SIDE]), -1
        left[side] = clock[DEADLINE] - time.time()
        if left[side] < 0:
            raise _OutOfTime

    for host in match.callbacks:
        host.clock = tick
    try:
        return player(plan, match)(number)
    except _OutOfTime:
        error = _too_slow(plan)
    except BaseException as fault:
        error = f"{type(fault).__name__}: {fault}"[:500]
    return MatchResult(number, [], (match.state.focus % 2,), error)


class _OutOfTime(Exception):
    pass
