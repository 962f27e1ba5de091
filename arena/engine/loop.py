"""The round loop: decide, settle, learn."""

import math

from arena.engine.board import FORESEE, FULL, GROW, INVALID_STRATEGY, LINKS, PLAY, RESET, Board, Place, round_weight
from arena.engine.log import AFTER_LEARNING, BEFORE_LEARNING
from arena_agents.core.draws import derive, pick, uniform
from arena_agents.core.native import helper, invoke, kernel
from arena_agents.core.numerics import add, dot, one_hot
from arena_agents.core.seat import DRAW, LEARN, PREVIEW, START, play_cheapest

DECIDE, SETTLE, UPDATE = 1, 2, 4
WHOLE_ROUND = DECIDE | SETTLE | UPDATE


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
        seat.expected_total = seat.paid_total = seat.low_total = 0.0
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
    """Play up to round `until`. The phases of one round can also be run a call at a time."""
    seats, turns = board.seats, board.turns
    while board.round < until and not board.halted:
        now = board.round + 1
        due = now == board.next_due
        for turn in range(turns):
            first, stop = (0, board.count) if turns == 1 else (turn, turn + 1)
            if phases & DECIDE and not decide(board, turns * now + turn):
                return
            if phases & SETTLE:
                invoke(board.game, PLAY, board, board.rules)
                for index in range(first, stop):
                    charge(board, seats[index])
                if turn == turns - 1:
                    add_to_averages(board, now)
                    if due:
                        invoke(board.logger, BEFORE_LEARNING, board, now)
            if not phases & UPDATE:
                return
            for index in range(first, stop):
                seat = seats[index]
                seat.round = now
                invoke(seat.kernel, LEARN, seat, seat.own)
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
        strategy = seat.strategy
        if seat.given:
            one_hot(strategy, seat.action)
            if not board.noise:
                continue
        mass = 0.0
        for i in range(len(strategy)):
            mass += strategy[i] if strategy[i] >= 0 else math.nan
        if not (mass < math.inf if seat.space else abs(mass - 1) < 1e-6):
            board.halted, board.focus = INVALID_STRATEGY, index
            return False
        if seat.space:
            if seat.gives_lengths:
                play_cheapest(seat)
            invoke(seat.space, DRAW, seat, seat.paths)
        elif seat.draws:
            level = uniform(seat.dice, counter)
            if level < board.noise:
                seat.action = int(uniform(seat.dice, -counter) * seat.n)
            else:
                seat.action = pick(strategy, mass * (uniform(seat.dice, -counter) if board.noise else level))
    return True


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
    low, gain, clip = seat.low, 1 / seat.span, seat.clip
    expected = 0.0
    for i in range(len(loss)):
        excess = loss[i] - low
        total[i] += excess
        expected += strategy[i] * excess
        signal[i] = clip if excess * gain > clip else excess * gain if excess > 0 else 0.0
    if not board.sampled:
        seat.paid = low + expected
        seat.paid_total += expected
    else:
        seat.paid = dot(seat.played, loss) if seat.space else loss[seat.action]
        seat.paid_total += seat.paid - low
    seat.expected_total += expected
    seat.low_total += low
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
def add_to_averages(board: Board, now: int) -> None:
    weight = round_weight(board, now)
    board.weight += weight
    for index in range(board.count):
        add(board.seats[index].average, weight, board.seats[index].strategy)
