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
LEARN = 2  # `signal` holds this round's losses, from 0 to `clip`, and NaN where hidden
ADMIT = 3  # action `newcomer` is new, and may replace an old one; its `signal` is 0 if it was the round's best
BOUND = 4  # write `bound`, and change nothing else

CHEAPEST = 0  # to a path space: replace the link lengths in `strategy` by their shortest path
DRAW = 1  # to a path space: draw `played` from the link probabilities in `strategy`
REACH = 2  # to a path space: write `within_hops`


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
    clip: float  # no loss of this round is larger; 1, except where costs have no handy limit
    relative: bool  # each round's losses count from the least of them
    state: PerAction
    spare: PerAction
    space: Kernel  # set where the entries are links and an action is a path
    paths: Struct
    played: PerAction  # there, the links of the drawn path
    hops: int  # there, the most links in a path that the agent would take, or 0 for any number
    within_hops: float  # the least total of such a path
    newcomer: int
    total: PerAction  # the ledger's, and not the agent's to read
    least_loss: float  # the best action's total so far, for BOUND
    bounded: bool  # the bound applies to the regret that is reported, and so will be asked for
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


@helper
def overshoot(seat: Seat) -> float:
    """The strategy's mean squared loss in a round with a loss above 1, and otherwise 0.

    A bound for losses in [0, 1] holds for losses of any size once it is charged a step's worth of this.
    """
    if seat.clip <= 1:
        return 0.0
    loss = seat.signal
    squares = 0.0
    passed = False
    for i in range(len(loss)):
        squares += seat.strategy[i] * loss[i] * loss[i]
        passed |= loss[i] > 1
    return squares if passed else 0.0
