"""Seating an agent that runs in Python: a kernel calls back into its methods, and checks what they answer."""

import copy
import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.agent.seat import ADOPT, LEARN, START, Seat
from arena.agent.setting import Feedback, Setting
from arena.core.compiled import Callback, Floats, Kernel, Singles, Struct, invoke, kernel
from arena.core.compiled.faults import FAULTS, python_fault
from arena.core.errors import InputError

REFUSE = -1  # to the callback: its answer was not a distribution
ROUNDING = 1e-5  # float32 policies are this far from summing to 1


class SeatCallback(Callback):
    """Answers a seat's calls in Python. An exception cannot cross compiled code, so it is kept in `FAULTS`."""

    def __init__(self, agent: Any, setting: Setting, seats: Seat, row: int) -> None:
        self.original = agent
        self.setting = setting
        self.seats = seats
        self.row = row

    def respond(self, call: int, address: int, _fields: int) -> None:
        try:
            self.answer(call)
        except BaseException as error:
            FAULTS[address] = python_fault(error)
            self.seats[self.row].failed = True

    def answer(self, call: int) -> None:
        raise NotImplementedError


class Exchange(Struct):
    callback: Kernel
    horizon: int  # after that round the agent is not asked for a strategy


@kernel
def ask_python(call: int, seat: Seat, exchange: Exchange) -> None:
    """Call back, then check the weights and normalise them, which NumPy would take microseconds over."""
    if seat.failed or (call != START and call != LEARN and call != ADOPT):
        return
    invoke(exchange.callback, call, seat, exchange)
    if seat.failed or seat.round == exchange.horizon:
        return
    strategy = seat.strategy
    mass = 0.0
    for i in range(seat.n):
        mass += strategy[i] if strategy[i] >= 0 else math.nan
    if not (mass < math.inf if seat.space else abs(mass - 1) <= ROUNDING):
        invoke(exchange.callback, REFUSE, seat, exchange)
    elif not seat.space:
        for i in range(seat.n):
            strategy[i] /= mass


class Views(NamedTuple):
    """A seat's memory. A memory view reaches single numbers several times faster than NumPy does."""

    strategy: Floats
    loss: Floats
    cost: Floats
    observation: Singles | None
    action: memoryview
    opponent_action: memoryview
    round: memoryview
    opaque: memoryview


class PythonAdapter(SeatCallback):
    """Serves a seat with a fresh copy of an agent that has `start`, `act` and `learn`."""

    @functools.cached_property
    def views(self) -> Views:
        seat: Any = self.seats[self.row]
        observation = seat.observation if self.original.rounds_observed() else None
        numbers = (self.seats.every(name).data for name in Views._fields[4:])
        return Views(seat.strategy, seat.loss, seat.costs, observation, *numbers)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "views"}

    def answer(self, call: int) -> None:
        strategy, loss, cost, observation, action, opponent_action, now, opaque = self.views
        row = self.row
        if call == REFUSE:
            raise self._refusal()
        if call == START:
            self.agent = copy.deepcopy(self.original)
        agent = self.agent
        if observation is not None:
            agent.observation = observation.copy()
        if call == START:
            agent.start(dataclasses.replace(self.setting, seed=self.seats[row].key % 2**32))
        elif call == ADOPT:
            agent.adopt(strategy.copy())
        else:
            costs = cost.copy() if self.setting.feedback == "full" else np.where(np.isnan(loss), np.nan, cost)
            agent.learn(Feedback(loss.copy(), action[row], opponent_action[row], costs))
        if now[row] == self.setting.rounds:
            return
        self.said = said = agent.act()
        if type(said) is np.ndarray and said.shape == strategy.shape and said.dtype.kind == "f":
            strategy[:] = said
            opaque[row] = self.setting.graph is not None
        else:
            opaque[row] = self._write(said, strategy)

    def _write(self, said: Any, strategy: Floats) -> bool:
        """Write an action or weights as the strategy, and say whether it is a draw already."""
        if isinstance(said, np.ndarray) and said.ndim == 0:
            said = said.item()
        if isinstance(said, int | np.integer) and 0 <= said < len(strategy) and not self.setting.graph:
            strategy.fill(0.0)
            strategy[int(said)] = 1.0
            return True
        try:
            weights = np.asarray(said, np.float64)
        except (TypeError, ValueError):
            raise self._refusal() from None
        if weights.shape != strategy.shape:
            raise self._refusal()
        strategy[:] = weights
        return self.setting.graph is not None

    def _refusal(self) -> InputError:
        size = self.setting.actions
        wanted = f"an action from 0 to {size - 1} or {size} probabilities that sum to 1"
        wanted = f"{size} link weights, none negative" if self.setting.graph else wanted
        return InputError(f"{self.original} returned {self.said!r}, not {wanted}")


def adapt(agent: Any, setting: Setting, seats: Seat, rows: Sequence[int]) -> list[SeatCallback]:
    adapters: list[SeatCallback] = [PythonAdapter(agent, setting, seats, row) for row in rows]
    exchanges = Exchange(len(rows), horizon=setting.rounds or -1)
    for index, adapter in enumerate(adapters):
        exchanges.bind("callback", adapter, index)
    seats.bind("kernel", ask_python, rows)
    seats.bind("fields", exchanges, rows, np.arange(len(rows)))
    return adapters
