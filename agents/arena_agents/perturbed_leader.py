"""Follow the perturbed leader."""

import math

from arena_agents.core.agent import Setting
from arena_agents.core.draws import derive, uniform
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import add, log
from arena_agents.core.pace import Pace
from arena_agents.core.seat import ADMIT, BOUND, LEARN, START, Seat, enter, overshoot, play_cheapest
from arena_agents.hedge import Tunable, log_count


@kernel
def perturbed_leader(call: int, seat: Seat, own: Pace) -> None:
    scores, costs = seat.state, seat.strategy
    if call == BOUND:
        if not seat.space:
            seat.bound = (1 + math.log(seat.n)) / own.eta + own.eta * (seat.round + own.overshoot)
        return
    if call == START:
        own.overshoot = 0.0
    elif call == LEARN:
        own.overshoot += 0.0 if seat.space else overshoot(seat)
        add(scores, -1.0, seat.signal)
    elif call == ADMIT:
        enter(scores, seat.newcomer, 0.0)
    key = derive(seat.key, seat.round)
    noise = -1 / own.eta if seat.space else 1 / own.eta  # added on a graph, where lengths must not be negative
    for i in range(seat.n):
        costs[i] = noise * log(uniform(key, i)) - scores[i]
    play_cheapest(seat)


class PerturbedLeader(Tunable):
    """Follows the leader after fresh noise. On a graph it needs one shortest path a round, cycles or not.

    Rule: argmin (L - Z / eta) with Z ~ Exp(1); on a graph, the shortest path under L + Z / eta.
    Default: eta = sqrt((1 + ln n) / T); on a graph, sqrt(nodes (1 + ln links) / T).
    Bound: (1 + ln n) / eta + eta (t + S), in expectation, on listed actions.
    """

    kernel = perturbed_leader
    space = "any"
    opaque = True
    bound_is_expected = True

    def prepare(self, setting: Setting) -> Struct:
        # A path's loss is at most 1, so a link's is far less, and the noise on it must be too.
        shrink = setting.graph.nodes if setting.graph else 1
        return Pace(eta=self.eta or math.sqrt(shrink * (1 + log_count(setting)) / setting.horizon))
