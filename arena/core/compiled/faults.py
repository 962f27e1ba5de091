"""Carrying an exception out of compiled code, with the line that raised it.

No exception can cross a kernel. So a fault is kept here under the address of the struct that was being served, and
whoever called the outermost kernel takes it afterwards.
"""

import ctypes
import linecache
import threading
import traceback
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core import ir as numba_ir
from numba.core.lowering import Lower

from arena.core.compiled.reach import LIBRARIES

OWN_PACKAGES = ("arena", "arena_agents")


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        source = linecache.getline(self.file, self.line).strip()
        return f"{Path(self.file).name}, line {self.line}" + (f" (`{source:.100}`)" if source else "")


class Fault(NamedTuple):
    error: BaseException
    place: Place | None  # the innermost line of the user's own

    def __str__(self) -> str:
        words = f"{type(self.error).__name__}: {self.error}".removesuffix(": ")
        return f"{self.place}: {words}" if self.place else words


FAULTS: dict[int, Fault] = {}
_unwinding = threading.local()


def is_own(module: str | None) -> bool:
    return str(module).partition(".")[0] in OWN_PACKAGES


def describe_round(played: int) -> str:
    return f"in round {played:,}" if played else "before round 1"


def python_fault(error: BaseException) -> Fault:
    places = [
        Place(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in (*OWN_PACKAGES, *LIBRARIES)
    ]
    return Fault(error, places[-1] if places else None)


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64)  # type: ignore[untyped-decorator]
def _note_line(file: bytes, line: int) -> None:
    vars(_unwinding).setdefault("place", Place(file.decode(), line))


@ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.py_object)  # type: ignore[untyped-decorator]
def _keep_fault(address: int, error: BaseException) -> None:
    FAULTS[address] = Fault(error, vars(_unwinding).pop("place", None))


# Machine code finds the two by name, so it can be cached.
for _name, _callback in ("arena_note_line", _note_line), ("arena_keep_fault", _keep_fault):
    llvmlite.binding.add_symbol(_name, ctypes.cast(_callback, ctypes.c_void_p).value)


def _call_by_name(builder: Any, name: str, *arguments: Any) -> None:
    prototype = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)


class LineNotingLower(Lower):  # type: ignore[misc]
    """Notes a statement's line on each path by which it can raise, which costs nothing until it does."""

    def lower_inst(self, statement: Any) -> None:
        first = self.builder.block
        count = len(self.function.blocks)
        super().lower_inst(statement)
        if isinstance(statement, numba_ir.Return):
            return
        for block in [first, *self.function.blocks[count:]]:
            if isinstance(block.terminator, ir.Ret):
                builder = ir.IRBuilder(block)
                builder.position_before(block.terminator)
                file = self.context.insert_const_string(self.module, self.func_ir.loc.filename)
                _call_by_name(builder, "arena_note_line", file, ir.IntType(64)(statement.loc.line))


@extending.intrinsic  # type: ignore[untyped-decorator]
def attempt(typing: Any, method: Any, owner: Any, call: Any, served: Any) -> Any:
    """Call `method(owner, call, served)`. If it raises, keep the fault under `served`'s address and return False."""
    inner = method.get_call_type(typing, (owner, call, served), {})

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        compiled = method.dispatcher.overloads[inner.args]
        context.add_linking_libs([compiled.library])
        status, _ = context.call_internal_no_propagate(builder, compiled.fndesc, compiled.signature, arguments[1:])
        with builder.if_then(status.is_error, likely=False):
            python = context.get_python_api(builder)
            lock = python.gil_ensure()
            context.call_conv.raise_error(builder, python, status)
            parts = [cgutils.alloca_once(builder, python.pyobj) for _ in ("type", "error", "traceback")]
            python.err_fetch(*parts)
            _call_by_name(builder, "PyErr_NormalizeException", *parts)
            _call_by_name(builder, "arena_keep_fault", arguments[3], builder.load(parts[1]))
            for part in parts:
                python.decref(builder.load(part))
            python.gil_release(lock)
        return status.is_ok

    return types.boolean(method, owner, call, served), generate
