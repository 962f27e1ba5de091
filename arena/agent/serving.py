"""How a rule's methods answer a seat's calls, compiled or in Python."""

import copy
from typing import Any

import numpy as np

from arena.agent.adapter import SeatCallback
from arena.agent.seat import ADMIT, ADOPT, BOUND, LEARN, PREVIEW, START, Seat
from arena.agent.setting import Setting
from arena.core.compiled import Struct
from arena.core.compiled.fields import Declared
from arena.core.compiled.lowering import clear_entry, copy_fields


class RuleFields(Struct):
    """What every compiled rule has, before its own fields."""

    n: int
    seat: Seat
    _drawn: int


def answer(self: Any, call: int, seat: Seat) -> None:
    if call == LEARN:
        self.update(seat.loss, seat.strategy)
    elif call == BOUND:
        seat.bound = self.bound()
        return
    elif call == PREVIEW:
        self.foresee(seat.preview, seat.strategy)
        return
    elif call == ADMIT:
        self.admit(seat.newcomer)
    elif call == ADOPT:
        self.adopt(seat.strategy)
        if not seat.space:  # on a graph, what it writes next may be lengths
            return
    else:
        self.begin()
    self._choose(seat.strategy)


def answer_compiled(self: Any, call: int, seat: Seat) -> None:
    if call == START:
        copy_fields(self, seat.initial)
    elif call == ADMIT:
        clear_entry(self, seat.newcomer)
    self.seat = seat
    self.n = seat.n
    answer(self, call, seat)


def answer_abreast(self: Any, call: int, seat: Seat) -> None:
    """Runs that are played abreast begin one by one, and neither look ahead nor admit actions."""
    self.seat = seat
    if call == LEARN:
        self.update(seat.loss, seat.strategy)
        self._choose(seat.strategy)
    else:
        seat.bound = self.bound()


class Interpreter(SeatCallback):
    """Serves a seat with a fresh copy of a rule, whose fields are ordinary attributes."""

    def __init__(self, rule: Any, setting: Setting, seats: Seat, row: int, initial: dict[str, Any]) -> None:
        super().__init__(rule, setting, seats, row)
        self.initial = initial
        fields = rule._declared.items()
        self.per_action = [name for name, field in fields if field.array and field.array.length]

    def answer(self, call: int) -> None:
        seat = self.seats[self.row]
        if seat.failed:
            return
        if call == START:
            self.rule = copy.copy(self.original)
            vars(self.rule).update(copy.deepcopy(self.initial), _drawn=0)
        state = vars(self.rule)
        state.update(n=seat.n, seat=seat)
        for name in self.per_action if call in (START, ADMIT) else ():
            state[name] = np.append(state[name], 0.0)[: seat.n]
            if call == ADMIT and not self.original._declared[name].is_parameter:
                state[name][seat.newcomer] = 0.0
        try:
            with np.errstate(over="ignore"):  # random keys wrap round
                answer(self.rule, call, seat)
        finally:
            del state["seat"]


def assigned(name: str, field: Declared, old: Any, value: Any) -> Any:
    """What a running rule's field holds after an assignment in Python, where it must be as it is in compiled code."""
    whole = field.kind is int or (field.array and field.array.dtype == "int64")
    if whole and np.asarray(value).dtype.kind == "f":
        raise TypeError(f"{name} was declared to hold whole numbers; declare it float, or use int()")
    if not field.array or value is old:
        return value
    if np.ndim(value) and np.shape(value) != old.shape:
        raise ValueError("an array field keeps its shape, and this value has another")
    return np.full(old.shape, value, old.dtype)
