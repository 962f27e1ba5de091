"""An agent that is its equation: annotated fields, and methods that are compiled."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from arena.agent import hooks
from arena.agent.adapter import SeatCallback
from arena.agent.base import Agent, as_lists
from arena.agent.seat import Seat
from arena.agent.serving import Interpreter, RuleFields, answer_abreast, answer_compiled, assigned
from arena.agent.setting import FEEDBACK, Setting
from arena.core.checks import choice, flag, within_limit
from arena.core.compiled import ArrayOf, Floats
from arena.core.compiled.draws import uniform
from arena.core.compiled.faults import Fault, is_own
from arena.core.compiled.fields import Declared, changed_parameters, check_parameters, declare_fields
from arena.core.compiled.methods import CompileError, method_kernel
from arena.core.errors import InputError, unknown

SQUARE = "a row and a column for each action"
PerPair = Annotated[NDArray[np.float64], ArrayOf("float64", 2), SQUARE]
COMPILED_HOOKS = ("begin", "update", "strategy", "bound", "admit", "adopt", "foresee")
MISTAKEN = {"learn": "update", "act": "strategy", "start": "begin, or prepare(setting)", "reset": "begin"}
TRAITS = (*Agent.__annotations__, "compiled")
MAX_STATE = 500_000_000  # numbers, over all of an agent's seats


class RuleError(InputError):
    """An exception in a rule's own code."""


class Rule(Agent):
    """Subclass it, annotate the fields, and define `update` and `strategy`. docs/rules.md has the whole story.

    A field with a default is a parameter. One without is state, which is zero when a match begins unless `prepare`
    says otherwise. A parameter that is None gets its value from a method `default_<name>(setting)`.
    """

    compiled: bool = True
    _declared: ClassVar[dict[str, Declared]] = {}
    n: ClassVar[int]  # the number of actions
    seat: ClassVar[Seat]
    _drawn: ClassVar[int]
    _abreast: ClassVar[bool] = False  # a built-in rule's methods also compile for eight runs at once

    if TYPE_CHECKING:  # each subclass is made a dataclass of its parameters

        def __init__(self, *positional: Any, compiled: bool = True, **named: Any) -> None: ...

    def __init_subclass__(cls, compiled: bool | None = None) -> None:
        super().__init_subclass__()
        compiled = flag("compiled", vars(cls).get("compiled", cls.compiled) if compiled is None else compiled)
        cls._declared = declare_fields(cls, TRAITS, compiled=compiled, unsafe_hash=True)
        if is_own(cls.__module__):
            return
        if "bound" not in vars(cls) and vars(cls).keys() & {"prepare", "begin", "update", "strategy", "foresee"}:
            cls.bound = Rule.bound  # type: ignore[method-assign]  # the parent's theorem is about another equation
        if "adopt" not in vars(cls) and hooks.replaces(cls, "strategy"):
            cls.adopt = Rule.adopt  # type: ignore[method-assign]  # the parent's sets a state that it may not read
        if "action" in hooks.names_used(cls) and "action" not in cls._declared:
            cls.draws = True

    @classmethod
    def _check_class(cls) -> None:
        if is_own(cls.__module__):
            return
        choice(f"feedback for {cls.__name__}", cls.feedback, FEEDBACK)
        inherited = {name for base in cls.__mro__ if is_own(base.__module__) for name in vars(base)}
        defaults = [f"default_{name}" for name, field in cls._declared.items() if field.is_optional]
        known = [*inherited - MISTAKEN.keys(), *defaults]
        for name in hooks.uncalled_methods(cls, known):
            raise hooks.never_called(cls, name, [*COMPILED_HOOKS, "prepare", *defaults], MISTAKEN)
        if cls._choose is Rule._choose:
            if cls.strategy is Rule.strategy:
                raise InputError(f"{cls.__name__} must define strategy(self, p), which writes the distribution into p")
            for name in cls._declared.keys() & {*COMPILED_HOOKS, "n", "seat", "random"}:
                raise InputError(f"{cls.__name__} cannot have a field called {name!r}, which every rule has")
            for name in (*COMPILED_HOOKS, "prepare"):
                hooks.require_signature(cls, Rule, name)
            for name in "strategy", "foresee":
                hooks.require_writing_in_place(cls, name)

    def __post_init__(self) -> None:
        flag("compiled", self.compiled)
        check_parameters(self, self._declared)
        hooks.require_read(self, ["compiled"])

    def __setattr__(self, name: str, value: Any) -> None:
        state = vars(self)
        if "seat" in state:  # a copy that is running in Python
            is_field = name in self._declared
            state[name] = assigned(name, self._declared[name], state[name], value) if is_field else value
        elif name in (*self._declared, "compiled") and name not in state:
            state[name] = value
        else:
            raise AttributeError(f"an agent cannot be changed; make another with the {name} you want")

    # What a rule's methods may read.

    @property
    def t(self) -> int:
        """The rounds that it has learnt from; in `update`, this one included."""
        return self.seat.round

    @property
    def action(self) -> int:
        """The action that was drawn in the last round."""
        return self.seat.action

    @property
    def opponent_action(self) -> int:
        return self.seat.opponent_action

    @property
    def costs(self) -> Floats:
        """In `update`: the losses in the game's own units, such as travel time."""
        return self.seat.costs

    @property
    def least_loss(self) -> float:
        """In `bound`: the best action's total loss so far."""
        return self.seat.least_loss

    def random(self) -> float:
        """A number between 0 and 1, from the seat's own stream."""
        self._drawn += 1  # type: ignore[misc]
        return uniform(self.seat.key, self._drawn)

    # What it may define.

    def prepare(self, setting: Setting) -> dict[str, Any]:
        """The first values of any state that does not start at zero. It runs in Python."""
        return {}

    def begin(self) -> None:
        """A match begins, and the state has its first values."""

    def update(self, loss: Floats, p: Floats) -> None:
        """Learn from a round's losses, in which it played the distribution p."""

    def strategy(self, p: Floats) -> None:
        """Write the next distribution into p, which holds the last one."""

    def bound(self) -> float:
        """The bound on its regret so far."""
        return math.nan

    def admit(self, action: int) -> None:
        """An action is new, and its entry of each `PerAction` field is zero. Without this, the actions stay fixed."""

    def adopt(self, p: Floats) -> None:
        """Take a state in which it would play about p, which may have zeros. It plays p itself in the coming round."""

    def foresee(self, preview: Floats, p: Floats) -> None:
        """Write another distribution into p, having seen what `preview` asks for."""

    def _choose(self, p: Floats) -> None:
        self.strategy(p)

    # How it takes a seat.

    def preview(self) -> str | None:
        return None if type(self).foresee is Rule.foresee else "losses"

    def admits_actions(self) -> bool:
        return type(self).admit is not Rule.admit

    def adopts_strategies(self) -> bool:
        return type(self).adopt is not Rule.adopt

    def is_trusted(self) -> bool:
        return self.compiled and is_own(type(self).__module__)

    def arguments(self) -> dict[str, Any]:
        changed = changed_parameters(self)
        return {name: as_lists(changed[name]) for name in sorted(changed, key=lambda name: name == "compiled")}

    def take_seats(self, setting: Setting, seats: Seat, rows: Sequence[int]) -> list[SeatCallback]:
        try:
            values = self._first_values(setting)
        except InputError as error:
            raise InputError(f"{self}: {error}") from None
        if not self.compiled:
            interpreters: list[SeatCallback] = [Interpreter(self, setting, seats, row, values) for row in rows]
            for interpreter in interpreters:
                seats.bind("kernel", interpreter, interpreter.row)
            return interpreters
        constants = {name: values.pop(name) for name, field in self._declared.items() if not field.is_numeric}
        kernel = method_kernel(
            type(self), answer_compiled, Seat, RuleFields, constants, answer_abreast if self._abreast else None
        )
        at, copies = (rows[0], 0) if len(rows) == 1 else (np.array(rows), np.arange(len(rows)))
        try:
            seats.bind("kernel", kernel, at)
        except CompileError as error:
            way_out = "Rewrite that line, or give compiled=False to run the rule in Python."
            raise CompileError(f"{self} cannot be compiled: {error}. {way_out}") from None
        given = {name: value for name, value in values.items() if type(value) is np.ndarray or value}
        initial = kernel.fields(n=setting.actions, **given)
        if len(rows) > 1:
            within_limit(f"numbers in the state of {self}", len(rows) * initial.writable_size(), MAX_STATE)
        seats.bind("initial", initial, at)
        seats.bind("fields", initial.repeat(len(rows)), at, copies)
        return []

    def _first_values(self, setting: Setting) -> dict[str, Any]:
        """Every field's value when a match begins."""
        if not is_own(type(self).__module__):
            self._require_shown(setting)
        prepared = self.prepare(setting)
        for name in prepared:
            if name not in self._declared or self._declared[name].is_parameter:
                state = [key for key, field in self._declared.items() if not field.is_parameter]
                raise unknown("state in what prepare returns:", name, state)
        values = {}
        for name, field in self._declared.items():
            value = getattr(self, name) if field.is_parameter else prepared.get(name)
            if value is None and field.is_parameter and field.is_numeric:
                if not hasattr(self, f"default_{name}"):
                    raise InputError(f"{name} is None; give it a value, or define default_{name}(self, setting)")
                value = getattr(self, f"default_{name}")(setting)
            values[name] = _first_value(name, field, value, setting.actions)
        return values

    def _require_shown(self, setting: Setting) -> None:
        """Refuse a rule that reads what its seat hides."""
        reads = hooks.names_used(type(self)) - self._declared.keys()
        full = setting.feedback == "full"
        if "opponent_action" in reads and not (full and setting.payoff is not None and setting.mode == "sampled"):
            raise InputError("it reads opponent_action, which needs two players, sampled mode and full feedback")
        if "costs" in reads and not full:
            raise InputError("it reads costs, which needs full feedback")

    def blame(self, fault: Fault, when: str) -> BaseException:
        if not isinstance(fault.error, Exception):
            return fault.error
        error = RuleError(f"{self} failed {when}: {fault}")
        error.__cause__ = fault.error
        return error


def _first_value(name: str, field: Declared, value: Any, actions: int) -> Any:
    if not field.array:
        if value is None and not field.is_parameter:
            return field.kind() if callable(field.kind) and field.kind is not Any else None
        return field.kind(value) if field.is_numeric else value
    sized = field.array.length or SQUARE in field.kind.__metadata__
    shape = (actions,) * field.array.ndim if sized else None
    if value is None and shape is None:
        raise InputError(f"{name} has no size; give it a first value in prepare, or declare it PerAction or PerPair")
    array = np.zeros(shape) if value is None and shape else np.asarray(value, field.array.dtype)
    if shape and not array.ndim:
        return np.full(shape, array)
    if array.ndim != field.array.ndim or shape not in (None, array.shape):
        raise InputError(f"{name} must have shape {shape or f'of {field.array.ndim} dimensions'}, not {array.shape}")
    return array
