"""Playing a strategy when some of its actions are closed.

The agent's strategy and its draw are its intention. The game diverts them to the open actions, and the ledger and the
log hold what was played. The agent then learns from its own intention, so that a bandit's estimates stay unbiased.
"""

import math

from arena.agent.seat import LEARN
from arena.core.compiled import Floats, helper, invoke, never_abreast
from arena.core.compiled.draws import derive, pick, uniform
from arena.core.compiled.vectors import assign, clamp, one_hot
from arena.engine.state import FULL, SeatState

LEAST_OPEN_MASS = 1e-9  # less than this says nothing of what the agent would like instead


@helper
def cheapest_open(seat: SeatState) -> int:
    """By the costs that were last written."""
    cheapest = 0
    least = math.inf
    for i in range(seat.n):
        if not seat.outcome.closed[i] and seat.outcome.cost[i] < least:
            cheapest = i
            least = seat.outcome.cost[i]
    return cheapest


@helper
def leave_out_closed(seat: SeatState, strategy: Floats) -> None:
    """Share the closed actions' probability among the open ones, in proportion."""
    closed = seat.outcome.closed
    mass = 0.0
    for i in range(seat.n):
        strategy[i] = 0.0 if closed[i] else strategy[i]
        mass += strategy[i]
    if mass > LEAST_OPEN_MASS:
        for i in range(seat.n):
            strategy[i] /= mass
    else:
        one_hot(strategy, cheapest_open(seat))


@helper
def divert_strategy(seat: SeatState) -> None:
    assign(seat.intention, 1.0, seat.strategy)
    leave_out_closed(seat, seat.strategy)


@helper
def divert_draw(seat: SeatState) -> None:
    """After `divert_strategy`: draw again if the action is closed. Rounding can pick even one of probability 0."""
    closed = seat.outcome.closed
    seat.intended_action = seat.action
    if seat.role.draws and closed[seat.action]:
        action = pick(seat.strategy, uniform(derive(seat.draw_key, 0), seat.round))
        seat.action = cheapest_open(seat) if closed[action] else action


@helper
def restore_intention(seat: SeatState) -> None:
    assign(seat.strategy, 1.0, seat.intention)


@never_abreast
def learn_from_intention(seat: SeatState) -> None:
    """A seat on links has no intention apart from its play, but sees the closed links' losses whatever its feedback."""
    played = seat.action
    if seat.space:
        for link in range(seat.n):
            if seat.outcome.closed[link]:
                show_loss(seat, link)
    else:
        restore_intention(seat)
        seat.action = seat.intended_action
        if seat.action != played and seat.role.feedback != FULL:
            seat.loss[played] = math.nan
            show_loss(seat, seat.action)
    invoke(seat.kernel, LEARN, seat, seat.fields)
    seat.action = played


@helper
def show_loss(seat: SeatState, action: int) -> None:
    excess = seat.outcome.cost[action] - seat.ledger.origin
    seat.loss[action] = clamp(excess / seat.role.span, seat.outcome.clip)
