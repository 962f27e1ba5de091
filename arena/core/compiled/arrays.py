"""The types of array that a struct's field can hold."""

from typing import Annotated, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray


class ArrayOf(NamedTuple):
    dtype: str
    ndim: int = 1
    length: str | None = None  # a sibling field that holds the length, for arrays that grow in place


READ_ONLY = "no kernel writes into it, so it is neither copied for each seat nor reset"
Array = TypeVar("Array")
ReadOnly = Annotated[Array, READ_ONLY]

Floats = Annotated[NDArray[np.float64], ArrayOf("float64")]
Singles = Annotated[NDArray[np.float32], ArrayOf("float32")]
Ints = Annotated[NDArray[np.int64], ArrayOf("int64")]
Indices = Annotated[NDArray[np.uint32], ArrayOf("uint32")]  # unsigned, so indexing by them skips the sign test
Matrix = Annotated[NDArray[np.float64], ArrayOf("float64", 2)]
SingleMatrix = Annotated[NDArray[np.float32], ArrayOf("float32", 2)]
IntMatrix = Annotated[NDArray[np.int64], ArrayOf("int64", 2)]
