"""A trained policy as an agent."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from arena.agent.base import Agent
from arena.core.checks import whole
from arena.core.compiled import Singles


class Policy(Agent):
    """Calls `function` on the observation that an environment with this `window` would give.

    It returns an action, or weights on the actions; with `links=True`, link weights whose shortest path is taken.
    The function is shared between matches, not copied, so it should keep no state.
    """

    feedback = "bandit"

    def __init__(self, function: Callable[[Singles], Any], window: int = 1, links: bool = False) -> None:
        self.function = function
        self.window = whole("window", window)
        self.space = "links" if links else "listed"

    def rounds_observed(self) -> int:
        return self.window

    def act(self) -> ArrayLike:
        answer = self.function(self.observation)
        weights = np.asarray(answer)
        if weights.ndim != 1 or weights.dtype.kind != "f" or self.space == "links" or not weights.min() >= 0:
            return weights.item() if weights.size == 1 and weights.dtype.kind in "iu" else weights
        mass = weights.sum(dtype=np.float64)
        return weights / mass if mass else np.full(len(weights), 1 / len(weights))

    def __deepcopy__(self, _memo: Any) -> Self:
        return copy.copy(self)
