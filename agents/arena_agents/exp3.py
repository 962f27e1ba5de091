"""EXP3: Hedge on estimates made from the one loss that it sees."""

import math

from arena_agents.core.agent import Setting
from arena_agents.core.native import Struct, helper, kernel
from arena_agents.core.numerics import softmax
from arena_agents.core.seat import ADMIT, BOUND, LEARN, Seat, enter
from arena_agents.hedge import Tunable, log_count


class Estimator(Struct):
    eta: float
    gamma: float


@helper
def charge_estimate(seat: Seat, gamma: float) -> None:
    """Take the importance-weighted loss of the drawn action off its score."""
    chance = seat.strategy[seat.action] + gamma
    if chance > 1e-100:  # action noise can play what the agent never would
        seat.state[seat.action] -= seat.signal[seat.action] / chance


@kernel
def exp3(call: int, seat: Seat, own: Estimator) -> None:
    if call == BOUND:
        seat.bound = math.log(seat.n) / own.eta + (own.eta / 2 + own.gamma) * seat.n * seat.round
        return
    if call == LEARN:
        charge_estimate(seat, own.gamma)
    elif call == ADMIT:
        enter(seat.state, seat.newcomer, math.log(seat.n) / own.eta)
    softmax(seat.strategy, own.eta, seat.state)


class EXP3(Tunable):
    """Hedge for bandit feedback.

    Rule: p = softmax(-eta Lh), where the drawn action's Lh grows by l / p.
    Default: eta = sqrt(2 ln n / (n T)).
    Bound: ln n / eta + eta n t / 2, in expectation (pseudo-regret).
    """

    name = "exp3"
    kernel = exp3
    feedback = "bandit"
    draws = True
    bound_is_expected = True

    def prepare(self, setting: Setting) -> Estimator:
        return Estimator(eta=self.eta or math.sqrt(2 * log_count(setting) / (setting.actions * setting.horizon)))
