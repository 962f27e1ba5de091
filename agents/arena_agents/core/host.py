"""Seating agents: compiled ones by their kernel, those written in Python behind a callback."""

import copy
import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from arena_agents.core.agent import Agent, Feedback, Setting
from arena_agents.core.errors import InputError
from arena_agents.core.native import Callback, Floats, Singles, Struct
from arena_agents.core.seat import LEARN, START, Seat


class Host(Callback):
    """Answers a kernel's calls with a Python agent's methods.

    An exception cannot cross compiled code. It is kept in `error`, and the strategy is spoilt so that the match stops.
    """

    def __init__(self, agent: Agent, setting: Setting, seats: Seat, row: int, start: int) -> None:
        self.original = self.agent = agent
        self.setting, self.seats, self.row = setting, seats, row
        self.span = slice(start, start + setting.actions)
        self.observed: tuple[Singles, slice] | None = None
        self.error: BaseException | None = None
        self.clock: Callable[[int], None] | None = None  # told the row when user code starts, and -1 when it ends

    def respond(self, call: int) -> None:
        if call not in (START, LEARN) or (self.error and call == LEARN):
            return
        strategy = self.seats.strategy[self.span]
        try:
            if self.clock:
                self.clock(self.row)
            self._advance(call, strategy)
            if self.clock:
                self.clock(-1)
        except BaseException as error:
            self.error, self._spoilt, strategy[0] = error, strategy[0], math.nan

    def raise_error(self) -> None:
        if self.error:
            self.seats.strategy[self.span.start] = self._spoilt
            raise self.error

    def _advance(self, call: int, strategy: Floats) -> None:
        fields = self.seats.native.fields
        words = self.seats.words[self.row]
        if call == START:
            self.error = None
            self.agent = copy.deepcopy(self.original)
        if self.observed:
            self.agent.observation = self.observed[0][self.observed[1]].copy()
        if call == START:
            self.agent.start(dataclasses.replace(self.setting, seed=int(words[fields["key"].word]) % 2**32))
        else:
            losses = self.seats.signal[self.span].copy()
            costs = self.seats.loss[self.span].copy()
            if self.setting.feedback != "full":
                costs[np.isnan(losses)] = math.nan
            action = words.item(fields["action"].word)
            self.agent.learn(Feedback(losses, action, words.item(fields["other"].word), costs))
        if words[fields["round"].word] != self.setting.rounds:
            words[fields["opaque"].word] = self._write(self.agent.act(), strategy)

    def _write(self, answer: Any, strategy: Floats) -> bool:
        """Write an action or a distribution as the strategy, and say whether it was an action."""
        size = len(strategy)
        if isinstance(answer, np.ndarray) and answer.ndim == 0:
            answer = answer.item()
        if isinstance(answer, int | np.integer) and 0 <= answer < size and not self.setting.graph:
            strategy.fill(0.0)
            strategy[int(answer)] = 1.0
            return True
        try:
            weights = np.asarray(answer, np.float64)
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.shape == (size,) and weights.min() >= 0:
            mass = float(weights.sum())
            if self.setting.graph and mass < math.inf:
                strategy[:] = weights
                return True
            if abs(mass - 1) <= 1e-5:  # float32 policies are this far off
                np.divide(weights, mass, out=strategy)
                return False
        wanted = f"an action from 0 to {size - 1} or {size} probabilities that sum to 1"
        wanted = f"{size} link weights, none negative" if self.setting.graph else wanted
        raise InputError(f"{self.original} returned {answer!r}, not {wanted}")


def seat_agent(agent: Agent, setting: Setting, seats: Seat, rows: Any, starts: Any) -> list[Host]:
    """Put an agent in some rows of a seat table, whose vectors begin at `starts`. Returns its hosts, if any."""
    if agent.kernel is None:
        hosts = [Host(agent, setting, seats, int(row), int(starts[row])) for row in rows]
        for host in hosts:
            seats.bind("kernel", host, host.row)
        return hosts
    try:
        own: Struct = agent.prepare(setting)
    except InputError as error:
        raise InputError(f"{agent}: {error}") from None
    if not isinstance(own, agent.kernel.own):  # the kernel would read and write past it
        raise TypeError(f"{type(agent).__name__}.prepare must return a {agent.kernel.own.__name__}")
    rows, copies = (rows[0], 0) if len(rows) == 1 else (rows, np.arange(len(rows)))
    seats.bind("kernel", agent.kernel, rows)
    seats.bind("own", own.repeat(np.size(rows)), rows, copies)
    seats.every("opaque")[rows] = agent.opaque
    return []
