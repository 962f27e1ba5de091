"""Every action's loss, estimated from the drawn one's.

For losses in [0, 1] this is the textbook's l / p. Larger ones would make that too noisy, so three things change:

- The mean excess over 1 so far serves as a baseline. It is charged to each action that is likely enough, and taken off
  the drawn loss, which leaves the estimate unbiased.
- A loss above 1 is divided by p + eta / 2, so that one unlucky draw cannot rule an action out for ever.
- The agent slows down, by `variance`.
"""

from arena_agents.core.native import helper
from arena_agents.core.pace import Pace
from arena_agents.core.seat import Seat

LEAST_CHANCE = 1e-100  # action noise can play what the agent never would


class Estimator(Pace):
    surplus: float  # the drawn losses' summed excess over 1; `variance` has their squared distances from the baseline


@helper
def forget_estimates(own: Estimator) -> None:
    own.surplus = own.variance = own.overshoot = 0.0


@helper
def charge_estimates(seat: Seat, own: Estimator, eta: float, gamma: float) -> None:
    """Take the round's estimated losses off the scores in `state`. `gamma` is added to the drawn action's chance."""
    scores, strategy, drawn = seat.state, seat.strategy, seat.action
    loss = seat.signal[drawn]
    if loss <= 1 and own.surplus == 0:
        if strategy[drawn] + gamma > LEAST_CHANCE:
            scores[drawn] -= loss / (strategy[drawn] + gamma)
        return

    baseline = own.surplus / seat.round
    baseline = baseline if eta * baseline <= 0.25 else 0.0
    likely = eta * baseline  # at a smaller chance, a loss below the baseline would be too large a gain
    left_out = 0.0
    for i in range(seat.n):
        scores[i] -= baseline if strategy[i] >= likely else 0.0
        left_out += 0.0 if strategy[i] >= likely else strategy[i]
    rest = loss - baseline if strategy[drawn] >= likely else loss
    padding = 0.0 if rest < 0 else eta / 2 if loss > 1 else gamma
    estimate = rest / max(strategy[drawn] + padding, LEAST_CHANCE)
    scores[drawn] -= estimate

    squares = strategy[drawn] * estimate * estimate + left_out * baseline * baseline
    own.overshoot += padding * estimate + 2 * eta * squares
    own.surplus += max(loss - 1, 0.0)
    own.variance += max((loss - baseline) ** 2 - 1, 0.0)
