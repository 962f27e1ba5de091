"""Dense linear programs through HiGHS."""

from typing import Any

import highspy
import numpy as np

from arena.core.compiled import Floats

OPTIONS = {
    "output_flag": False,
    "presolve": "off",  # it finds nothing in a dense matrix, and takes long to do so
    "small_matrix_value": 1e-12,
}


def minimise(
    cost: Floats, matrix: Floats, low: Floats, high: Floats, least: Floats, tolerance: float = 1e-10, **options: Any
) -> tuple[Floats, Floats] | None:
    """Minimise cost.x subject to low <= matrix x <= high and x >= least. Returns x and the rows' multipliers."""
    solver = highspy.Highs()
    rows, columns = matrix.shape
    limits = {"simplex_iteration_limit": 1000 + 30 * (rows + columns), "ipm_iteration_limit": 200}  # it can stall
    tolerances = {f"{side}_feasibility_tolerance": tolerance for side in ("primal", "dual")}
    for name, value in (OPTIONS | tolerances | limits | options).items():
        solver.setOptionValue(name, value)
    starts = np.arange(columns + 1, dtype=np.int32) * rows
    indices = np.tile(np.arange(rows, dtype=np.int32), columns)
    sizes = (columns, rows, matrix.size)
    unbounded = np.full(columns, np.inf)
    continuous = np.zeros(columns, np.int32)
    by_column = int(highspy.MatrixFormat.kColwise)
    sense = int(highspy.ObjSense.kMinimize)
    solver.passModel(
        *sizes, by_column, sense, 0.0, cost, least, unbounded, low, high, starts, indices, matrix.T.ravel(), continuous
    )
    solver.run()
    solution = solver.getSolution()
    if not (solution.value_valid and solution.dual_valid):
        return None
    return np.array(solution.col_value), -np.array(solution.row_dual)


def solve_game(loss: Floats, tolerance: float) -> tuple[Floats, Floats] | None:
    """Both players' strategies for a row player's losses. The longer side gives the variables: the basis is smaller."""
    if loss.shape[0] < loss.shape[1]:
        found = solve_game(-loss.T, tolerance)
        return found and (found[1], found[0])
    rows, columns = loss.shape
    matrix = np.zeros((rows + 1, columns + 1))
    matrix[:rows, :columns] = loss
    matrix[rows, :columns] = -1
    matrix[:rows, columns] = 1
    cost, least = np.zeros((2, rows + 1))
    low, high = np.full(columns + 1, -np.inf), np.zeros(columns + 1)
    cost[rows] = 1
    least[rows] = -np.inf
    low[columns] = 1
    high[columns] = 1
    found = minimise(cost, matrix.T, low, high, least, tolerance)
    return found and (found[0][:rows], found[1][:columns])


def refine(loss: Floats, x: Floats, y: Floats, zoom: float, **options: Any) -> tuple[Floats, Floats] | None:
    """Better strategies, from the same program written for the corrections and magnified (iterative refinement).

    The variables are the changes in x, in the columns' slacks and in the value. Tolerances then act on the errors.
    """
    if loss.shape[0] < loss.shape[1]:
        found = refine(-loss.T, y, x, zoom, **options)
        return found and (found[1], found[0])
    rows, columns = loss.shape
    by_row = loss @ y
    by_column = x @ loss
    matrix = np.block([[loss.T, np.eye(columns), -np.ones((columns, 1))], [np.ones((1, rows)), np.zeros(columns + 1)]])
    cost = zoom * np.concatenate([by_row - by_row.min(), y, [0]])
    least = -zoom * np.concatenate([x, by_column.max() - by_column, [np.inf]])
    found = minimise(cost, matrix, np.zeros(columns + 1), np.zeros(columns + 1), least, 1e-7, **options)
    return found and (x + found[0][:rows] / zoom, y + found[1][:columns] / zoom)
