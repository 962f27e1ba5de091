"""Which seats share a line of the log: in a crowd, all that have the same agent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.engine.board import Place
from arena.engine.game import Game, Layout
from arena_agents.core.agent import Agent


class Block(NamedTuple):
    """Neighbouring columns of the log of strategies."""

    group: int
    seat: int  # one of those whose strategies are averaged here
    columns: slice


class Groups(NamedTuple):
    names: list[str]
    agents: list[Agent]
    blocks: list[Block]
    columns: int


def group_seats(game: Game, agents: Sequence[Agent], layout: Layout, seats: Place, by_seat: bool) -> Groups:
    """Also writes each seat's group, share and columns into the seat table."""
    count = len(agents)
    if layout.weights is None or by_seat:
        names, members, group = list(game.seats), list(agents), list(range(count))
        shown: Sequence[bool] = [True] * count
        seats.share = seats.column_share = 1.0
    else:
        label = {key: str(agent) for key, agent in dict(zip(map(id, agents), agents, strict=True)).items()}
        by_label = {label[id(agent)]: agent for agent in agents}
        number = {name: index for index, name in enumerate(by_label)}
        names, members = list(by_label), list(by_label.values())
        group = [number[label[id(agent)]] for agent in agents]
        names = names if len(names) > 1 else [game.seats[0].partition("_")[0] + "s"]
        shown = layout.shown or [True] * count
        for field, weights in ("share", layout.weights), ("column_share", layout.weights * shown):
            setattr(seats, field, weights / np.maximum(np.bincount(group, weights), 1e-300)[group])
    blocks: dict[int, Block] = {}
    first_column, columns = [-1] * count, 0
    for seat in range(count):
        if shown[seat]:
            if group[seat] not in blocks:
                width = layout.settings[seat].actions
                blocks[group[seat]] = Block(group[seat], seat, slice(columns, columns + width))
                columns += width
            first_column[seat] = blocks[group[seat]].columns.start
    seats.set(group=group, first_column=first_column)
    return Groups(names, members, list(blocks.values()), columns)
