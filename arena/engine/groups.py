"""Which seats share a line of the log: in a crowd, all that have the same class and agent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.agent.base import Agent
from arena.engine.game import Game
from arena.engine.stage import Layout
from arena.engine.state import SeatState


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


def group_seats(
    game: Game, agents: Sequence[Agent], layout: Layout, seats: SeatState, by_seat: bool, logs_strategies: bool
) -> Groups:
    """Also writes each seat's group, share and columns into the seat table."""
    shown: Sequence[bool] = [True] * len(agents)
    if layout.weights is None or by_seat:
        names = list(game.seats)
        members = list(agents)
        group = list(range(len(agents)))
        seats.set(share=1.0, column_share=1.0)
    else:
        names, members, group = _by_class(game, agents) if game.classes else _by_agent(agents)
        if len(names) == 1 and not game.classes:
            names = [game.seats[0].partition("_")[0] + "s"]
        shown = layout.shown or shown
        for field, weights in ("share", layout.weights), ("column_share", layout.weights * shown):
            setattr(seats, field, weights / np.maximum(np.bincount(group, weights), 1e-300)[group])
    blocks: dict[int, Block] = {}
    first_column = [-1] * len(agents)
    columns = 0
    for seat in range(len(agents)):
        if shown[seat] and logs_strategies:
            if group[seat] not in blocks:
                width = layout.settings[seat].actions
                blocks[group[seat]] = Block(group[seat], seat, slice(columns, columns + width))
                columns += width
            first_column[seat] = blocks[group[seat]].columns.start
    seats.set(group=group, first_column=first_column)
    return Groups(names, members, list(blocks.values()), columns)


def _by_class(game: Game, agents: Sequence[Agent]) -> tuple[list[str], list[Agent], list[int]]:
    """A class is named alone, unless its seats have different agents."""
    names: list[str] = []
    members: list[Agent] = []
    group: list[int] = []
    for name, seats in game.classes.items():
        labels, own, places = _by_agent(agents[seats.start : seats.stop])
        group += [len(names) + place for place in places]
        names += [name] if len(labels) == 1 else [f"{name}: {label}" for label in labels]
        members += own
    return names, members, group


def _by_agent(agents: Sequence[Agent]) -> tuple[list[str], list[Agent], list[int]]:
    """The distinct agents' labels, an agent for each, and each seat's place among them."""
    label = {key: str(agent) for key, agent in {id(agent): agent for agent in agents}.items()}
    by_label = {label[id(agent)]: agent for agent in agents}
    number = {name: index for index, name in enumerate(by_label)}
    return list(by_label), list(by_label.values()), [number[label[id(agent)]] for agent in agents]
