"""Observations: a window of frames, newest first, with every entry in [0, 1].

A frame is a flag that is 1 until the frame holds a round, the seat's own scaled loss, what it played, the scaled
losses that it saw (0 where hidden), and the game's context.
"""

from arena.engine.board import FULL, RESET, Board, Place
from arena_agents.core.native import helper, kernel


@helper
def frame_size(actions: int, context: int) -> int:
    return 2 + 2 * actions + context


@helper
def unit(value: float) -> float:
    """Clip to [0, 1]; NaN gives 0."""
    return 1.0 if value > 1 else value if value > 0 else 0.0


@kernel
def observe(call: int, board: Board, seat: Place) -> None:
    out, context, signal, n = seat.observation, seat.context, seat.signal, seat.n
    frame = frame_size(n, len(context))
    if call == RESET:
        for i in range(len(out)):
            out[i] = i % frame == 0
    else:
        for i in range(len(out) - 1, frame - 1, -1):
            out[i] = out[i - frame]
        out[0] = 0.0
        out[1] = unit((seat.paid - seat.low) / seat.span)
        drawn = board.sampled or seat.feedback != FULL
        played = seat.played if drawn and seat.space else seat.strategy
        for i in range(n):
            out[2 + i] = i == seat.action if drawn and not seat.space else unit(played[i])
            out[2 + n + i] = unit(signal[i])
    for i in range(len(context)):
        out[2 + 2 * n + i] = context[i]
