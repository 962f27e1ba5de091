"""A round of expert advice, from a table or an adversary, in compiled code."""

from __future__ import annotations

from arena.core.compiled import Floats, Matrix, Struct, helper, kernel
from arena.core.compiled.draws import derive, uniform
from arena.core.compiled.vectors import assign, dot, fill, smallest
from arena.engine.state import FORESEE, FULL, MEASURE, PLAY, MatchState, SeatState

ADVERSARIES = ("random", "switching", "majority", "leader")
TABLE, RANDOM, SWITCHING, MAJORITY, LEADER = range(-1, 4)


class Advice(Struct):
    source: int
    losses: Matrix
    opinions: Matrix  # scaled to [0, 1]; empty if there are none
    sides: Matrix  # each round, experts who agree share a number below n
    edge: float
    period: int
    opinion: Floats  # for the coming round
    outcome: float
    known: Floats  # the last strategy that an adversary may see


@helper
def gather_opinions(state: MatchState, seat: SeatState, rules: Advice, now: int) -> None:
    opinion = rules.opinion
    if rules.source in (RANDOM, SWITCHING):
        today = derive(state.key, now)
        era = now // rules.period if rules.source == SWITCHING else 0
        best = (derive(state.key, -2) % seat.n + era) % seat.n
        rules.outcome = 1.0 if uniform(today, -2) < 0.5 else 0.0
        for i in range(seat.n):
            is_wrong = uniform(today, i) < (0.5 - rules.edge if i == best else 0.5)
            opinion[i] = 1 - rules.outcome if is_wrong else rules.outcome
    elif rules.source == MAJORITY:
        for i in range(seat.n):
            opinion[i] = i % 2
    elif now < len(rules.opinions):
        assign(opinion, 1.0, rules.opinions[now])
    # With one's own loss, the opinions would tell everybody's.
    assign(seat.outcome.context, 1.0 if seat.role.feedback == FULL else 0.0, opinion)


@helper
def write_costs(seat: SeatState, rules: Advice, now: int) -> None:
    cost = seat.outcome.cost
    if rules.source == TABLE:
        assign(cost, 1.0, rules.losses[now])
    elif rules.source == LEADER:
        for i in range(seat.n):
            cost[i] = 1.0 if i > 1 else (i + now + 1) % 2 * (1.0 if now else 0.5)
    else:
        if rules.source == MAJORITY:
            favoured = dot(rules.known if seat.opaque else seat.strategy, rules.opinion)
            rules.outcome = 1.0 if favoured <= 0.5 else 0.0
            assign(rules.known, 1.0, seat.strategy)
        for i in range(seat.n):
            cost[i] = abs(rules.opinion[i] - rules.outcome)


@kernel
def expert_advice(call: int, state: MatchState, rules: Advice) -> None:
    """Answer the engine's calls."""
    seat = state.seats[0]
    now = state.round
    if call == MEASURE:
        seat.outcome.best = smallest(seat.ledger.total)
    elif call == FORESEE:
        assign(seat.preview, 1.0 if seat.n > 1 else 0.0, rules.sides[now] if rules.source == TABLE else rules.opinion)
    elif call == PLAY:
        write_costs(seat, rules, now)
        gather_opinions(state, seat, rules, now + 1)
    else:
        fill(rules.known, 0.0)
        gather_opinions(state, seat, rules, 0)
