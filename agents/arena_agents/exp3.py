"""EXP3: Hedge on estimates made from the one loss that it sees."""

import math

from arena_agents.core.agent import Setting
from arena_agents.core.estimates import Estimator, charge_estimates, forget_estimates
from arena_agents.core.native import kernel
from arena_agents.core.numerics import softmax
from arena_agents.core.pace import rate
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter
from arena_agents.hedge import Tunable, log_count


class Exploration(Estimator):
    gamma: float


@kernel
def exp3(call: int, seat: Seat, own: Exploration) -> None:
    if call == BOUND:
        seat.bound = math.log(seat.n) / rate(own) + (own.eta / 2 + own.gamma) * seat.n * seat.round + own.overshoot
        return
    if call == START:
        forget_estimates(own)
    elif call == LEARN:
        charge_estimates(seat, own, rate(own), own.gamma)
    elif call == ADMIT:
        enter(seat.state, seat.newcomer, math.log(seat.n) / rate(own))
    softmax(seat.strategy, rate(own), seat.state)


class EXP3(Tunable):
    """Hedge for bandit feedback.

    Rule: p = softmax(-eta Lh), where the drawn action's Lh grows by l / p.
    Default: eta = sqrt(2 ln n / (n (T + V))).
    Bound: ln n / eta + eta n t / 2 + U, in expectation (pseudo-regret).
    """

    name = "exp3"
    kernel = exp3
    feedback = "bandit"
    draws = True
    bound_is_expected = True

    def prepare(self, setting: Setting) -> Exploration:
        if self.eta:
            return Exploration(eta=self.eta)
        eta = math.sqrt(2 * log_count(setting) / (setting.actions * setting.horizon))
        return Exploration(eta=eta, caution=1 / setting.horizon)
