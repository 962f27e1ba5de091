"""Running compiled work in pieces of a few tens of milliseconds, which leaves room for progress and Ctrl-C."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

Progress = Callable[[float], None]  # told the fraction done
CHUNK_SECONDS = 0.04


def chunk_sizes(first: int, most: int = 10**9) -> Iterator[int]:
    """Endless sizes, each fitted to how long the caller took over the one before."""
    size = max(1, min(first, most))
    while True:
        start = time.perf_counter()
        yield size
        speedup = CHUNK_SECONDS / (time.perf_counter() - start + 1e-9)
        size = max(1, min(int(size * min(speedup, 16)), most))


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event, so that work can stop at a clean place. A second one raises as usual."""
    pressed = threading.Event()
    main = threading.current_thread() is threading.main_thread()
    if not main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return

    def note(*_: object) -> None:
        if pressed.is_set():
            raise KeyboardInterrupt
        pressed.set()

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
