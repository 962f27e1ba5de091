"""Route sets that grow: when they look back over the match, and how a route enters."""

import math

from arena.core.compiled import Floats, helper
from arena.engine.requests import pause_for_room, replace_action
from arena.engine.state import MatchState, SeatState
from arena.networks.routes import Routes

BETTER = 1 - 1e-9  # a route must beat those that are held by more than rounding


@helper
def is_review_day(day: int) -> bool:
    """On a period's days 1, 4, 9, ... a set admits the best route in hindsight, which may never be a day's shortest.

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
def admit(seat: SeatState, slot: int, route: int, cost: float, best_today: bool) -> None:
    """Have the engine clear the slot for a new action, and name it after the route, which had that cost today."""
    replace_action(seat, slot, cost, best_today)
    seat.outcome.names[slot] = route


@helper
def ask_for_room(state: MatchState, routes: Routes, spare: int) -> None:
    """Pause the match if the tree of routes could not take another day's."""
    if routes.size + spare > len(routes.parent):
        pause_for_room(state)
