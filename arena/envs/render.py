"""Showing a match in progress, as text or as an image."""

import numpy as np
from numpy.typing import NDArray

from arena.core.checks import choice
from arena.core.errors import InputError
from arena.engine.batch import MatchBatch
from arena.engine.match import Match
from arena.reports.text import printable

RENDER_MODES = ["ansi", "rgb_array", "human"]
MOST_SEATS = 4
MOST_ACTIONS = 12
Picture = str | NDArray[np.uint8] | None


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else choice("render mode", mode, RENDER_MODES)


def render(batch: MatchBatch, mode: str | None) -> tuple[Picture, ...]:
    """A picture of each copy."""
    if not batch.has_begun:
        raise InputError("there is nothing to render yet; call reset()")
    return tuple(_picture(match, mode) for match in batch.matches)


def _picture(match: Match, mode: str | None) -> Picture:
    """Each seat's last reward and its average play so far. "human" prints the text."""
    if mode is None:
        return None
    title = f"{match.game.name}, round {match.state.round}"
    seats = {}
    for seat, name in enumerate(match.game.seats[:MOST_SEATS]):
        average = match.vector("average", seat) / (match.state.weight or 1)
        shown = np.sort(np.argsort(-average, kind="stable")[:MOST_ACTIONS])
        numbers = match.action_numbers(seat)[shown]
        reward = 0.0 - match.seats.every("paid")[seat] if match.state.round else 0.0
        seats[f"{name}, reward {reward:.4g}"] = dict(
            zip(match.game.labels(match, seat, numbers), average[shown], strict=True)
        )
    if mode == "rgb_array":
        from arena.reports.frames import draw_frame

        return draw_frame(title, seats)
    lines = [
        f"{name}: " + ", ".join(f"{label} {share:.2f}" for label, share in shares.items())
        for name, shares in seats.items()
    ]
    text = "\n".join(map(printable, [title, *lines]))
    if mode == "ansi":
        return text
    print(text)
    return None
