"""A child process for tasks with users' code in them, so that one which hangs or dies takes only its own task.

It guards against accidents, not against malice: the child has its parent's rights. It is started as a new program,
since `multiprocessing` would run the user's script again, and may not start a child from a Dask worker.
"""

import collections
import contextlib
import mmap
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from multiprocessing import connection
from pathlib import Path
from typing import Any

import numpy as np

from arena.core.compiled import Ints
from arena.core.errors import InputError

NOBODY = -1
SAMPLE_SECONDS = 0.005  # between looks at whose code is running
LONGEST_SAMPLE = 0.1  # a longer wait means that the parent was held up, which is no party's fault


class Stopped(Exception):
    """The child died, or was killed for its time. `party` is whose code it was running, or NOBODY."""

    def __init__(self, party: int, reason: str) -> None:
        super().__init__(reason)
        self.party = party


class Sandbox:
    """`package` is a pickled function `work(task, running)`, which the child calls for each task.

    While a party's code runs, the work keeps that party's number in `running[0]`, and otherwise NOBODY. The parent
    samples this, and gives each party `time_limit` seconds in a task. All other time, such as compiling, is free.
    """

    def __init__(self, package: bytes, time_limit: float) -> None:
        self.package = package
        self.time_limit = time_limit
        self._child: subprocess.Popen[bytes] | None = None

    def run(self, task: Any) -> Any:
        """The work's answer. Raises `Stopped`, or what the work raised."""
        child = self._child or self._start()
        self._running[0] = NOBODY
        try:
            self._connection.send(task)
            self._await_answer(child)
            answer = self._connection.recv()
        except (EOFError, OSError):
            party = int(self._running[0])
            raise Stopped(party, f"its process died with status {self.close()}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _await_answer(self, child: subprocess.Popen[bytes]) -> None:
        spent: dict[int, float] = collections.defaultdict(float)
        before = time.monotonic()
        while not self._connection.poll(SAMPLE_SECONDS):
            if child.poll() is not None:  # a process that it forked may be holding the connection open
                raise EOFError
            party = int(self._running[0])
            now = time.monotonic()
            spent[party] += min(now - before, LONGEST_SAMPLE)
            before = now
            if party != NOBODY and spent[party] > self.time_limit:
                self.close()
                raise Stopped(party, f"it passed the time limit of {self.time_limit:g} s")

    def _start(self) -> subprocess.Popen[bytes]:
        self._connection, childs_end = connection.Pipe()
        with childs_end:
            child = self._child = _launch(childs_end.fileno())
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "running")
            path.write_bytes(bytes(8))
            self._running = _shared_numbers(path)
            try:
                self._connection.send((sys.path, path, self.package))
                self._connection.recv()
            except (EOFError, OSError):
                self.close()
                raise RuntimeError("the process for users' code could not load it; the error is above") from None
        return child

    def close(self) -> int | None:
        """End the child, if there is one, and return its exit status. The next task starts another."""
        child = self._child
        if child is None:
            return None
        self._child = None
        self._connection.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.communicate(timeout=0.2)  # which closes its standard input
        child.kill()
        return child.wait()


def _launch(handle: int) -> subprocess.Popen[bytes]:
    """Start a child that inherits its end of the connection."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({handle})"]
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        inherited = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
        return subprocess.Popen(command, stdin=subprocess.PIPE, startupinfo=inherited)
    return subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[handle])


def _shared_numbers(path: Path) -> Ints:
    with path.open("r+b") as file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0), np.int64)


def serve(handle: int) -> None:
    """The child: do the tasks that are sent, until the parent hangs up or dies."""
    _detach()
    if sys.platform == "win32":
        parent = connection.PipeConnection(handle)
    else:
        parent = connection.Connection(handle)
    with contextlib.suppress(EOFError, ConnectionError):
        sys.path[:], path, package = parent.recv()
        work = pickle.loads(package)
        running = _shared_numbers(path)
        parent.send("ready")
        while True:
            task = parent.recv()
            try:
                answer = work(task, running)
            except InputError as error:
                answer = InputError(str(error))
            except Exception:
                answer = RuntimeError(traceback.format_exc())
            parent.send(answer)


def _detach() -> None:
    """Leave Ctrl-C and standard output to the parent, and end when it closes standard input, even in mid-task."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    def follow_parent() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
