"""What the rules share that play one action a round: the leader, with or without noise."""

from arena.agent.rule import Rule
from arena.agent.seat import PerAction
from arena.core.compiled import Floats
from arena.core.compiled.vectors import largest
from arena_agents.adoption import floored
from arena_agents.tuning import enter


class Leading(Rule):
    """Its scores are minus the actions' total losses."""

    scores: PerAction

    space = "any"
    gives_lengths = False

    def adopts_strategies(self) -> bool:
        """Link probabilities do not settle a shortest path."""
        return super().adopts_strategies() and self.space != "links"

    def lag(self, action: int, odds: float) -> float:
        """How far behind the favourite an action must be, to be played at those odds against it."""
        raise NotImplementedError

    def adopt(self, p: Floats) -> None:
        """After round 1, p is its own last choice with a change, and a share of 0 says only that it chose another."""
        scores = self.scores
        top = largest(scores)
        most = largest(p)
        for i in range(self.n):
            score = top - self.lag(i, floored(p[i], self.n) / most)
            if not self.t or 0 < p[i] < most:
                scores[i] = score
            elif p[i] == 0:
                scores[i] = max(scores[i], score)
            elif p[i] == 1:
                scores[i] = top

    def admit(self, action: int) -> None:
        enter(self.scores, action, 0.0)
