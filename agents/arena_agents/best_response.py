"""The best response to the opponent."""

from dataclasses import dataclass

from arena_agents.core.agent import Agent
from arena_agents.core.errors import choice
from arena_agents.core.native import Struct, kernel
from arena_agents.core.numerics import assign, one_hot
from arena_agents.core.seat import ADMIT, BOUND, Seat, play_cheapest


@kernel
def best_response(call: int, seat: Seat, own: Struct) -> None:
    if call == ADMIT and seat.signal[seat.newcomer] == 0:
        one_hot(seat.strategy, seat.newcomer)
    elif call != BOUND:
        assign(seat.strategy, 1.0, seat.signal)
        play_cheapest(seat)


@dataclass(frozen=True)
class BestResponse(Agent):
    """Answers the opponent's strategy for this round, never its draw.

    Rule: the action with the least loss against that strategy. With `to="last"`, or if the opponent also looks ahead
    or has no strategy apart from its draw, the action that was best in the previous round.
    Default: to="strategy".
    Bound: none.
    """

    to: str = "strategy"
    kernel = best_response
    space = "any"

    def __post_init__(self) -> None:
        choice("value of `to`", self.to, ("strategy", "last"))

    def preview(self) -> str | None:
        return "losses" if self.to == "strategy" else None
