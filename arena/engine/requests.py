"""What a game's kernel may ask of the engine."""

from arena.agent.seat import ADMIT, ADOPT, DRAW
from arena.core.compiled import helper, invoke
from arena.engine.state import GAME_FAILED, NEEDS_ROOM, MatchState, SeatState


@helper
def begin_with(seat: SeatState, actions: int) -> None:
    """On RESET: the seat starts with fewer actions than it has room for."""
    seat.n = actions


@helper
def replace_action(seat: SeatState, slot: int, cost: float, best_today: bool) -> None:
    """On GROW or CHANGE: a slot, which may be the first unused one, stands for a new action from now on."""
    seat.n = max(seat.n, slot + 1)
    seat.outcome.cost[slot] = cost
    seat.ledger.total[slot] = 0.0
    seat.ledger.average[slot] = 0.0
    introduce(seat, slot, best_today)


@helper
def introduce(seat: SeatState, slot: int, best_today: bool) -> None:
    """On GROW or CHANGE: the agent forgets what it knew of an action, and meets it as new."""
    seat.newcomer = slot
    seat.best_today = best_today
    if seat.role.learns:
        invoke(seat.kernel, ADMIT, seat, seat.fields)


@helper
def hand_over_strategy(seat: SeatState) -> None:
    """On GROW or CHANGE: an agent that `adopts` carries on from what has been written in `strategy`."""
    invoke(seat.kernel, ADOPT, seat, seat.fields)


@helper
def draw_path_again(seat: SeatState) -> None:
    """On PLAY: the game has moved the link probabilities in `strategy`."""
    invoke(seat.space, DRAW, seat, seat.paths)


@helper
def pause_for_room(state: MatchState) -> None:
    """Have `Game.make_room` called before the next round."""
    state.halted = NEEDS_ROOM


@helper
def stop_match(state: MatchState) -> None:
    """Have `Game.check` called, which must raise the cause."""
    state.halted = GAME_FAILED
