"""The best response (Cournot, 1838, Recherches sur les principes mathematiques de la theorie des richesses)."""

import math
from typing import Literal

from arena.agent.seat import PerAction, play_cheapest
from arena.core.compiled import Floats
from arena.core.compiled.vectors import assign
from arena.core.errors import InputError
from arena_agents.starts import Starting


class BestResponse(Starting):
    """Answers the opponent's strategy for this round, never its draw.

    Rule: the action with the least loss against that strategy. With `to="last"`, or if the opponent also looks ahead
    or has no strategy apart from its draw, the action that was best in the previous round.
    Default: to="strategy".
    Bound: none.
    """

    to: Literal["strategy", "last"] = "strategy"
    last: PerAction

    space = "any"
    gives_lengths = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.initial is not None and self.to != "last":
            raise InputError('best-response takes initial only with to="last", since it otherwise answers round 1 too')

    def preview(self) -> str | None:
        return "losses" if self.to == "strategy" else None

    def adopts_strategies(self) -> bool:
        """On links it would answer at once, and never play the start."""
        return super().adopts_strategies() and self.space != "links"

    def foresee(self, loss: Floats, p: Floats) -> None:
        assign(p, 1.0, loss)
        play_cheapest(self.seat)

    def update(self, loss: Floats, p: Floats) -> None:
        assign(self.last, 1.0, loss)

    def strategy(self, p: Floats) -> None:
        if self.start_is_chosen and not self.t:
            assign(p, 1.0, self.opening)
            return
        self.foresee(self.last, p)

    def adopt(self, p: Floats) -> None:
        """It plays a start for one round. Later it has a last round to answer."""
        if self.t:
            self.strategy(p)

    def admit(self, action: int) -> None:
        self.last[action] = -math.inf if self.seat.best_today else math.inf
