"""What an agent's kernel sees, and the calls that it answers."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from arena.core.compiled import ArrayOf, Kernel, ReadOnly, Struct, helper, invoke
from arena.core.compiled.vectors import one_hot, position, smallest

PerAction = Annotated[NDArray[np.float64], ArrayOf("float64", length="n")]

START = 0  # a match begins
PREVIEW = 1  # `preview` holds what the agent asked to see
LEARN = 2  # `loss` holds this round's scaled losses, NaN where hidden
ADMIT = 3  # action `newcomer` is new, and may replace an old one
BOUND = 4  # write `bound`, and change nothing else
ADOPT = 5  # carry on from the distribution that the caller has written in `strategy`

CHEAPEST = 0  # to a path space: replace the link lengths in `strategy` by their shortest path
DRAW = 1  # to a path space: draw `path` from the link probabilities in `strategy`
REACH = 2  # to a path space: given link costs in `preview`, write there first the least cost within `hops` links


class Seat(Struct):
    """After every call but BOUND, `strategy` must hold the distribution to play next."""

    # Written by whoever calls the agent.
    n: int
    round: int  # rounds learnt from, this one included
    key: int  # for `draws.uniform`
    action: int  # drawn this round, or -1
    opponent_action: int  # -1 if there is none to see
    loss: PerAction
    costs: ReadOnly[PerAction]  # the same in the game's units, none hidden, and so only for full feedback
    large_losses: bool  # they can pass 1
    relative: bool  # each round's count from the least of them
    preview: PerAction
    newcomer: int
    best_today: bool  # the newcomer would have been this round's best action
    least_loss: float  # the best action's total so far, for BOUND
    kernel: Kernel
    fields: Struct  # the agent's own
    initial: Struct  # what they are when a match begins
    space: Kernel  # set where the entries are links and an action is a path
    paths: Struct
    path: PerAction  # there, the links of the drawn path

    # Written by the agent.
    strategy: PerAction
    opaque: bool  # the strategy is a draw already, so no opponent may look at it
    hops: int  # on a graph, the most links in a path that it would take, or 0 for any number
    bound: float
    failed: bool  # `FAULTS` has the cause


@helper
def play_cheapest(seat: Seat) -> None:
    """Replace the costs written in `strategy` by the cheapest action: the first of equals, or a shortest path."""
    if seat.space:
        invoke(seat.space, CHEAPEST, seat, seat.paths)
    else:
        one_hot(seat.strategy, position(seat.strategy, smallest(seat.strategy)))
