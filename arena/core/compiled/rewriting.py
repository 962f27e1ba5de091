"""Turning a method, as Numba has read it, into a function of a struct.

Calls on `self` become calls of compiled functions, and so do calls of plain functions. What would behave otherwise than
it does in Python is refused.
"""

import inspect
import operator
import random
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import ir, ir_utils

from arena.core.compiled.lowering import Field
from arena.core.compiled.reach import is_library, plain_function
from arena.core.compiled.substitutes import assign_all, exp_of_temporary, overwrite, power, whole

SELF = object()
EVERYTHING = object()  # the slice [:]
UNKNOWN = object()
CONSTANTS = (int, float, str, tuple, np.ndarray, np.generic, type(None))


class Super:
    """What `super()` stands for in a method of that class."""

    def __init__(self, after: type) -> None:
        self.after = after


class Bound:
    """A method of `self` that has yet to be called."""


def _is_safe_exponent(value: Any) -> bool:
    return type(value) is float or (type(value) is int and value == 2)


class Rewriter:
    """Rewrites one function. `compiled` gives what to call in place of a Python function."""

    def __init__(
        self,
        code: Any,
        owner: type,
        fields: dict[str, Field],
        constants: dict[str, Any],
        compiled: Callable[[FunctionType, bool], Any],
    ) -> None:
        self.code = code
        self.owner = owner
        self.fields = fields
        self.constants = constants
        self.compiled = compiled
        self.known: dict[str, Any] = {}  # by variable: what the rewriting must recognise, such as SELF
        self.views: dict[str, str] = {}  # by variable, the array field that it is
        self.overwritten: dict[str, str] = {}  # the same, once that field has been assigned to
        self.safe_exponents: set[str] = set()
        self.operations: dict[str, str | None] = {}  # for each of Numba's own variables, the one that made it

    def rewrite(self, is_method: bool) -> None:
        if is_method:
            self.known[self.code.arg_names[0]] = SELF
        for label in ir_utils.find_topo_order(self.code.blocks):
            self.block = self.code.blocks[label]
            self.block.body = [new for statement in self.block.body for new in self._statement(statement)]
        self.code._definitions = ir_utils.build_definitions(self.code.blocks)

    def _statement(self, statement: Any) -> Iterator[Any]:
        self.place = statement.loc
        self._refuse_overwritten(statement)
        if isinstance(statement, ir.SetAttr) and self.known.get(statement.target.name) is SELF:
            yield from self._store(statement)
        elif isinstance(statement, ir.SetItem) and self.known.get(statement.index.name) is EVERYTHING:
            yield from self._call(assign_all, statement.target, statement.value)
        elif isinstance(statement, ir.Assign):
            yield from self._assign(statement)
        else:
            yield statement

    def _refuse(self, words: str) -> Exception:
        return numba.TypingError(words, loc=self.place)  # type: ignore[no-any-return]

    def _refuse_overwritten(self, statement: Any) -> None:
        read = statement.list_vars()
        if isinstance(statement, ir.Assign):
            read = [variable for variable in read if variable is not statement.target]
        for variable in read:
            if field := self.overwritten.get(variable.name):
                raise self._refuse(f"this uses self.{field} as it was before an assignment; keep self.{field}.copy()")

    def _assign(self, statement: Any) -> Iterator[Any]:
        name = statement.target.name
        value = statement.value
        self.views.pop(name, None)
        self.overwritten.pop(name, None)
        operation = getattr(value, "op", None)
        if name.startswith("$"):
            self.operations[name] = operation
        if isinstance(value, ir.Var) or operation == "inplace_binop":
            source = (value.lhs if operation else value).name
            if self.known.get(source) not in (None, EVERYTHING):  # those two hold only where they are written
                self.known[name] = self.known[source]
            if source in self.views:
                self.views[name] = self.views[source]
        elif isinstance(value, ir.Global | ir.FreeVar):
            statement.value = self._constant(name, value.name, value.value)
        elif operation == "getattr" and value.value.name in self.known:
            yield from self._attribute(statement, self.known[value.value.name])
        elif operation == "call" and self.known.get(value.func.name) is super:
            self.known[name] = Super(inspect.getclosurevars(self.code.func_id.func).nonlocals["__class__"])
            statement.value = ir.Const(None, self.place)
        elif isinstance(value, ir.Const) and value.value is None and name.startswith("$"):
            self.known[name] = None
        elif isinstance(value, ir.Const) and name.startswith("$") and _is_safe_exponent(value.value):
            self.safe_exponents.add(name)
        elif operation == "binop" and value.fn is operator.pow and value.rhs.name not in self.safe_exponents:
            statement.value = yield from self._call(power, value.lhs, value.rhs)
        elif operation == "call" and self.known.get(value.func.name) is slice:
            if all(self.known.get(end.name, UNKNOWN) is None for end in value.args) and name.startswith("$"):
                self.known[name] = EVERYTHING
        elif operation == "call" and self.known.get(value.func.name) is np.exp:
            if not value.kws and [self.operations.get(argument.name) for argument in value.args] == ["binop"]:
                statement.value = yield from self._call(exp_of_temporary, *value.args)
        elif operation == "call" and self.known.get(value.func.name) is Bound:
            value.args = [self._self(), *value.args]
        yield statement

    def _self(self) -> Any:
        return self.block.scope.get_exact(self.code.arg_names[0])

    def _constant(self, variable: str, name: str, value: Any, is_method: bool = False) -> Any:
        if value is random or value is np.random or getattr(value, "__module__", None) in ("random", "numpy.random"):
            raise self._refuse("a global random generator would make runs unrepeatable; a rule has self.random()")
        if value is print:
            raise self._refuse("compiled code cannot print")
        if isinstance(value, ModuleType | type):
            self.known[variable] = value
            if value is super or (isinstance(value, type) and value in self.owner.__mro__):
                return ir.Const(None, self.place)
        elif function := plain_function(value):
            value = self.compiled(function, is_method or function.__code__.co_varnames[:1] == ("self",))
        return ir.Global(name, value, self.place)

    def _attribute(self, statement: Any, holder: Any) -> Iterator[Any]:
        variable = statement.target.name
        name = statement.value.attr
        if holder is SELF and name in self.fields:
            if self.fields[name].array:
                self.views[variable] = name
            return
        found = self._look_up(holder, name)
        if holder is not SELF and not isinstance(holder, Super):
            if found is np.exp:
                self.known[variable] = found
            elif found is np.random or (found is not UNKNOWN and not is_library(holder)):
                statement.value = self._constant(variable, name, getattr(holder, name))
        elif isinstance(found, property):
            getter = yield from self._temporary(self._constant(variable, name, found.fget, True))
            statement.value = ir.Expr.call(getter, [self._self()], (), self.place)
        elif isinstance(found, FunctionType):
            statement.value = self._constant(variable, name, found, True)
            self.known[variable] = Bound
        elif isinstance(found, (staticmethod, *CONSTANTS)):
            statement.value = self._constant(variable, name, getattr(found, "__func__", found))
        else:
            raise self._refuse(f"self.{name} is not a field that holds numbers; declare it, as in `{name}: float`")

    def _look_up(self, holder: Any, name: str) -> Any:
        classes = self.owner.__mro__
        if isinstance(holder, Super):
            classes = classes[classes.index(holder.after) + 1 :]
        elif holder is not SELF:
            return getattr(holder, name, UNKNOWN)
        elif name in self.constants:
            return self.constants[name]
        return next((vars(base)[name] for base in classes if name in vars(base)), UNKNOWN)

    def _store(self, statement: Any) -> Iterator[Any]:
        name = statement.attr
        if name not in self.fields:
            raise self._refuse(f"self.{name} is not a field that holds numbers; declare it, as in `{name}: float`")
        field = self.fields[name]
        if not field.array:
            if field.native is types.int64:
                statement.value = yield from self._call(whole, statement.value)
            yield statement
            return
        is_itself = self.views.get(statement.value.name) == name
        if is_itself and self.operations.get(statement.value.name) == "inplace_binop":
            return  # `self.total += loss` has done its work already
        target = yield from self._temporary(ir.Expr.getattr(statement.target, name, self.place))
        yield from self._call(overwrite, target, statement.value)
        if not is_itself:
            self.overwritten |= {variable: name for variable, viewed in self.views.items() if viewed == name}

    def _temporary(self, value: Any) -> Any:
        variable = self.block.scope.redefine("$rewritten", self.place)
        yield ir.Assign(value, variable, self.place)
        return variable

    def _call(self, function: Any, *arguments: Any) -> Any:
        callee = yield from self._temporary(ir.Global(function.__name__, function, self.place))
        return (yield from self._temporary(ir.Expr.call(callee, list(arguments), (), self.place)))
