"""Spreading tasks over this process, joblib's workers or a Dask cluster."""

import functools
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from arena.core.checks import whole
from arena.core.errors import InputError

Answer = TypeVar("Answer")


def count_workers(jobs: int) -> int:
    """-1 means one for each processor."""
    if jobs != -1:
        return whole("jobs", jobs, 1, 1024)
    import joblib

    return int(joblib.cpu_count())


def scatter(work: Callable[[Any], Answer], tasks: Iterable[Any], jobs: int, scheduler: str | None) -> Iterator[Answer]:
    """The answers, in the order in which they are finished."""
    if scheduler is not None:
        yield from _on_cluster(work, iter(tasks), scheduler)
    elif count_workers(jobs) == 1:
        yield from map(work, tasks)
    else:
        import joblib

        with joblib.parallel_config("loky", initializer=_follow_parent, inner_max_num_threads=1):
            run = joblib.Parallel(count_workers(jobs), return_as="generator_unordered", batch_size=1)
            yield from run(map(joblib.delayed(work), tasks))


def _follow_parent() -> None:
    """End this worker when its parent ends, even by kill -9."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def _on_cluster(work: Callable[[Any], Answer], tasks: Iterator[Any], scheduler: str) -> Iterator[Answer]:
    """Dask itself plays again whatever a lost worker held."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError('a scheduler needs Dask: install arena with its "dask" extra') from None
    try:
        client = Client(scheduler, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        submit = functools.partial(client.submit, work, pure=False)
        running = as_completed(loop=client.loop)
        while True:
            room = 4 * max(sum(client.nthreads().values()), 1) - running.count()
            running.update([submit(task) for task in itertools.islice(tasks, max(room, 0))])
            if running.is_empty():
                return
            yield from (future.result() for future in running.next_batch())
