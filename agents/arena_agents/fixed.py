"""Agents that do not learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena_agents.core.agent import Agent, Setting
from arena_agents.core.errors import InputError, number, unknown, whole
from arena_agents.core.native import Floats, Ints, Struct, kernel
from arena_agents.core.numerics import assign, one_hot
from arena_agents.core.seat import BOUND, Seat


class Plan(Struct):
    strategy: Floats
    sequence: Ints


@kernel
def fixed(call: int, seat: Seat, own: Plan) -> None:
    if call == BOUND:
        return
    if len(own.sequence):
        one_hot(seat.strategy, own.sequence[seat.round % len(own.sequence)])
    else:
        assign(seat.strategy, 1.0, own.strategy)


@dataclass(frozen=True, init=False)
class Fixed(Agent):
    """Never learns.

    Rule: one `action` (an index or a label), a mixed `strategy`, or a repeating `sequence` of actions.
    Default: the uniform strategy.
    Bound: none.
    """

    action: int | str | None
    strategy: tuple[float, ...] | None
    sequence: tuple[int | str, ...] | None
    kernel = fixed
    feedback = "bandit"

    def __init__(
        self, action: Any = None, strategy: Sequence[float] | None = None, sequence: Sequence[int | str] | None = None
    ) -> None:
        if sum(part is not None for part in (action, strategy, sequence)) > 1:
            raise InputError("fixed takes only one of action, strategy and sequence")
        if np.ndim(action) > 0:
            action, strategy = None, action
        mix, cycle = _items("strategy", strategy), _items("sequence", sequence)
        if mix and abs(sum(number("each probability", share) for share in mix) - 1) > 1e-5:
            raise InputError(
                f"a strategy must sum to 1, not {sum(mix):g}; write thirds as 1/3, and a list of actions as sequence="
            )
        given = {"action": action, "strategy": mix, "sequence": cycle}
        vars(self).update(given, _given=((), given))

    def learns(self) -> bool:
        return self.sequence is not None

    def admits_actions(self) -> bool:
        return self.action == 0

    def prepare(self, setting: Setting) -> Struct:
        if self.action is not None or self.sequence:
            return Plan(sequence=[_index(action, setting) for action in self.sequence or [self.action]])
        strategy = np.array(self.strategy or np.ones(setting.actions), float)
        if len(strategy) != setting.actions:
            raise InputError(f"the strategy has {len(strategy)} probabilities for {setting.actions} actions")
        return Plan(strategy=strategy / strategy.sum())


def _items(what: str, values: Any) -> tuple[Any, ...] | None:
    if values is not None and (np.ndim(values) != 1 or len(values) == 0):
        raise InputError(f"{what} must be a list with something in it, as in {what}=[0,1], not {values!r}")
    return None if values is None else tuple(values)


def _index(action: Any, setting: Setting) -> int:
    if not isinstance(action, str):
        return whole("the action", action, 0, setting.actions - 1)
    if action not in setting.labels:
        raise unknown("action", action, setting.labels)
    return setting.labels.index(action)
