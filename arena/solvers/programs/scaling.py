"""The units in which a program's numbers are nearest to 1."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from arena.core.compiled import Floats
from arena.solvers.programs.program import Program

SWEEPS = 20


class Units(NamedTuple):
    """Powers of two, so that a change to them rounds nothing."""

    rows: Floats
    variables: Floats
    objective: float

    def inverse(self) -> "Units":
        return Units(1 / self.rows, 1 / self.variables, 1 / self.objective)


def natural_units(program: Program) -> Units:
    """Curtis and Reid's scaling, least squares on the logarithms, with the limits and the objective taking part."""
    entries = sparse.block_array([[program.matrix, program.limit[:, None]], [program.objective[None], None]]).tocoo()
    row, column = entries.coords
    height, width = entries.shape
    logs = np.log2(np.abs(entries.data))
    in_row = np.bincount(row, minlength=height).clip(1)
    in_column = np.bincount(column, minlength=width).clip(1)
    by_column = np.zeros(width)
    for _ in range(SWEEPS):
        by_row = np.bincount(row, logs - by_column[column], height) / in_row
        by_column = np.bincount(column, logs - by_row[row], width) / in_column
    rows = 2.0 ** np.round(by_row + by_column[-1])
    return Units(rows[:-1], 2.0 ** np.round(by_column[-1] - by_column[:-1]), float(rows[-1]))


def in_units(program: Program, units: Units) -> Program:
    return program._replace(
        objective=program.objective * units.variables / units.objective,
        offset=program.offset / units.objective,
        matrix=sparse.diags_array(1 / units.rows) @ program.matrix @ sparse.diags_array(units.variables),
        limit=program.limit / units.rows,
        low=program.low / units.variables,
        high=program.high / units.variables,
    )
