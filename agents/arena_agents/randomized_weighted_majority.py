"""Randomized weighted majority: MWU with the step and the bound that suit mistakes."""

import math

from arena_agents.core.agent import Setting
from arena_agents.core.native import Struct, kernel
from arena_agents.core.seat import BOUND, Seat
from arena_agents.hedge import log_count
from arena_agents.mwu import Multiplicative, Step, loss_bound, multiply_weights


@kernel
def randomized_weighted_majority(call: int, seat: Seat, own: Step) -> None:
    if call == BOUND:
        seat.bound = loss_bound(seat, own) - seat.least_loss
    else:
        multiply_weights(call, seat, own)


class RandomizedWeightedMajority(Multiplicative):
    """Follows an expert drawn in proportion to weight.

    Rule: that of MWU.
    Default: epsilon = s / (1 + s) with s = sqrt(2 ln n / T).
    Bound: expected mistakes are at most (ln n / a - OPT ln(1 - epsilon)) / epsilon + epsilon S / 2.
    """

    kernel = randomized_weighted_majority

    def prepare(self, setting: Setting) -> Struct:
        if self.epsilon:
            return Step(epsilon=self.epsilon)
        odds = math.sqrt(2 * log_count(setting) / setting.horizon)
        return Step(epsilon=odds / (1 + odds), caution=1 / setting.horizon)
