"""Every action's loss, estimated from the drawn one's.

For losses in [0, 1] this is the textbook's l / p. Larger ones would make that too noisy, so three things change:

- The mean excess over 1 so far serves as a baseline. It is charged to each action that is likely enough, and taken off
  the drawn loss, which leaves the estimate unbiased.
- A loss above 1 is divided by p + eta / 2, so that one unlucky draw cannot rule an action out for ever.
- The agent slows down, by `variance`.
"""

from arena.agent.seat import PerAction
from arena.core.compiled import Floats
from arena_agents.tuning import Paced

LEAST_CHANCE = 1e-100  # action noise can play what the agent never would


class Estimating(Paced):
    """A bandit learner, whose scores are minus the estimated totals."""

    scores: PerAction
    surplus: float  # the drawn losses' summed excess over 1

    feedback = "bandit"
    draws = True
    bound_is_expected = True

    def charge(self, loss: float, p: Floats, eta: float, gamma: float) -> None:
        """Take the estimates from the drawn action's loss off the scores. `gamma` is added to its chance."""
        scores = self.scores
        drawn = self.action
        if loss <= 1 and self.surplus == 0:
            if p[drawn] + gamma > LEAST_CHANCE:
                scores[drawn] -= loss / (p[drawn] + gamma)
            return

        baseline = self.surplus / self.t
        baseline = baseline if eta * baseline <= 0.25 else 0.0
        likely = eta * baseline  # at a smaller chance, a loss below the baseline would be too large a gain
        left_out = 0.0
        for i in range(self.n):
            scores[i] -= baseline if p[i] >= likely else 0.0
            left_out += 0.0 if p[i] >= likely else p[i]
        rest = loss - baseline if p[drawn] >= likely else loss
        padding = 0.0 if rest < 0 else eta / 2 if loss > 1 else gamma
        estimate = rest / max(p[drawn] + padding, LEAST_CHANCE)
        scores[drawn] -= estimate

        squares = p[drawn] * estimate * estimate + left_out * baseline * baseline
        self.overshoot += padding * estimate + 2 * eta * squares
        self.surplus += max(loss - 1, 0.0)
        self.variance += max((loss - baseline) ** 2 - 1, 0.0)
