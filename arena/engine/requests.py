"""What a game's kernel may ask of the engine."""

from arena.agent.seat import ADMIT
from arena.core.compiled import helper, invoke
from arena.engine.state import GAME_FAILED, NEEDS_ROOM, MatchState, SeatState


@helper
def begin_with(seat: SeatState, actions: int) -> None:
    """On RESET: the seat starts with fewer actions than it has room for."""
    seat.n = actions


@helper
def replace_action(seat: SeatState, slot: int, best_today: bool) -> None:
    """On GROW: a slot, which may be the first unused one, stands for a new action from now on."""
    seat.n = max(seat.n, slot + 1)
    seat.ledger.total[slot] = 0.0
    seat.ledger.average[slot] = 0.0
    seat.newcomer = slot
    seat.best_today = best_today
    invoke(seat.kernel, ADMIT, seat, seat.fields)


@helper
def pause_for_room(state: MatchState) -> None:
    """Have `Game.make_room` called before the next round."""
    state.halted = NEEDS_ROOM


@helper
def stop_match(state: MatchState) -> None:
    """Have `Game.check` called, which must raise the cause."""
    state.halted = GAME_FAILED
