"""Structs as Python sees them: laying out the fields, filling them, and keeping alive what they point at."""

import ctypes
import math
from typing import Any, ClassVar, Self, get_type_hints

import numpy as np
from numba import types
from numpy.typing import NDArray

from arena.core.compiled.arrays import READ_ONLY, SHARED, ArrayOf
from arena.core.compiled.lowering import Field, StructType

# A loop falls back from SIMD to plain instructions when two of its arrays begin close together, and then sums in
# another order. So that no result depends on where memory happens to lie, each array of floats has at least this room.
ROOM = 64
NUMBERS = {int: types.int64, bool: types.int64, float: types.float64}
EVERY_ROW = slice(None)
Binding = tuple[Any, Any, Any]  # what a field points at, in which rows, and how many bytes into it


class Part:
    """Fields that lie in the row of the struct that names them. A kernel reaches them as `struct.part.field`."""


class Struct:
    """Subclass it and annotate the fields; they start at zero.

    A struct may have many rows. Compiled code reaches row i as `struct[i]`. Python reaches all rows through `every`
    and `bind`, and knows the fields of a `Part` by their own names.
    """

    native: ClassVar[StructType] = StructType("Struct", {}, 1)
    layout: ClassVar[dict[str, Field]] = {}
    words: NDArray[np.int64]
    _floats: NDArray[np.float64]  # the same memory
    address: int
    targets: dict[tuple[str, int], Binding]
    shapes: dict[str, tuple[int, ...]]  # of the arrays that were given more room

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        cls.layout = {}
        own: dict[str, Field] = {}
        parts: dict[str, dict[str, Field]] = {}
        for name, hint in hints.items():
            if isinstance(hint, type) and issubclass(hint, Part):
                inner = get_type_hints(hint, include_extras=True)
                parts[name] = {key: _append_field(cls, key, kind) for key, kind in inner.items()}
            elif name not in Struct.__annotations__:
                own[name] = _append_field(cls, name, hint)
        width = max(_width(cls.layout), 1)
        views = {name: StructType(name, fields, width) for name, fields in parts.items()}
        cls.native = StructType(cls.__qualname__, own, width, views)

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
        vars(self).update(words=words, _floats=words.view(np.float64), targets=targets, shapes=shapes, address=address)
        vars(self)["_as_parameter_"] = ctypes.c_void_p(address)
        for (name, _), (target, rows, offsets) in targets.items():
            words[rows, self.layout[name].word] = _address(target) + offsets

    def __getitem__(self, row: int | np.integer[Any]) -> Self:
        return Row(self, int(row))  # type: ignore[return-value]

    def __getattr__(self, name: str) -> Any:
        if name not in self.layout:
            raise AttributeError(name)
        if not self.layout[name].pointer:
            return self.every(name).item(0)
        bound = self.targets.get((name, 0)) or next(entry for key, entry in self.targets.items() if key[0] == name)
        target = bound[0]
        shape = self.shapes.get(name)
        return target if shape is None else target[: math.prod(shape)].reshape(shape)

    def __setattr__(self, name: str, value: Any) -> None:
        """An array may be copied, so read it back from the struct. `bind` never copies."""
        field = self.layout[name]
        if field.array:
            array = np.ascontiguousarray(value, field.array.dtype)
            if field.array.dtype == "float64" and 3 < array.size < ROOM:
                roomy = np.empty(ROOM)
                roomy[: array.size] = array.ravel()
                self.bind(name, roomy, shape=array.shape)
                self.shapes[name] = array.shape
            else:
                self.bind(name, array)
        elif field.pointer:
            self.bind(name, value)
        else:
            (self._floats if field.native is types.float64 else self.words)[:, field.word] = value

    def every(self, name: str) -> NDArray[Any]:
        """A number field of every row, as a writable view."""
        field = self.layout[name]
        return (self._floats if field.native is types.float64 else self.words)[:, field.word]

    def bind(self, name: str, target: Any, rows: Any = None, starts: Any = 0, shape: Any = None) -> None:
        """Point a field of some rows at a kernel, or at a struct or array from the given rows or elements on."""
        field = self.layout[name]
        key = name, 0 if rows is None else len(self.targets) + 1
        rows = EVERY_ROW if rows is None else rows
        if field.array:
            offsets = starts * target.itemsize
        else:
            offsets = starts * 8 * target.native.width if isinstance(target, Struct) else 0
        self.shapes.pop(name, None)
        self.targets[key] = target, rows, offsets
        self.words[rows, field.word] = _address(target) + offsets
        if field.array and not field.array.length:
            for axis, size in enumerate(target.shape if shape is None else shape, start=1):
                self.words[rows, field.word + axis] = size

    def bound_to(self, name: str) -> list[Any]:
        """All that a field points at, in the order of binding."""
        return [target for (field, _), (target, _, _) in self.targets.items() if field == name]

    def array_shape(self, name: str, row: int) -> list[int]:
        field = self.layout[name]
        first = field.word + 1 if field.length_word is None else field.length_word
        shape: list[int] = self.words[row, first : first + field.native.ndim].tolist()
        return shape

    def writable_size(self) -> int:
        """The entries of the arrays that `repeat` would make room for."""
        arrays = (getattr(self, name) for name, field in self.layout.items() if field.array and field.native.mutable)
        return sum(array.size for array in arrays)

    def repeat(self, rows: int) -> Self:
        """Copies of this one-row struct, each row with its own room for the writable arrays, which start at zero."""
        copies = type(self)(rows)
        copies.words[:] = self.words
        for (name, _), binding in self.targets.items():
            field = self.layout[name]
            if field.array and field.native.mutable:
                shape = self.shapes.get(name, binding[0].shape)
                size = math.prod(shape)
                starts = np.arange(rows) * size if rows > 1 else 0
                copies.bind(name, np.zeros(rows * size + ROOM, field.array.dtype), None, starts, shape)
            else:
                copies.targets[name, 0] = binding
        return copies


class Row:
    """One row of a struct, which Python code can use as a kernel would. A kernel or a struct reads as its address."""

    _struct: Struct
    _row: int
    address: int

    def __init__(self, struct: Struct, row: int) -> None:
        vars(self).update(_struct=struct, _row=row, address=struct.address + 8 * struct.native.width * row)

    def __getattr__(self, name: str) -> Any:
        if name not in self._struct.layout:
            raise AttributeError(name)
        field = self._struct.layout[name]
        if not field.array:
            return self._struct.every(name).item(self._row)
        shape = self._struct.array_shape(name, self._row)
        size = math.prod(shape) * np.dtype(field.array.dtype).itemsize
        memory = memoryview((ctypes.c_char * size).from_address(self._struct.words.item(self._row, field.word)))
        return np.ndarray(shape, field.array.dtype, memory)

    def __setattr__(self, name: str, value: Any) -> None:
        self._struct.every(name)[self._row] = value


def _append_field(struct: type[Struct], name: str, hint: Any) -> Field:
    if hasattr(struct, name) or name in struct.layout or name in Struct.__annotations__:
        raise TypeError(f"{struct.__name__}.{name}: a field takes no default, and no name that is in use")
    word = _width(struct.layout)
    marks = getattr(hint, "__metadata__", ())
    is_shared = SHARED in marks or READ_ONLY in marks
    if marks and isinstance(array := marks[0], ArrayOf):
        native = types.Array(getattr(types, array.dtype), array.ndim, "C", readonly=READ_ONLY in marks)
        length_word = struct.layout[array.length].word if array.length else None
        field = Field(word, native, array, True, length_word, array.dtype == "float64" and not is_shared)
    else:
        kind = hint.__origin__ if marks else hint
        field = Field(word, native_type(kind), None, kind not in NUMBERS, None, kind is float and not is_shared)
    struct.layout[name] = field
    return field


def _width(layout: dict[str, Field]) -> int:
    """An array takes a word for its address, and one for each dimension that no sibling holds."""
    return sum(1 + (field.array.ndim if field.array and not field.array.length else 0) for field in layout.values())


def _address(target: Any) -> int:
    if not isinstance(target, np.ndarray):
        return int(target.address)
    quick = target.size and target.flags.writeable  # four times faster, which a tournament of short matches feels
    return ctypes.addressof(ctypes.c_char.from_buffer(target.data)) if quick else target.ctypes.data


def native_type(hint: Any) -> Any:
    return types.void if hint is type(None) else NUMBERS.get(hint) or hint.native
