"""Conditional RM (Hart and Mas-Colell, 2000, A simple adaptive procedure leading to correlated equilibrium)."""

from typing import Any

from arena.agent.rule import PerPair
from arena.agent.setting import Setting
from arena.core.checks import within_limit
from arena.core.compiled import Floats
from arena.core.compiled.vectors import assign, fill, scale, total
from arena_agents.adoption import LEAST_AGE, Ageing
from arena_agents.starts import Starting
from arena_agents.tuning import Rate


class ConditionalRegretMatching(Starting, Ageing):
    """Keeps its last action unless it regrets it. If all play so, their joint play nears the correlated equilibria.

    Rule: with j the drawn action, Q[j, k] <- Q[j, k] + l_j - l_k. It moves from j to k with chance [Q[j, k]]+ / (t mu),
    and otherwise stays. Chances that would sum to more than 1 are scaled down to that.
    Default: mu = n. The theorem needs mu > n - 1.
    Bound: none; the theorem is about self-play, and a quicker opponent can exploit its inertia.
    """

    mu: Rate = None  # type: ignore[assignment]
    regrets: PerPair  # for having played the row's action and not the column's

    draws = True

    def default_mu(self, setting: Setting) -> float:
        return setting.actions

    def prepare(self, setting: Setting) -> dict[str, Any]:
        within_limit("actions", setting.actions, 5000)
        return super().prepare(setting)

    def update(self, loss: Floats, p: Floats) -> None:
        regrets = self.regrets[self.action]
        paid = loss[self.action]
        for k in range(self.n):
            regrets[k] += paid - loss[k]

    def strategy(self, p: Floats) -> None:
        if not self.t:
            assign(p, 1.0, self.opening)
            return
        regrets = self.regrets[self.action]
        for k in range(self.n):
            p[k] = regrets[k] if regrets[k] > 0 else 0.0
        moving = total(p)
        inertia = max(self.step_age() * self.mu, moving)
        p[self.action] = inertia - moving
        scale(p, 1 / inertia)

    def adopt(self, p: Floats) -> None:
        """It stays with what it draws from p. No regret leads to an action with no share, nor bars the way back."""
        self.skip_to(LEAST_AGE)
        for j in range(self.n):
            for k in range(self.n):
                self.regrets[j, k] = max(self.regrets[j, k], 0.0) if p[k] > 0 else 0.0

    def admit(self, action: int) -> None:
        """A new action has no regret yet, and is the cause of none."""
        fill(self.regrets[action], 0.0)
        for j in range(self.n):
            self.regrets[j, action] = 0.0
