"""Structs and kernels: the only code that handles addresses.

A `Struct` is a record of numbers, arrays and other structs that compiled code receives as one pointer. A `Kernel` is
a compiled function that can be stored in a struct and called from there, so one cached loop serves every agent and
game. Nothing here checks bounds: whoever fills a struct sizes its arrays.
"""

import ctypes
import functools
import math
import operator
import zlib
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, NamedTuple, Self, TypeVar, cast, get_type_hints

import cloudpickle
import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.typing.templates import AttributeTemplate
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray


class ArrayOf(NamedTuple):
    dtype: str
    ndim: int = 1
    length: str | None = None  # a sibling field that holds the length, for arrays that grow in place


Floats = Annotated[NDArray[np.float64], ArrayOf("float64")]
Singles = Annotated[NDArray[np.float32], ArrayOf("float32")]
Ints = Annotated[NDArray[np.int64], ArrayOf("int64")]
Indices = Annotated[NDArray[np.uint32], ArrayOf("uint32")]  # unsigned, so indexing by them skips the sign test
Matrix = Annotated[NDArray[np.float64], ArrayOf("float64", 2)]
SingleMatrix = Annotated[NDArray[np.float32], ArrayOf("float32", 2)]
IntMatrix = Annotated[NDArray[np.int64], ArrayOf("int64", 2)]

# Without Numba's runtime nothing can allocate, and arrays carry no reference counts.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
# A loop falls back from SIMD to plain instructions when two of its arrays begin close together, and then sums in
# another order. So that no result depends on where memory happens to lie, each array of floats has at least this room.
ROOM = 64
Function = TypeVar("Function", bound=Callable[..., Any])


def helper(function: Function) -> Function:
    """Let kernels call this function; it is inlined into them."""
    return cast(Function, extending.register_jitable(forceinline=True, **OPTIONS)(function))


@helper
def signed(index: Any) -> int:
    """An entry of `Indices` as a signed integer. Numba's `int` leaves it unsigned, and mixing the two gives floats."""
    return int(np.int64(index))


class Kernel:
    """A function of annotated ints, floats and structs, compiled on first use and cached on disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        functools.update_wrapper(self, function)

    @functools.cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function)

    @functools.cached_property
    def own(self) -> Any:
        """The type of its last argument. Whoever stores the kernel must store such a struct with it."""
        return [hint for name, hint in self.hints.items() if name != "return"][-1]

    @functools.cached_property
    def compiled(self) -> Any:
        hints = dict(self.hints)
        result = hints.pop("return", type(None))
        signature = _native_type(result)(*map(_native_type, hints.values()))
        try:
            return numba.cfunc(signature, cache=True, **OPTIONS)(self.function)
        except (RuntimeError, OSError):  # nowhere to write a cache
            return numba.cfunc(signature, **OPTIONS)(self.function)

    @functools.cached_property
    def call(self) -> Callable[..., Any]:
        """The compiled function, for Python. It releases the GIL."""
        hints = dict(self.hints)
        plain: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double}
        result = plain.get(hints.pop("return", None))
        return ctypes.CFUNCTYPE(result, *(plain.get(hint, ctypes.c_void_p) for hint in hints.values()))(self.address)

    @property
    def address(self) -> int:
        return int(self.compiled.address)

    def __call__(self, *arguments: Any) -> Any:
        return self.call(*arguments)

    def partial(self, *arguments: "int | Struct") -> Callable[[], Any]:
        """A call with fixed arguments, which costs half as much. It keeps the GIL, and must not outlive its structs."""
        ready = [ctypes.c_int64(item) if isinstance(item, int) else ctypes.c_void_p(item.address) for item in arguments]
        function = ctypes.PYFUNCTYPE(ctypes.c_int64 if self.hints["return"] is int else None)(self.address)
        function.argtypes = None  # type: ignore[assignment]
        return functools.partial(function, *ready)

    def __reduce__(self) -> Any:
        importable = self.function.__module__ not in ("__main__", *cloudpickle.list_registry_pickle_by_value())
        return self.function.__name__ if importable else (Kernel, (self.function,))


kernel = Kernel


class Callback:
    """Stands where a kernel would, and runs `respond` in Python. `respond` must not raise."""

    PROTOTYPE = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)

    def respond(self, call: int) -> None:
        raise NotImplementedError

    @functools.cached_property
    def pointer(self) -> Any:
        return self.PROTOTYPE(lambda call, _first, _second: self.respond(call))

    @property
    def address(self) -> int:
        return ctypes.cast(self.pointer, ctypes.c_void_p).value or 0

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "pointer"}


class Field(NamedTuple):
    word: int
    native: Any
    array: ArrayOf | None
    pointer: bool


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, fields: dict[str, Field], width: int) -> None:
        self.fields, self.width = fields, width
        # With the layout in the name, code cached for another layout is never loaded.
        super().__init__(f"{name}_{zlib.crc32(repr(fields).encode()):x}")


class Struct:
    """Subclass it and annotate the fields; they start at zero.

    A struct may have many rows. Compiled code reaches row i as `struct[i]`, Python through `every` and `bind`.
    """

    native: ClassVar[StructType] = StructType("Struct", {}, 1)
    words: NDArray[np.int64]
    address: int
    targets: dict[tuple[str, int], tuple[Any, Any, Any]]
    shapes: dict[str, tuple[int, ...]]  # of the arrays that were given more room

    def __init_subclass__(cls) -> None:
        fields, word = {}, 0
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if name not in Struct.__annotations__:
                if hasattr(cls, name):
                    raise TypeError(f"{cls.__name__}.{name}: a field takes no default, and no name that Struct uses")
                array = getattr(hint, "__metadata__", [None])[0]
                native = types.Array(getattr(types, array.dtype), array.ndim, "C") if array else _native_type(hint)
                fields[name] = Field(word, native, array, hint not in (int, float, bool))
                word += 1 + (array.ndim if array and not array.length else 0)
        cls.native = StructType(cls.__qualname__, fields, max(word, 1))

    def __init__(self, rows: int = 1, /, **values: Any) -> None:
        self.__setstate__((np.zeros((rows, self.native.width), np.int64), {}, {}))
        self.set(**values)

    def set(self, **values: Any) -> None:
        """Set fields of every row. A number field takes one number, or one for each row."""
        for name, value in values.items():
            setattr(self, name, value)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.words, self.targets, self.shapes

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        words, targets, shapes = state
        address = _address(words)
        vars(self).update(words=words, targets=targets, shapes=shapes, address=address)
        vars(self)["_as_parameter_"] = ctypes.c_void_p(address)
        for (name, _), (target, rows, offsets) in targets.items():
            words[rows, self.native.fields[name].word] = _address(target) + offsets

    def __getitem__(self, row: int | np.integer[Any]) -> Self:
        raise TypeError("only compiled code can index a struct")

    def __getattr__(self, name: str) -> Any:
        if name not in self.native.fields:
            raise AttributeError(name)
        if not self.native.fields[name].pointer:
            return self.every(name).item(0)
        bound = self.targets.get((name, 0)) or next(entry for key, entry in self.targets.items() if key[0] == name)
        shape = self.shapes.get(name)
        return bound[0] if shape is None else bound[0][: math.prod(shape)].reshape(shape)

    def __setattr__(self, name: str, value: Any) -> None:
        """An array may be copied, so read it back from the struct. `bind` never copies."""
        field = self.native.fields[name]
        if field.array:
            array = np.ascontiguousarray(value, field.array.dtype)
            if field.array.dtype == "float64" and 3 < array.size < ROOM:
                self.bind(name, np.empty(ROOM), shape=array.shape)
                self.shapes[name] = array.shape
                getattr(self, name)[:] = array
            else:
                self.bind(name, array)
        elif field.pointer:
            self.bind(name, value)
        else:
            self.every(name)[:] = value

    def every(self, name: str) -> NDArray[Any]:
        """A number field of every row, as a writable view."""
        field = self.native.fields[name]
        words = self.words[:, field.word]
        return words.view(np.float64) if field.native is types.float64 else words

    def bind(self, name: str, target: Any, rows: Any = None, starts: Any = 0, shape: Any = None) -> None:
        """Point a field of some rows at a kernel, or at a struct or array from the given rows or elements on."""
        field = self.native.fields[name]
        key, rows = ((name, 0), slice(None)) if rows is None else ((name, len(self.targets) + 1), rows)
        stride = target.itemsize if field.array else target.words.strides[0] if isinstance(target, Struct) else 0
        self.shapes.pop(name, None)
        self.targets[key] = target, rows, starts * stride
        self.words[rows, field.word] = _address(target) + starts * stride
        if field.array and not field.array.length:
            for axis, size in enumerate(target.shape if shape is None else shape, start=1):
                self.words[rows, field.word + axis] = size

    def repeat(self, rows: int) -> Self:
        """This one-row struct many times over, each row with its own copy of the arrays."""
        if rows == 1:
            return self
        copies = type(self)(rows)
        copies.words[:] = self.words
        for name, _ in self.targets:
            if isinstance(target := getattr(self, name), np.ndarray):
                tiled = np.pad(np.tile(target.ravel(), rows), (0, ROOM))
                copies.bind(name, tiled, None, np.arange(rows) * target.size, target.shape)
            else:
                copies.bind(name, target)
        return copies


def _address(target: Any) -> int:
    if not isinstance(target, np.ndarray):
        return int(target.address)
    quick = target.size and target.flags.writeable  # four times faster, which a tournament of short matches feels
    return ctypes.addressof(ctypes.c_char.from_buffer(target.data)) if quick else target.ctypes.data


def _native_type(hint: Any) -> Any:
    plain = {int: types.int64, bool: types.int64, Kernel: types.int64, float: types.float64, type(None): types.void}
    return plain.get(hint) or hint.native


extending.register_model(StructType)(extending.models.OpaqueModel)


@numba.core.typing.templates.infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.fields[name].native if name in struct.fields else None


def _slot(builder: Any, base: Any, word: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(base, [ir.IntType(64)(8 * word)]), kind.as_pointer())


@extending.lower_getattr_generic(StructType)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, struct: StructType, base: Any, name: str) -> Any:
    word, native, array, _ = struct.fields[name]
    if not array:
        return builder.load(_slot(builder, base, word, context.get_value_type(native)))
    item = context.get_data_type(native.dtype)
    sizes = [struct.fields[array.length].word] if array.length else range(word + 1, word + 1 + array.ndim)
    shape = [builder.load(_slot(builder, base, size, ir.IntType(64))) for size in sizes]
    step = ir.IntType(64)(context.get_abi_sizeof(item))
    strides = [step] if array.ndim == 1 else [builder.mul(step, shape[1]), step]
    view = context.make_array(native)(context, builder)
    data = builder.load(_slot(builder, base, word, item.as_pointer()))
    populate_array(view, data=data, shape=shape, strides=strides, itemsize=step, meminfo=None)
    return view._getvalue()


@extending.lower_setattr_generic(StructType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    word, native, _, pointer = signature.args[0].fields[name]
    if pointer:
        raise numba.TypingError(f"a kernel cannot replace {name!r}; write into it")
    value = context.cast(builder, arguments[1], signature.args[1], native)
    builder.store(value, _slot(builder, arguments[0], word, value.type))


@extending.type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def _row_type(_context: Any) -> Any:
    return lambda struct, row: struct if isinstance(struct, StructType) and isinstance(row, types.Integer) else None


@extending.lower_builtin(operator.getitem, StructType, types.Integer)  # type: ignore[untyped-decorator]
def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(arguments[0], [builder.mul(row, row.type(8 * signature.args[0].width))])


@extending.intrinsic  # type: ignore[untyped-decorator]
def invoke(_typing: Any, address: Any, call: Any, first: Any, second: Any) -> Any:
    """In compiled code, call the kernel stored in a field: `invoke(seat.kernel, LEARN, seat, seat.own)`."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        prototype = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments[1:]])
        builder.call(builder.inttoptr(arguments[0], prototype.as_pointer()), arguments[1:])

    return types.void(types.int64, types.int64, first, second), generate
