"""What an agent's kernel sees, and the calls that it answers."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from arena_agents.core.native import ArrayOf, Floats, Kernel, Struct, helper, invoke
from arena_agents.core.numerics import largest, one_hot, position, smallest

PerAction = Annotated[NDArray[np.float64], ArrayOf("float64", length="n")]

START = 0  # a match begins: `state` and `spare` are zero
PREVIEW = 1  # `signal` holds the preview that the agent asked for
LEARN = 2  # `signal` holds this round's losses in [0, 1], NaN where hidden
ADMIT = 3  # action `newcomer` is new, and may have taken the place of an old one
BOUND = 4  # write `bound`, and change nothing else

CHEAPEST = 0  # to a path space: replace the link lengths in `strategy` by their shortest path
DRAW = 1  # to a path space: draw `played` from the link probabilities in `strategy`


class Seat(Struct):
    """After every call but BOUND, `strategy` must hold the distribution to play next."""

    n: int
    round: int  # rounds learnt from, this one included
    key: int  # for `draws.uniform`
    action: int  # drawn this round, or -1
    other: int  # the opponent's action, or -1 if there is none to see
    opaque: bool  # the strategy is a draw already, so no opponent may look at it
    kernel: Kernel
    own: Struct
    strategy: PerAction
    signal: PerAction
    state: PerAction
    spare: PerAction
    space: Kernel  # set where the entries are links and an action is a path
    paths: Struct
    played: PerAction  # there, the links of the drawn path
    newcomer: int
    least_loss: float  # the best action's total so far, for BOUND
    bound: float


@helper
def play_cheapest(seat: Seat) -> None:
    """Replace the costs written in `strategy` by the cheapest action: the first of equals, or a shortest path."""
    if seat.space:
        invoke(seat.space, CHEAPEST, seat, seat.paths)
    else:
        one_hot(seat.strategy, position(seat.strategy, smallest(seat.strategy)))


@helper
def enter(scores: Floats, newcomer: int, handicap: float) -> None:
    """Start a new action's score a handicap below the best of the others."""
    scores[newcomer] = -math.inf
    scores[newcomer] = largest(scores) - handicap
