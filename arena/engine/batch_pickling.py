"""Pickling structs so that they still share their arrays, whichever library does it.

joblib writes an array anew wherever it is referred to, which would leave each struct pointing at its own copy.
"""

import io
import pickle
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from arena.agent.base import Agent


class Packed(NamedTuple):
    memory: bytes
    code: list[object]  # classes, functions and agents, which the outer library treats in its own way


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.code: list[object] = []
        self.places: dict[int, int] = {}

    def persistent_id(self, item: object) -> int | None:
        if not isinstance(item, type | FunctionType | ModuleType | Agent):
            return None
        if id(item) not in self.places:
            self.places[id(item)] = len(self.code)
            self.code.append(item)
        return self.places[id(item)]


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: Packed) -> None:
        super().__init__(io.BytesIO(packed.memory))
        self.code = packed.code

    def persistent_load(self, place: int) -> object:
        return self.code[place]


def pack(state: dict[str, Any]) -> Packed:
    file = io.BytesIO()
    packer = _Packer(file)
    packer.dump(state)
    return Packed(file.getvalue(), packer.code)


def unpack(packed: Packed) -> dict[str, Any]:
    state: dict[str, Any] = _Unpacker(packed).load()
    return state
