"""Observations: a window of frames, newest first, with every entry in [0, 1].

A frame is a flag that is 1 until the frame holds a round, the seat's own scaled loss, what it played, the scaled
losses that it saw (0 where hidden), and the game's context. Where losses can pass 1, l is shown as l / (1 + l).
"""

import math

from arena.engine.board import FULL, RESET, Board, Place
from arena_agents.core.native import Singles, helper, kernel
from arena_agents.core.numerics import clamp


@helper
def frame_size(actions: int, context: int) -> int:
    return 2 + 2 * actions + context


@helper
def age(observation: Singles, frame: int) -> None:
    """Move every frame one place back."""
    for i in range(len(observation) - 1, frame - 1, -1):
        observation[i] = observation[i - frame]


@helper
def shown(loss: float, seat: Place) -> float:
    if not seat.unbounded:
        return clamp(loss, 1.0)
    loss = clamp(loss, math.inf)
    return loss / (1 + loss)


@kernel
def observe(call: int, board: Board, seat: Place) -> None:
    out, context, signal, n = seat.observation, seat.context, seat.signal, seat.n
    frame = frame_size(n, len(context))
    if call == RESET:
        for i in range(len(out)):
            out[i] = i % frame == 0
    else:
        age(out, frame)
        out[0] = 0.0
        out[1] = shown((seat.paid - seat.low) / seat.span, seat)
        drawn = board.sampled or seat.feedback != FULL
        played = seat.played if drawn and seat.space else seat.strategy
        share = 0.0 if drawn and not seat.space else 1.0
        for i in range(n):
            out[2 + i] = clamp(share * played[i], 1.0)
            out[2 + n + i] = shown(signal[i], seat)
        if not share:
            out[2 + seat.action] = 1.0
    for i in range(len(context)):
        out[2 + 2 * n + i] = context[i]
