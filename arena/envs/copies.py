"""The kernels that step many copies of a match, each with one seat played from outside."""

import itertools

import numpy as np

from arena.core.compiled import Floats, Ints, Kernel, Matrix, SingleMatrix, Singles, Struct, helper, invoke, kernel
from arena.core.compiled.draws import derive, uniform
from arena.core.compiled.vectors import assign
from arena.engine.loop import NEXT, WHOLE_ROUND, checked_mass, draw, learn
from arena.engine.match import Match
from arena.engine.observe import age
from arena.engine.state import NO_DISTRIBUTION, MatchState, SeatState

BAD_ACTION, HALTED = 1, 2


class Entry(Struct):
    state: MatchState
    opponent: SeatState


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
        invoke(copies.restart, episode, copies.entries[copies.current[copy]].state, seed)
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
        state = copies.entries[copies.current[copy]].state
        seat = state.seats[copies.seat]
        if copies.choices:
            seat.action = copies.actions[copy]
        else:
            assign(seat.strategy, 1.0, copies.weights[copy])
        invoke(copies.advance, WHOLE_ROUND, state, NEXT)
        copies.rewards[copy] = 0.0 - seat.ledger.paid
        outcome = HALTED if state.halted else outcome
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
            entry.state.halted, entry.state.focus, outcome = NO_DISTRIBUTION, 1 - copies.seat, HALTED
            continue
        draw(opponent, copies.round, mass, 0.0)
        pair = np.uint64(actions[copy] * opponent.n + opponent.action)
        if width > frame:
            age(copies.observations[copy * width : (copy + 1) * width], frame)
        for i in range(frame):
            copies.observations[np.uint64(copy * width + i)] = frames[pair, i]
        rewards[copy] = copies.payoffs[pair]
        if opponent.role.learns:
            assign(opponent.loss, 1.0, copies.signals[pair])
            opponent.opponent_action = actions[copy]
            learn(opponent, copies.round)
    return outcome


def tabulate(copies: Copies, match: Match, seat: int) -> None:
    """Play every pair of actions once, in a match with an `ExternalSeat` agent of window 1 in both seats."""
    match.seats.external = True
    match.restart(0)
    sizes, action, noted = match.seats.every("n"), match.seats.every("action"), []
    for action[seat], action[1 - seat] in itertools.product(range(sizes[seat]), range(sizes[1 - seat])):  # noqa: B020
        match.play(match.state.round + 1)
        frame = match.seats.observation[match.observed[seat]].copy()
        noted.append((frame, 0.0 - match.seats.every("paid")[seat], match.vector("loss", 1 - seat).copy()))
    copies.frames, copies.payoffs, copies.signals = map(np.array, zip(*noted, strict=True))
