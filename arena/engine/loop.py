"""The round loop: decide, settle, learn."""

import math

from arena.agent.seat import DRAW, LEARN, PREVIEW, START, play_cheapest
from arena.core.compiled import Struct, exact, exact_kernel, helper, invoke, kernel, never_abreast
from arena.core.compiled.draws import derive, pick, uniform
from arena.core.compiled.lanes import anywhere, where
from arena.core.compiled.vectors import add, clamp, dot, fill, inverse, largest, one_hot, smallest
from arena.engine.diversion import learn_from_intention
from arena.engine.log import AFTER_LEARNING, BEFORE_LEARNING, PERIOD_ENDS
from arena.engine.state import (
    CHANGE,
    FORESEE,
    FULL,
    GROW,
    LINKS,
    NO_DISTRIBUTION,
    OUT_OF_RANGE,
    PLAY,
    RESET,
    RUNNING,
    MatchState,
    SeatState,
    round_weight,
)

DECIDE, SETTLE, UPDATE = 1, 2, 4
WHOLE_ROUND = DECIDE | SETTLE | UPDATE
NEXT = -1


@kernel
def restart(episode: int, state: MatchState, seed: int) -> None:
    """Begin a match, whose draws depend on the seed and the episode alone."""
    root = derive(seed, episode)
    state.key = derive(root, 0)
    state.round = 0
    state.period = state.earlier_rounds = 0
    state.weight = 0.0
    state.halted = RUNNING
    state.log.logged = 0
    state.log.next_due = state.log.due[0]
    for index in range(state.count):
        seat = state.seats[index]
        seat.key = derive(root, 2 * index + 1)
        seat.draw_key = derive(root, 2 * index + 2)
        clear(seat)
    invoke(state.game, RESET, state, state.rules)
    for index in range(state.count):
        seat = state.seats[index]
        if state.comparer:
            invoke(state.comparer, RESET, seat, seat.ledger.comparators)
        if len(seat.observation):
            invoke(state.observer, RESET, state, seat)
        invoke(seat.kernel, START, seat, seat.fields)


@helper
def clear(seat: SeatState) -> None:
    seat.n = seat.role.capacity
    seat.round = 0
    seat.failed = False
    seat.action = seat.opponent_action = -1
    fill(seat.strategy, 0.0)
    fill(seat.loss, 0.0)
    clear_ledger(seat)


@helper
def clear_ledger(seat: SeatState) -> None:
    ledger = seat.ledger
    ledger.expected_total = ledger.paid_total = ledger.origin_total = ledger.clipped_total = 0.0
    fill(ledger.total, 0.0)
    fill(ledger.average, 0.0)


@never_abreast
def begin_period(state: MatchState) -> None:
    """Log the period that has ended and start the ledger afresh, and then have the game change its conditions."""
    if state.round:
        if state.log.logger:
            invoke(state.log.logger, PERIOD_ENDS, state, state.round)
        state.period += 1
        state.earlier_rounds = state.round
        state.weight = 0.0
        for index in range(state.count):
            seat = state.seats[index]
            clear_ledger(seat)
            if state.comparer:
                invoke(state.comparer, RESET, seat, seat.ledger.comparators)
    invoke(state.game, CHANGE, state, state.rules)


@exact_kernel
def advance(phases: int, state: MatchState, until: int) -> None:
    """Play up to round `until`, or one round if that is NEXT. The phases of a round can be run a call at a time."""
    turns = state.turns
    until = state.round + 1 if until == NEXT else until
    while state.round < until and not state.halted:
        now = state.round + 1
        if now == state.next_change:
            begin_period(state)
        due = now == state.log.next_due
        at_once = phases == WHOLE_ROUND and turns == 1 and not due  # one visit to each seat, since a crowd's are many
        for turn in range(turns):
            if phases & DECIDE and not decide(state, turns * now + turn):
                return
            if phases & SETTLE:
                settle(state, now, turn, at_once)
                if due and turn == turns - 1:
                    invoke(state.log.logger, BEFORE_LEARNING, state, now)
            if not phases & UPDATE:
                return
            if not at_once:
                for index in range(state.count):
                    if turns == 1 or index == turn:
                        learn(state.seats[index], now)
        state.round = now
        if due:
            invoke(state.log.logger, AFTER_LEARNING, state, now)
        if state.grows or state.revisits:
            invoke(state.game, GROW, state, state.rules)


@helper
def decide(state: MatchState, counter: int) -> bool:
    """Let seats look ahead, check every strategy and draw from it. False if one is not a distribution."""
    if state.previews:
        look_ahead(state)
    for index in range(state.count):
        seat = state.seats[index]
        if seat.role.external:
            one_hot(seat.strategy, seat.action)
            if not state.noise:
                continue
        mass = checked_mass(seat)
        if anywhere(mass < 0):
            state.halted = NO_DISTRIBUTION
            state.focus = index
            return False
        if seat.space:
            draw_path(seat)
        elif seat.role.draws:
            draw(seat, counter, mass, state.noise)
    return True


@helper
def checked_mass(seat: SeatState) -> float:
    """The sum of the strategy, or -1 if it is not valid or its agent has failed."""
    strategy = seat.strategy
    mass = 0.0
    for i in range(len(strategy)):
        mass += where(strategy[i] >= 0, strategy[i], math.nan)
    is_valid = mass < math.inf if seat.space else abs(mass - 1) < 1e-6
    return -1.0 if seat.failed else where(is_valid, mass, -1.0)


@never_abreast
def draw_path(seat: SeatState) -> None:
    if seat.role.gives_lengths:
        play_cheapest(seat)
    invoke(seat.space, DRAW, seat, seat.paths)


@never_abreast
def draw(seat: SeatState, counter: int, mass: float, noise: float) -> None:
    level = uniform(seat.draw_key, counter)
    if noise and uniform(seat.draw_key, -counter) < noise:
        seat.action = int(level * seat.n)
    else:
        seat.action = pick(seat.strategy, mass * level)


@helper
def look_ahead(state: MatchState) -> None:
    """Give the seat that asked its preview, unless that would show it another seat's draw."""
    for index in range(state.count):
        if state.seats[index].role.previews:
            state.focus = index
        elif state.seats[index].opaque:
            return
    seat = state.seats[state.focus]
    invoke(state.game, FORESEE, state, state.rules)
    invoke(seat.kernel, PREVIEW, seat, seat.fields)


@exact
def settle(state: MatchState, now: int, turn: int, with_learning: bool) -> None:
    """The game gives the costs, and they are charged to the seats whose turn it is."""
    invoke(state.game, PLAY, state, state.rules)
    if state.range_checker:
        invoke(state.range_checker, PLAY, state, state.rules)
    weight = round_weight(state, now) if turn == state.turns - 1 else 0.0
    state.weight += weight
    for index in range(state.count):
        seat = state.seats[index]
        if state.turns == 1 or index == turn:
            charge(state, seat)
            reveal(state, seat)
        add(seat.ledger.average, weight, seat.strategy)
        if with_learning:
            learn(seat, now)


@kernel
def check_ranges(call: int, state: MatchState, rules: Struct) -> None:
    """Halt on a cost that is outside its seat's range, for which no bound would hold."""
    for index in range(state.count):
        seat = state.seats[index]
        cost = seat.outcome.cost
        low = smallest(cost) if seat.relative else seat.role.low
        high = low + seat.outcome.clip * seat.role.span
        rounding = 1e-9 * seat.role.span + 1e-15 * abs(low)
        if not (low - rounding <= smallest(cost) and largest(cost) <= high + rounding):
            state.halted = OUT_OF_RANGE
            state.focus = index


@exact
def charge(state: MatchState, seat: SeatState) -> None:
    """Enter the round in the ledger, and scale its costs into the agent's losses."""
    role = seat.role
    ledger = seat.ledger
    cost = seat.outcome.cost
    strategy = seat.strategy
    total = ledger.total
    loss = seat.loss
    origin = smallest(cost) if seat.relative else role.low
    gain = inverse(role.span)
    clip = seat.outcome.clip
    expected = dot(strategy, cost, origin)
    for i in range(len(cost)):
        excess = cost[i] - origin
        total[i] += excess
        loss[i] = clamp(excess * gain, clip)
    if state.sampled:
        ledger.paid = dot(seat.path, cost) if seat.space else cost[seat.action]
        ledger.paid_total += ledger.paid - origin
    else:
        ledger.paid = origin + expected
        ledger.paid_total += expected
    ledger.expected_total += expected
    ledger.origin = origin
    ledger.origin_total += origin
    if role.open_ended and role.bounded:
        ledger.clipped_total += max(expected - role.span * dot(strategy, loss), 0.0)
    if state.comparer:
        invoke(state.comparer, PLAY, seat, ledger.comparators)


@helper
def reveal(state: MatchState, seat: SeatState) -> None:
    """Leave the agent only what its feedback shows."""
    if seat.role.feedback == FULL:
        seat.opponent_action = seat.outcome.opponent
    else:
        hide_unseen(seat)
    if len(seat.observation):
        invoke(state.observer, PLAY, state, seat)


@never_abreast
def hide_unseen(seat: SeatState) -> None:
    loss = seat.loss
    for i in range(len(loss)):
        seen = seat.role.feedback == LINKS and seat.path[i] > 0 if seat.space else i == seat.action
        loss[i] = loss[i] if seen else math.nan


@helper
def learn(seat: SeatState, now: int) -> None:
    seat.round = now
    if seat.role.learns and seat.outcome.has_closed:
        learn_from_intention(seat)
    elif seat.role.learns:
        invoke(seat.kernel, LEARN, seat, seat.fields)
