"""Route sets that grow: when they look back over the match, and how a route enters."""

import math

from arena.engine.board import NEEDS_ROOM, Board, Place
from arena.networks.routes import Routes
from arena_agents.core.native import Floats, helper, invoke
from arena_agents.core.seat import ADMIT

BETTER = 1 - 1e-9  # a route must beat those that are held by more than rounding


@helper
def is_review_day(day: int) -> bool:
    """On days 1, 4, 9, ... a set admits the best route in hindsight, which may never be a day's shortest.

    A new leader then waits no more than 2 sqrt(t) days, and the searches cost next to nothing.
    """
    root = int(math.sqrt(day))
    return root * root == day


@helper
def least_likely(shares: Floats, kept: int) -> int:
    """The slot to give up in a full set, whose first `kept` routes always stay."""
    slot = kept
    for i in range(kept + 1, len(shares)):
        slot = i if shares[i] < shares[slot] else slot
    return slot


@helper
def admit(seat: Place, slot: int, route: int, best_today: bool) -> None:
    seat.n = max(seat.n, slot + 1)
    seat.newcomer = slot
    seat.names[slot] = route
    seat.average[slot] = 0.0
    seat.signal[slot] = 0.0 if best_today else math.inf
    invoke(seat.kernel, ADMIT, seat, seat.own)


@helper
def ask_for_room(board: Board, routes: Routes, spare: int) -> None:
    if routes.size + spare > len(routes.parent):
        board.halted = NEEDS_ROOM
