"""Showing a sandbox whose code a match is running, be it compiled or Python."""

from collections.abc import Mapping

import numpy as np

from arena.agent.seat import Seat
from arena.core.compiled import Ints, Kernel, Struct, invoke, kernel
from arena.workers.sandbox import NOBODY


class Watch(Struct):
    """Stands between a seat and its agent."""

    kernel: Kernel  # the agent's
    fields: Struct
    party: int
    running: Ints


@kernel
def watched(call: int, seat: Seat, watch: Watch) -> None:
    """Pass the call on to the agent, with its party's number in `running` meanwhile."""
    watch.running[0] = watch.party
    invoke(watch.kernel, call, seat, watch.fields)
    watch.running[0] = NOBODY


def watch_seats(seats: Seat, parties: Mapping[int, int], running: Ints) -> None:
    """`parties` has the party of each row of `seats` that is to be watched."""
    rows = np.array(list(parties))
    watches = Watch(len(rows), party=list(parties.values()))
    watches.bind("running", running)
    for name in "kernel", "fields":
        watches.every(name)[:] = seats.every(name)[rows]
    seats.bind("kernel", watched, rows)
    seats.bind("fields", watches, rows, np.arange(len(rows)))
