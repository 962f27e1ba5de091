"""Observations: a window of frames, newest first, with every entry in [0, 1].

A frame is a flag that is 1 until the frame holds a round, the seat's own scaled loss, what it played, the scaled
losses that it saw (0 where hidden), and the game's context. Where losses can pass 1, l is shown as l / (1 + l).
"""

import math

from arena.core.compiled import Floats, Singles, helper, kernel
from arena.core.compiled.vectors import assign, clamp, one_hot
from arena.engine.state import FULL, RESET, MatchState, SeatState


@helper
def frame_size(actions: int, context: int) -> int:
    return 2 + 2 * actions + context


@helper
def age(observation: Singles, frame: int) -> None:
    """Move every frame one place back."""
    for i in range(len(observation) - 1, frame - 1, -1):
        observation[i] = observation[i - frame]


@helper
def shown(loss: float, seat: SeatState) -> float:
    if not seat.role.open_ended:
        return clamp(loss, 1.0)
    loss = clamp(loss, math.inf)
    return loss / (1 + loss)


@helper
def show_play(out: Floats, seat: SeatState, sampled: bool) -> None:
    """For a context: what a seat played, as one action or as weights."""
    if sampled:
        one_hot(out, seat.action)
    else:
        assign(out, 1.0, seat.strategy)


@kernel
def observe(call: int, state: MatchState, seat: SeatState) -> None:
    """Empty a seat's window, or add the round just played to it."""
    out = seat.observation
    context = seat.outcome.context
    n = seat.n
    frame = frame_size(n, len(context))
    if call == RESET:
        for i in range(len(out)):
            out[i] = 1.0 if i % frame == 0 else 0.0
    else:
        age(out, frame)
        out[0] = 0.0
        out[1] = shown((seat.ledger.paid - seat.ledger.origin) / seat.role.span, seat)
        drawn = state.sampled or seat.role.feedback != FULL
        one_action = drawn and not seat.space
        played = seat.path if drawn and seat.space else seat.strategy
        for i in range(n):
            out[2 + i] = 0.0 if one_action else clamp(played[i], 1.0)
            out[2 + n + i] = shown(seat.loss[i], seat)
        if one_action:
            out[2 + seat.action] = 1.0
    for i in range(len(context)):
        out[2 + 2 * n + i] = context[i]
