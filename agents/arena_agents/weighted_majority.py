"""Weighted majority: a deterministic vote among experts."""

import math

from arena_agents.core.agent import Setting
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import fill, largest, normalise_positive, position, softmax
from arena_agents.core.seat import BOUND, PREVIEW, Seat
from arena_agents.mwu import Multiplicative, Step, multiply_weights


@kernel
def weighted_majority(call: int, seat: Seat, own: Step) -> None:
    if call == BOUND:
        mistakes = (math.log(seat.n) - seat.least_loss * math.log1p(-own.epsilon)) / -math.log1p(-own.epsilon / 2)
        seat.bound = mistakes - seat.least_loss
    elif call == PREVIEW:
        # Spreading the strategy over the winning side makes its expected loss the vote's mistake.
        weights, opinions, votes = seat.strategy, seat.signal, seat.spare
        softmax(weights, 1.0, seat.state)
        fill(votes, 0.0)
        for i in range(seat.n):
            votes[int(opinions[i])] += weights[i]
        winner = position(votes, largest(votes))
        for i in range(seat.n):
            weights[i] = weights[i] if opinions[i] == winner else 0.0
        normalise_positive(weights)
    else:
        multiply_weights(call, seat, own)


class WeightedMajority(Multiplicative):
    """Follows the opinion with the most weight behind it. It can be forced to twice the best expert's mistakes.

    Rule: a wrong expert's weight is multiplied by 1 - epsilon.
    Default: epsilon = 1/2.
    Bound: mistakes are at most (ln n - OPT ln(1 - epsilon)) / -ln(1 - epsilon / 2).
    """

    kernel = weighted_majority

    def preview(self) -> str:
        return "opinions"

    def prepare(self, setting: Setting) -> Struct:
        return Step(epsilon=self.epsilon or 0.5)
