"""Follow the leader (Brown, 1951, Iterative solution of games by fictitious play)."""

from arena.agent.seat import PerAction, play_cheapest
from arena.core.compiled import Floats
from arena.core.compiled.draws import derive, uniform
from arena.core.compiled.vectors import add, assign, dot, largest, log, total
from arena_agents.adoption import CALM_RATE
from arena_agents.leaders import Leading
from arena_agents.starts import Starting


class FollowTheLeader(Leading, Starting):
    """Plays the action that has been best so far. In self-play this is fictitious play.

    Rule: argmin L, the first of equals.
    Default: no parameter.
    Bound: the number of changes of leader, which can grow linearly. One that follows a loss above 1 counts as
    that loss.
    """

    leader: PerAction
    stake: float  # what a change of leader would now add to the bound
    changes: float

    def update(self, loss: Floats, p: Floats) -> None:
        self.stake = max(dot(p, loss), 1.0) if self.seat.large_losses else 1.0
        add(self.scores, -1.0, loss)

    def strategy(self, p: Floats) -> None:
        if self.start_is_chosen and not self.t:
            assign(p, 1.0, self.opening)
            return
        assign(self.leader, 1.0, p)
        assign(p, -1.0, self.scores)
        if self.seat.relative:  # scaling has rounded the losses, and must not decide between equals
            tied = 1e-12 * self.t - largest(self.scores)
            for i in range(self.n):
                p[i] = max(p[i], tied)
        play_cheapest(self.seat)
        if dot(self.leader, p) < total(p):
            self.changes += self.stake

    def bound(self) -> float:
        return self.changes

    def lag(self, action: int, odds: float) -> float:
        """Each seat has its own Gumbel taste for each action, so many seats together play as Hedge would."""
        taste = -log(-log(uniform(derive(self.seat.key, 0), action)))
        return -(log(odds) + taste) / CALM_RATE
