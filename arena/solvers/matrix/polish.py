"""From a rough equilibrium to an exact one, by guessing the supports."""

import warnings

import numpy as np

from arena.core.compiled import Floats
from arena.solvers.matrix.highs import minimise


def polish(loss: Floats, x: Floats, y: Floats, window: int) -> tuple[Floats, Floats] | None:
    """The likeliest actions are taken as certain, which gives equations; those within the window of the supports' ends
    are doubtful, and go to a small linear program. The caller must check the answer on the whole matrix.
    """
    from scipy.linalg import LinAlgWarning, lu_factor, lu_solve

    rows, columns = np.lexsort((loss @ y, -x)), np.lexsort((-(x @ loss), -y))
    sizes = int(np.count_nonzero(x)), int(np.count_nonzero(y))
    k = max(1, min(sizes) - window)
    stop = max(sizes) + window
    rows, columns = rows[:stop], columns[:stop]
    if len(rows) == k or len(columns) == k:
        return None
    block = loss[rows][:, columns]
    # The unknowns are the certain rows' probabilities and the value; both are affine in the doubtful rows'.
    equations = np.block([[block[:k, :k].T, -np.ones((k, 1))], [np.ones((1, k)), 0]])
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", LinAlgWarning)
        factors = lu_factor(equations, check_finite=False)
        sides = np.block([[np.zeros((k, 1)), block[k:, :k].T], [np.ones((1, 1 + len(rows) - k))]])
        solved = lu_solve(factors, sides, check_finite=False)
    if not np.abs(solved).max() < 1e8:
        return None
    base = solved[:, 0]
    slope = solved[:, 1:]
    reach = np.column_stack([block[:k, k:].T, -np.ones(len(columns) - k)])
    unlimited = np.full(len(columns) - k, -np.inf)
    nothing = np.zeros(len(rows) - k)
    found = minimise(
        -slope[-1],
        block[k:, k:].T - reach @ slope,
        unlimited,
        -reach @ base,
        nothing,
        simplex_iteration_limit=10 * window + 100,
    )
    if found is None:
        return None
    certain_y = lu_solve(factors, np.append(-block[:k, k:] @ found[1], found[1].sum() - 1), trans=1, check_finite=False)
    x, y = np.zeros(len(x)), np.zeros(len(y))
    x[rows] = np.concatenate([(base - slope @ found[0])[:k], found[0]])
    y[columns] = np.concatenate([certain_y[:k], found[1]])
    return x, y
