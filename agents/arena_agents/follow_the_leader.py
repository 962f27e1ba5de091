"""Follow the leader, which in self-play is fictitious play."""

from arena_agents.core.agent import Agent
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import add, assign, dot, largest, total
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter, play_cheapest


class Changes(Struct):
    total: float  # each counts 1, or the old leader's loss if that was more


@kernel
def follow_the_leader(call: int, seat: Seat, own: Changes) -> None:
    scores, previous, strategy = seat.state, seat.spare, seat.strategy
    if call == BOUND:
        seat.bound = own.total
        return
    stake = 1.0
    if call == LEARN:
        stake = max(dot(strategy, seat.signal), 1.0) if seat.clip > 1 else 1.0
        add(scores, -1.0, seat.signal)
    elif call == ADMIT:
        enter(scores, seat.newcomer, 0.0)
    assign(previous, 1.0, strategy)
    assign(strategy, -1.0, scores)
    if seat.relative:  # scaling has rounded the losses, and must not decide between equals
        tied = 1e-12 * seat.round - largest(scores)
        for i in range(seat.n):
            strategy[i] = max(strategy[i], tied)
    play_cheapest(seat)
    if call == START:
        own.total = 0.0
    elif dot(previous, strategy) < total(strategy):
        own.total += stake


class FollowTheLeader(Agent):
    """Plays the action that has been best so far. In self-play this is fictitious play.

    Rule: argmin L, the first of equals.
    Default: no parameter.
    Bound: the number of changes of leader, which can grow linearly. One that follows a loss above 1 counts as
    that loss.
    """

    kernel = follow_the_leader
    space = "any"
