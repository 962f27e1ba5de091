"""A round of a normal-form game, and the distance of the average joint play from equilibrium."""

from arena.core.compiled import Floats, Ints, Matrix, Struct, helper, invoke, kernel
from arena.core.compiled.vectors import add, assign, dot, fill, largest, smallest
from arena.engine.observe import show_play
from arena.engine.requests import stop_match
from arena.engine.state import FORESEE, FULL, MEASURE, PLAY, RESET, MatchState, round_weight
from arena.games.normal_form.formula import DEVIATIONS, Formula

MEASURES = {"cce_gap": "Gain from one fixed action (cce_gap)", "ce_gap": "Gain from swapping actions (ce_gap)"}
CCE_GAP, CE_GAP = range(2)


class Gains(Struct):
    table: Matrix  # [a, b]: what one player would have gained by b, summed over the rounds in which it took a


class JointPlay(Struct):
    """Profiles are numbered as a C array's cells are, with the last player's action varying fastest."""

    table: Matrix  # player, profile; empty where the formula is asked each round
    formula: Formula
    strides: Ints
    joint: Floats  # by profile, the summed weight of its rounds; empty if there are too many
    gains: Gains  # a row for each player
    earlier: Floats  # the chances of the profiles of some first players
    later: Floats  # and of some last ones


@kernel
def normal_form(call: int, state: MatchState, rules: JointPlay) -> None:
    """Answer the engine's calls."""
    if call == RESET:
        begin(state, rules)
    elif call == MEASURE:
        measure(state, rules)
    elif call == FORESEE:
        expect_cost(state, rules, state.focus, state.seats[state.focus].preview)
    elif call == PLAY:
        weight = round_weight(state, state.round + 1)
        if state.sampled:
            play_drawn(state, rules, weight)
        else:
            play_mixed(state, rules, weight)
        for player in range(state.count):
            show_others(state, player)


@helper
def begin(state: MatchState, rules: JointPlay) -> None:
    fill(rules.joint, 0.0)
    rules.formula.failed = False
    for player in range(state.count):
        fill(state.seats[player].outcome.context, 0.0)
        gains = rules.gains[player].table
        for action in range(len(gains)):
            fill(gains[action], 0.0)


@helper
def play_drawn(state: MatchState, rules: JointPlay, weight: float) -> None:
    profile = 0
    for player in range(len(rules.strides)):
        profile += rules.strides[player] * state.seats[player].action
    if len(rules.joint):
        rules.joint[profile] += weight
    if not len(rules.table):
        ask_formula(state, rules.formula)
    for player in range(state.count):
        seat = state.seats[player]
        cost = seat.outcome.cost
        if len(rules.table):
            stride = rules.strides[player]
            first = profile - stride * seat.action
            for action in range(seat.n):
                cost[action] = -rules.table[player, first + stride * action]
        add_gains(rules.gains[player].table[seat.action], weight, cost[seat.action], cost)
        if state.count == 2:
            seat.outcome.opponent = state.seats[1 - player].action


@helper
def ask_formula(state: MatchState, formula: Formula) -> None:
    for player in range(state.count):
        formula.actions[player] = state.seats[player].action
    invoke(formula.kernel, DEVIATIONS, formula, formula.fields)
    if formula.failed:
        stop_match(state)
    at = 0
    for player in range(state.count):
        seat = state.seats[player]
        assign(seat.outcome.cost, -1.0, formula.payoffs[at : at + seat.n])
        at += seat.n


@helper
def play_mixed(state: MatchState, rules: JointPlay, weight: float) -> None:
    for player in range(state.count):
        seat = state.seats[player]
        cost = seat.outcome.cost
        expect_cost(state, rules, player, cost)
        for action in range(seat.n):
            add_gains(rules.gains[player].table[action], weight * seat.strategy[action], cost[action], cost)
    last = state.seats[state.count - 1]
    earlier = rules.earlier[: chances(state, 0, state.count - 1, rules.earlier)]
    for at in range(len(earlier)):
        add(rules.joint[at * last.n : (at + 1) * last.n], weight * earlier[at], last.strategy)


@helper
def add_gains(gains: Floats, weight: float, paid: float, cost: Floats) -> None:
    for action in range(len(gains)):
        gains[action] += weight * (paid - cost[action])


@helper
def chances(state: MatchState, start: int, stop: int, room: Floats) -> int:
    """Write the chance of each profile of the players from `start` up to `stop`, and return their number."""
    room[0] = 1.0
    size = 1
    for player in range(start, stop):
        strategy = state.seats[player].strategy
        for at in range(size - 1, -1, -1):
            assign(room[at * len(strategy) : (at + 1) * len(strategy)], room[at], strategy)
        size *= len(strategy)
    return size


@helper
def expect_cost(state: MatchState, rules: JointPlay, player: int, cost: Floats) -> None:
    """Minus the expected payoff of each of a player's actions, against the others' strategies."""
    earlier = rules.earlier[: chances(state, 0, player, rules.earlier)]
    later = rules.later[: chances(state, player + 1, state.count, rules.later)]
    block = len(cost) * len(later)
    fill(cost, 0.0)
    for at in range(len(earlier)):
        payoffs = rules.table[player, at * block : (at + 1) * block]
        if len(later) == 1:
            add(cost, -earlier[at], payoffs)
        else:
            for action in range(len(cost)):
                cost[action] -= earlier[at] * dot(later, payoffs[action * len(later) :])


@helper
def show_others(state: MatchState, player: int) -> None:
    context = state.seats[player].outcome.context
    if not len(context) or state.seats[player].role.feedback != FULL:
        return
    at = 0
    for index in range(state.count):
        other = state.seats[index]
        if index != player:
            show_play(context[at : at + other.n], other, state.sampled)
            at += other.n


@helper
def measure(state: MatchState, rules: JointPlay) -> None:
    """Each gap is the most that any one player would gain by deviating from the average joint play."""
    cce_gap = ce_gap = 0.0
    for player in range(state.count):
        seat = state.seats[player]
        seat.outcome.best = smallest(seat.ledger.total)
        gains = rules.gains[player].table
        by_deviation = rules.later[: seat.n]
        fill(by_deviation, 0.0)
        swapped = 0.0
        for action in range(seat.n):
            add(by_deviation, 1.0, gains[action])
            swapped += largest(gains[action])
        cce_gap = max(cce_gap, largest(by_deviation))
        ce_gap = max(ce_gap, swapped)
    state.measures[CCE_GAP] = cce_gap / state.weight
    state.measures[CE_GAP] = ce_gap / state.weight
