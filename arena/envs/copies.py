"""The kernels that step many copies of a match, each with one seat played from outside."""

import itertools

import numpy as np

from arena.engine.board import INVALID_STRATEGY, Board, Place
from arena.engine.loop import NEXT, WHOLE_ROUND, checked_mass, draw, learn
from arena.engine.match import Match
from arena.engine.observe import age
from arena_agents.core.draws import derive, uniform
from arena_agents.core.native import Floats, Ints, Kernel, Matrix, SingleMatrix, Singles, Struct, helper, invoke, kernel
from arena_agents.core.numerics import assign

BAD_ACTION, HALTED = 1, 2


class Entry(Struct):
    board: Board
    opponent: Place


class Copies(Struct):
    entries: Entry  # a row for each copy and each opponent in the pool
    pool: int
    current: Ints  # each copy's row
    seeds: Ints
    episodes: Ints
    round: int
    seat: int
    choices: int  # 0 if actions are weights
    actions: Ints
    weights: Matrix
    rewards: Floats
    observations: Singles
    restart: Kernel
    advance: Kernel
    frames: SingleMatrix  # these three are what a round gives, for each pair of actions
    payoffs: Floats
    signals: Matrix


@kernel
def begin_copies(copies: Copies) -> int:
    for copy in range(len(copies.rewards)):
        seed, episode = copies.seeds[copy], copies.episodes[copy]
        copies.current[copy] = copy * copies.pool + int(uniform(derive(seed, episode), -2) * copies.pool)
        invoke(copies.restart, episode, copies.entries[copies.current[copy]].board, seed)
        copies.episodes[copy], copies.rewards[copy] = episode + 1, 0.0
    copies.round = 0
    return 0


@helper
def all_valid(copies: Copies) -> bool:
    actions, choices, valid = copies.actions, copies.choices, True
    for copy in range(len(actions) if choices else 0):
        valid &= (actions[copy] >= 0) & (actions[copy] < choices)
    return valid


@kernel
def step_copies(copies: Copies) -> int:
    if not all_valid(copies):
        return BAD_ACTION
    outcome = 0
    for copy in range(len(copies.rewards)):
        board = copies.entries[copies.current[copy]].board
        seat = board.seats[copies.seat]
        if copies.choices:
            seat.action = copies.actions[copy]
        else:
            assign(seat.strategy, 1.0, copies.weights[copy])
        invoke(copies.advance, WHOLE_ROUND, board, NEXT)
        copies.rewards[copy] = 0.0 - seat.paid
        outcome = HALTED if board.halted else outcome
    return outcome


@kernel
def look_up_copies(copies: Copies) -> int:
    """`step_copies` for a small matrix game, looking rounds up in what `tabulate` noted. It keeps no ledger."""
    if not all_valid(copies):
        return BAD_ACTION
    actions, rewards, frames, current = copies.actions, copies.rewards, copies.frames, copies.current
    width, frame, outcome = len(copies.observations) // len(rewards), frames.shape[1], 0
    copies.round += 1
    for copy in range(len(rewards)):
        entry = copies.entries[current[copy]]
        opponent = entry.opponent
        mass = checked_mass(opponent)
        if not mass >= 0:
            entry.board.halted, entry.board.focus, outcome = INVALID_STRATEGY, 1 - copies.seat, HALTED
            continue
        draw(opponent, copies.round, mass, 0.0)
        pair = np.uint64(actions[copy] * opponent.n + opponent.action)
        if width > frame:
            age(copies.observations[copy * width : (copy + 1) * width], frame)
        for i in range(frame):
            copies.observations[np.uint64(copy * width + i)] = frames[pair, i]
        rewards[copy] = copies.payoffs[pair]
        if opponent.learns:
            assign(opponent.signal, 1.0, copies.signals[pair])
            opponent.other = actions[copy]
            learn(opponent, copies.round)
    return outcome


def tabulate(copies: Copies, match: Match, seat: int) -> None:
    """Play every pair of actions once, in a match with an `Outside` agent of window 1 in both seats."""
    match.seats.given = True
    match.restart(0)
    sizes, action, noted = match.seats.every("n"), match.seats.every("action"), []
    for action[seat], action[1 - seat] in itertools.product(range(sizes[seat]), range(sizes[1 - seat])):  # noqa: B020
        match.play(match.board.round + 1)
        frame = match.seats.observation[match.observed[seat]].copy()
        noted.append((frame, 0.0 - match.seats.every("paid")[seat], match.vector("signal", 1 - seat).copy()))
    copies.frames, copies.payoffs, copies.signals = map(np.array, zip(*noted, strict=True))
