"""AdaHedge (de Rooij, van Erven, Grunwald and Koolen, arXiv:1301.0534)."""

from arena_agents.core.agent import Agent
from arena_agents.core.native import Struct, helper, kernel
from arena_agents.core.numerics import largest, log, smallest, softmax
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter

FASTEST = 1e100  # stands for the infinite rate while D = 0, at which softmax is uniform over the leaders


class Gap(Struct):
    total: float  # D
    eta: float
    potential: float  # ln(sum exp(eta * scores)) / eta, whose fall in a round is the mix loss


@helper
def weigh(seat: Seat, eta: float) -> float:
    """Write the strategy at this rate, and return the potential."""
    return log(softmax(seat.strategy, eta, seat.state)) / eta + largest(seat.state)


@kernel
def ada_hedge(call: int, seat: Seat, own: Gap) -> None:
    scores = seat.state
    if call == BOUND:
        seat.bound = 2 * own.total
        return
    if call == START:
        own.total = 0.0
    elif call == LEARN:
        loss = seat.signal
        least, expected = smallest(loss), 0.0  # measured from the least, so that equal losses leave D at exactly 0
        for i in range(seat.n):
            expected += seat.strategy[i] * (loss[i] - least)
            scores[i] -= loss[i] - least
        excess = expected - (own.potential - weigh(seat, own.eta))
        own.total += excess if excess > 0 else 0.0
    elif call == ADMIT:
        enter(scores, seat.newcomer, 0.0)
    own.eta = log(float(seat.n)) / own.total if own.total > 1 / FASTEST else FASTEST
    own.potential = weigh(seat, own.eta)


class AdaHedge(Agent):
    """Hedge that tunes its own rate; shifting or scaling the losses does not change its play.

    Rule: p = softmax(-eta L) with eta = ln n / D, where D sums each round's expected loss minus its mix loss.
    Default: no parameter.
    Bound: 2 D, which is at most sqrt(t ln n) + (4/3) ln n + 2 for losses in [0, 1].
    """

    kernel = ada_hedge
