"""The round loop: decide, settle, learn."""

import math

from arena.engine.board import FORESEE, FULL, GROW, INVALID_STRATEGY, LINKS, PLAY, RESET, Board, Place, round_weight
from arena.engine.log import AFTER_LEARNING, BEFORE_LEARNING
from arena_agents.core.draws import derive, pick, uniform
from arena_agents.core.native import helper, invoke, kernel
from arena_agents.core.numerics import add, clamp, dot, inverse, one_hot, smallest
from arena_agents.core.seat import DRAW, LEARN, PREVIEW, START, play_cheapest

DECIDE, SETTLE, UPDATE = 1, 2, 4
WHOLE_ROUND = DECIDE | SETTLE | UPDATE
NEXT = -1


@kernel
def restart(episode: int, board: Board, seed: int) -> None:
    root = derive(seed, episode)
    board.key = derive(root, 0)
    board.round = board.halted = board.logged = 0
    board.weight = 0.0
    board.next_due = board.due[0]
    for index in range(board.count):
        seat = board.seats[index]
        seat.key, seat.dice = derive(root, 2 * index + 1), derive(root, 2 * index + 2)
        seat.round, seat.n, seat.action, seat.other = 0, seat.capacity, -1, -1
        seat.expected_total = seat.paid_total = seat.low_total = seat.clipped_total = 0.0
        for i in range(seat.n):
            seat.strategy[i] = seat.signal[i] = seat.state[i] = seat.spare[i] = seat.total[i] = seat.average[i] = 0.0
    invoke(board.game, RESET, board, board.rules)
    for index in range(board.count):
        seat = board.seats[index]
        if board.auditor:
            invoke(board.auditor, RESET, seat, seat.audit)
        if len(seat.observation):
            invoke(board.observer, RESET, board, seat)
        invoke(seat.kernel, START, seat, seat.own)


@kernel
def advance(phases: int, board: Board, until: int) -> None:
    """Play up to round `until`, or one round if that is NEXT. The phases of a round can be run a call at a time."""
    seats, turns = board.seats, board.turns
    until = board.round + 1 if until == NEXT else until
    while board.round < until and not board.halted:
        now = board.round + 1
        due = now == board.next_due
        at_once = phases == WHOLE_ROUND and turns == 1 and not due  # one visit to each seat, since a crowd's are many
        for turn in range(turns):
            if phases & DECIDE and not decide(board, turns * now + turn):
                return
            if phases & SETTLE:
                invoke(board.game, PLAY, board, board.rules)
                weight = round_weight(board, now) if turn == turns - 1 else 0.0
                board.weight += weight
                for index in range(board.count):
                    if turns == 1 or index == turn:
                        charge(board, seats[index])
                    add(seats[index].average, weight, seats[index].strategy)
                    if at_once:
                        learn(seats[index], now)
                if due and turn == turns - 1:
                    invoke(board.logger, BEFORE_LEARNING, board, now)
            if not phases & UPDATE:
                return
            for index in range(0 if at_once else board.count):
                if turns == 1 or index == turn:
                    learn(seats[index], now)
        board.round = now
        if due:
            invoke(board.logger, AFTER_LEARNING, board, now)
        if board.grows:
            invoke(board.game, GROW, board, board.rules)


@helper
def decide(board: Board, counter: int) -> bool:
    """Let seats look ahead, check every strategy and draw from it. False if one is not a distribution."""
    if board.previews:
        look_ahead(board)
    for index in range(board.count):
        seat = board.seats[index]
        if seat.given:
            one_hot(seat.strategy, seat.action)
            if not board.noise:
                continue
        mass = checked_mass(seat)
        if not mass >= 0:
            board.halted, board.focus = INVALID_STRATEGY, index
            return False
        if seat.space:
            if seat.gives_lengths:
                play_cheapest(seat)
            invoke(seat.space, DRAW, seat, seat.paths)
        elif seat.draws:
            draw(seat, counter, mass, board.noise)
    return True


@helper
def checked_mass(seat: Place) -> float:
    """The sum of the strategy, or NaN if it is not valid."""
    strategy, mass = seat.strategy, 0.0
    for i in range(len(strategy)):
        mass += strategy[i] if strategy[i] >= 0 else math.nan
    return mass if (mass < math.inf if seat.space else abs(mass - 1) < 1e-6) else math.nan


@helper
def draw(seat: Place, counter: int, mass: float, noise: float) -> None:
    level = uniform(seat.dice, counter)
    if noise and uniform(seat.dice, -counter) < noise:
        seat.action = int(level * seat.n)
    else:
        seat.action = pick(seat.strategy, mass * level)


@helper
def look_ahead(board: Board) -> None:
    """Give the seat that asked its preview, unless that would show it another seat's draw."""
    for index in range(board.count):
        if board.seats[index].previews:
            board.focus = index
        elif board.seats[index].opaque:
            return
    seat = board.seats[board.focus]
    invoke(board.game, FORESEE, board, board.rules)
    invoke(seat.kernel, PREVIEW, seat, seat.own)


@helper
def charge(board: Board, seat: Place) -> None:
    """Enter the round in the ledger, and write what the agent may see of it."""
    loss, strategy, total, signal = seat.loss, seat.strategy, seat.total, seat.signal
    if seat.relative:
        seat.low = smallest(loss)
    low, gain, clip = seat.low, inverse(seat.span), seat.clip
    expected = 0.0
    for i in range(len(loss)):
        excess = loss[i] - low
        total[i] += excess
        expected += strategy[i] * excess
        signal[i] = clamp(excess * gain, clip)
    if not board.sampled:
        seat.paid = low + expected
        seat.paid_total += expected
    else:
        seat.paid = dot(seat.played, loss) if seat.space else loss[seat.action]
        seat.paid_total += seat.paid - low
    seat.expected_total += expected
    seat.low_total += low
    if seat.unbounded and seat.bounded:
        seat.clipped_total += max(expected - seat.span * dot(strategy, signal), 0.0)
    if seat.feedback != FULL:
        seat.other = -1
        for i in range(len(loss)):
            seen = seat.feedback == LINKS and seat.played[i] > 0 if seat.space else i == seat.action
            signal[i] = signal[i] if seen else math.nan
    if board.auditor:
        invoke(board.auditor, PLAY, seat, seat.audit)
    if len(seat.observation):
        invoke(board.observer, PLAY, board, seat)


@helper
def learn(seat: Place, now: int) -> None:
    seat.round = now
    if seat.learns:
        invoke(seat.kernel, LEARN, seat, seat.own)
