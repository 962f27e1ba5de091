"""Hedge over experts that look for patterns in the play so far."""

import math

import numpy as np

from arena_agents.core.agent import Agent, Setting
from arena_agents.core.draws import derive
from arena_agents.core.errors import InputError
from arena_agents.core.native import Floats, IntMatrix, Ints, Matrix, Struct, helper, kernel
from arena_agents.core.numerics import add, dot, fill, largest, position, scale, softmax, total
from arena_agents.core.seat import BOUND, START, Seat

LENGTHS = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20)  # of the contexts in which a longest match is sought
ORDERS = 3  # contexts this short are also counted in
DECAYS = (1.0, 0.98, 0.9, 0.5)
DISCOUNTS, RATES = (1.0, 0.99, 0.95, 0.8), (3.0, 4.0, 6.0, 8.0)
DEPTH = 3  # a prediction's best response, and the responses to those who expect it
STREAMS = 3  # own actions, the opponent's, and both
PREDICTORS = STREAMS + len(DECAYS) * (1 + STREAMS * ORDERS)
EXPERTS = 2 * DEPTH * PREDICTORS
PURE_PRIOR = 0.001  # on the pure actions together, and again on uniform play


class Patterns(Struct):
    eta: float
    payoff: Matrix  # own action, opponent's action
    transposed: Matrix
    answer: Ints  # to each of the opponent's actions
    counter: Ints  # the opponent's answer to each own action
    recent: IntMatrix  # player, age
    seen: IntMatrix  # by a context's hash: its key, and the two actions that last followed it
    counts: Matrix  # by a context's hash and decay: how often each own action, then each opposing one, followed it
    keys: Ints  # the current contexts, by stream and length; the last is the empty context
    values: Floats
    advice: Ints  # each expert's action, or -1
    scores: Matrix  # Hedge, expert
    weights: Floats
    mixes: Matrix  # each Hedge's strategy
    master: Floats  # log-weights of the Hedges, uniform play and the pure actions
    trust: Floats


@helper
def counted(own: Patterns, predictor: int) -> int:
    """The row of `counts` that a counting predictor uses now."""
    context, decay = divmod(predictor, len(DECAYS))
    stream, order = divmod(context, ORDERS)
    return int(own.keys[stream * len(LENGTHS) + order] % (len(own.counts) // len(DECAYS)) * len(DECAYS) + decay)


@helper
def remember(own: Patterns, mine: int, theirs: int) -> None:
    """Note what followed the current contexts, and move on to the next ones."""
    keys, recent, n = own.keys, own.recent, len(own.payoff)
    for i in range(STREAMS * len(LENGTHS)):
        slot = keys[i] % len(own.seen)
        own.seen[slot, 0], own.seen[slot, 1], own.seen[slot, 2] = keys[i], mine, theirs
    for predictor in range(PREDICTORS - STREAMS):
        counts = own.counts[counted(own, predictor)]
        scale(counts, DECAYS[predictor % len(DECAYS)])
        for i in range(len(counts)):
            counts[i] = (counts[i] if counts[i] > 1e-9 else 0.0) + (i == mine or i == n + theirs)
    for age in range(LENGTHS[-1] - 1, 0, -1):
        recent[0, age], recent[1, age] = recent[0, age - 1], recent[1, age - 1]
    recent[0, 0], recent[1, 0] = mine + 1, theirs + 1
    for stream in range(STREAMS):
        key, at = stream, 0
        for age in range(LENGTHS[-1]):
            key = derive(key, recent[stream, age] if stream < 2 else recent[0, age] << 32 | recent[1, age])
            if age + 1 == LENGTHS[at]:
                keys[stream * len(LENGTHS) + at], at = key, at + 1


@helper
def respond(own: Patterns, counts: Floats, payoff: Matrix, sign: float) -> int:
    """The best response to counted actions, which index the payoffs' rows; -1 if none was counted."""
    values, mass = own.values[: payoff.shape[1]], 0.0
    fill(values, 0.0)
    for i in range(len(counts)):
        if counts[i]:
            mass += counts[i]
            add(values, sign * counts[i], payoff[i])
    return position(values, largest(values)) if mass else -1


@helper
def consult(own: Patterns) -> None:
    """Write every expert's advice."""
    n = len(own.payoff)
    for predictor in range(PREDICTORS):
        direct = feared = -1  # the answer to the opponent's predicted action, and the opponent's answer to our own
        if predictor < STREAMS:
            for i in range(predictor * len(LENGTHS), (predictor + 1) * len(LENGTHS)):
                slot = own.keys[i] % len(own.seen)
                if own.keys[i] and own.seen[slot, 0] == own.keys[i]:
                    direct, feared = own.answer[own.seen[slot, 2]], own.counter[own.seen[slot, 1]]
        else:
            counts = own.counts[counted(own, predictor - STREAMS)]
            direct, feared = respond(own, counts[n:], own.transposed, 1.0), respond(own, counts[:n], own.payoff, -1.0)
        for side in range(2):
            action = direct if side == 0 or direct < 0 else own.answer[feared]
            for depth in range(DEPTH):
                own.advice[(2 * predictor + side) * DEPTH + depth] = action
                action = own.answer[own.counter[action]] if action >= 0 else -1


@kernel
def pattern_hedge(call: int, seat: Seat, own: Patterns) -> None:
    n, hedges, loss, advice, master = seat.n, len(DISCOUNTS), seat.signal, own.advice, own.master
    if call == BOUND:
        seat.bound = math.log(n / PURE_PRIOR) / own.eta + own.eta * seat.round / 8
        return
    if call == START:
        for table in own.recent, own.seen:
            for row in range(len(table)):
                for column in range(table.shape[1]):
                    table[row, column] = 0
        for table_of_floats in own.counts, own.scores:
            for row in range(len(table_of_floats)):
                fill(table_of_floats[row], 0.0)
        for i in range(len(own.keys)):
            own.keys[i] = 0
        for i in range(len(master)):
            prior = (1 - 2 * PURE_PRIOR) / hedges if i < hedges else PURE_PRIOR if i == hedges else PURE_PRIOR / n
            master[i] = math.log(prior)
    else:
        mean = total(loss) / n
        for expert in range(EXPERTS):
            own.weights[expert] = mean - loss[advice[expert]] if advice[expert] >= 0 else 0.0
        for hedge in range(hedges):
            scale(own.scores[hedge], DISCOUNTS[hedge])
            add(own.scores[hedge], 1.0, own.weights)
            master[hedge] -= own.eta * dot(own.mixes[hedge], loss)
        master[hedges] -= own.eta * mean
        add(master[hedges + 1 :], -own.eta, loss)
        remember(own, seat.action, seat.other)
    consult(own)
    softmax(own.trust, 1.0, master)
    for i in range(n):
        seat.strategy[i] = own.trust[hedges] / n + own.trust[hedges + 1 + i]
    for hedge in range(hedges):
        mix, undecided = own.mixes[hedge], 0.0
        softmax(own.weights, RATES[hedge], own.scores[hedge])
        fill(mix, 0.0)
        for expert in range(EXPERTS):
            if advice[expert] >= 0:
                mix[advice[expert]] += own.weights[expert]
            else:
                undecided += own.weights[expert]
        for i in range(n):
            mix[i] += undecided / n
        add(seat.strategy, own.trust[hedge], mix)


class PatternHedge(Agent):
    """Exploits patterns in a matrix game's drawn actions, and is still a no-regret learner.

    Rule: longest matches and decayed context counts predict both players' next actions. Each prediction gives experts:
    its best response, and the responses to that. Four discounted Hedges mix the experts, and a plain Hedge mixes those
    four, uniform play and the pure actions.
    Default: the plain Hedge has eta = sqrt(8 ln(1000 n) / T), and a prior of 1/1000 on the pure actions.
    Bound: ln(1000 n) / eta + eta t / 8.
    """

    kernel = pattern_hedge

    def prepare(self, setting: Setting) -> Struct:
        payoff, hedges = setting.payoff, len(DISCOUNTS)
        if payoff is None or setting.mode != "sampled":
            raise InputError("it learns from both players' drawn actions, so it needs a matrix game in sampled mode")
        n, m = payoff.shape
        slots = min(64 * setting.horizon, 2**17) + 1
        return Patterns(
            eta=math.sqrt(8 * math.log(n / PURE_PRIOR) / setting.horizon),
            payoff=payoff,
            transposed=payoff.T,
            answer=payoff.argmax(axis=0),
            counter=payoff.argmin(axis=1),
            recent=np.zeros((2, LENGTHS[-1]), np.int64),
            seen=np.zeros((slots, 3), np.int64),
            counts=np.zeros((len(DECAYS) * min(slots // 4, 10**6 // (n + m) + 1), n + m)),
            keys=np.zeros(STREAMS * len(LENGTHS) + 1, np.int64),
            values=np.zeros(max(n, m)),
            advice=np.zeros(EXPERTS, np.int64),
            scores=np.zeros((hedges, EXPERTS)),
            weights=np.zeros(EXPERTS),
            mixes=np.zeros((hedges, n)),
            master=np.zeros(hedges + 1 + n),
            trust=np.zeros(hedges + 1 + n),
        )
