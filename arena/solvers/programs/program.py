"""A linear program."""

from typing import NamedTuple

from scipy import sparse

from arena.core.compiled import Floats


class Program(NamedTuple):
    """Optimise `objective @ x + offset` subject to `matrix @ x <= limit` and `low <= x <= high`."""

    objective: Floats
    matrix: sparse.csr_array
    limit: Floats
    low: Floats
    high: Floats
    maximise: bool = True
    offset: float = 0.0
    name: str = "program"
    variables: list[str] | None = None
    constraints: list[str] | None = None
