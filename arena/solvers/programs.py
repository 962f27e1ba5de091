"""Linear programs by multiplicative weights: choosing the method, and wording the answer."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from arena.engine.chunks import Progress
from arena.formats.files import Source
from arena.formats.mps import Program, load_program
from arena.solvers.bisection import Bisection, activity, is_closed
from arena.solvers.duel import step_table
from arena.solvers.feasibility import Feasibility
from arena.solvers.positive import Answer, solve_covering, solve_packing
from arena.solvers.sparse import checked_system, checked_vector
from arena_agents.core.errors import InputError, number
from arena_agents.core.native import Floats


class Optimum(Feasibility):
    """`status` is "solved", "work_limit", "infeasible" or "unbounded".

    `lower` and `upper` enclose the optimum, and are None unless proved. `x` sets one of them only if `violation` is 0.
    """

    kind = "program"


def maximize(
    c: Any,
    A: Any,
    b: Any,
    *,
    bound: Any = None,
    epsilon: float = 0.05,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> Optimum:
    """Maximise c.x subject to Ax <= b and 0 <= x <= bound, until the bounds are within a share epsilon."""
    matrix, limit = checked_system(A, b)
    size = matrix.shape[1]
    high = checked_vector("bound", math.inf if bound is None else bound, size, infinite=True)
    program = Program(checked_vector("c", c, size), matrix, limit, np.zeros(size), high)
    return solve_program(program, epsilon=epsilon, max_steps=max_steps, progress=progress)


def solve_program(
    program: Program | Source,
    *,
    bound: float | None = None,
    epsilon: float = 0.05,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> Optimum:
    """Solve an MPS or LP file. `bound` limits the size of any variable that the program leaves unlimited."""
    program = program if isinstance(program, Program) else load_program(program)
    epsilon, sign = number("epsilon", epsilon, 1e-6, 1, strict=True), 1.0 if program.maximise else -1.0
    c, matrix, b, low, high = sign * program.objective, program.matrix, program.limit, program.low, program.high
    method, offset, boxed = "bisection", sign * program.offset, 0
    if (low > high).any():
        raise InputError(
            f"{program.name}: variable {_name(program, int(np.argmax(low > high)))} has its low bound above its high"
        )
    plain = not low.any() and not offset
    if (hopeless := activity(matrix, low, high) > b + 1e-9 * np.abs(b)).any():
        answer = Answer(
            None, 1.0 * (np.arange(len(b)) == np.argmax(hopeless)), [(0, -math.inf, math.inf)], "infeasible"
        )
    elif plain and (matrix.data >= 0).all():
        capped = np.flatnonzero(np.isfinite(high))
        rows = sparse.vstack([matrix, sparse.eye_array(len(c), format="csr")[capped]], format="csr")
        method, answer = "packing", solve_packing(c, rows, np.append(b, high[capped]), epsilon, max_steps, progress)
    elif plain and (matrix.data <= 0).all() and (np.isinf(high) & (c > 0)).any():
        answer = Answer(None, None, [(0, -math.inf, math.inf)], "unbounded")
    elif plain and (matrix.data <= 0).all() and (c <= 0).all() and (high >= _enough(matrix, b)).all():
        method, answer = "covering", solve_covering(c, matrix, b, epsilon, max_steps, progress)
        answer = answer._replace(x=np.minimum(answer.x, high))  # type: ignore[arg-type]
        answer.log[-1] = answer.log[-1][0], float(c @ answer.x), answer.log[-1][2]  # type: ignore[operator]
    else:
        low, high, boxed = _box(program, bound)
        answer = Bisection(c, offset, matrix, b, low, high).solve(epsilon, max_steps, progress)
    return _word(program, answer, {"method": method, "epsilon": epsilon, "variables_given_the_bound": boxed or None})


def _enough(matrix: Any, b: Floats) -> Floats:
    """In a covering program, the value at which a variable meets every one of its rows alone."""
    entries, enough = matrix.tocoo(), np.zeros(matrix.shape[1])
    np.maximum.at(enough, entries.col, b[entries.row] / entries.data)
    return enough


def _box(program: Program, bound: float | None) -> tuple[Floats, Floats, int]:
    """Finite bounds: the program's own, those that its rows imply, and `bound` for the rest, which it counts."""
    low, high, entries = program.low.copy(), program.high.copy(), program.matrix.tocoo()
    row, column, entry = entries.row, entries.col, entries.data
    while True:
        least = entry * np.where(entry > 0, low[column], high[column])
        endless, least = np.isinf(least), np.nan_to_num(least, neginf=0)
        usable = np.bincount(row, endless, len(program.limit))[row] == endless
        others = np.bincount(row, least, len(program.limit))[row] - least
        implied = (program.limit[row] - others) / entry
        implied += 1e-9 * (np.abs(program.limit[row]) + np.abs(others)) / entry
        above, below = usable & (entry > 0) & np.isinf(high[column]), usable & (entry < 0) & np.isinf(low[column])
        if not (above | below).any():
            break
        np.minimum.at(high, column[above], np.maximum(implied, low[column])[above])
        np.maximum.at(low, column[below], np.minimum(implied, high[column])[below])
    unlimited = np.isinf(high - low)
    if unlimited.any():
        if bound is None:
            raise InputError(
                f"{program.name}: variable {_name(program, int(np.argmax(unlimited)))} has no finite bound, and this "
                "method needs one; give --bound (in Python, bound=), a size that no variable passes at the optimum"
            )
        size = number("bound", bound, strict=True)
        low, high = (
            np.where(np.isinf(low), np.minimum(-size, high), low),
            np.where(np.isinf(high), np.maximum(size, low), high),
        )
    return low, high, int(unlimited.sum())


def _name(program: Program, variable: int) -> str:
    return repr(program.variables[variable]) if program.variables else str(variable)


def _word(program: Program, answer: Answer, facts: dict[str, Any]) -> Optimum:
    log = answer.log if program.maximise else [(step, -upper, -lower) for step, lower, upper in answer.log]
    steps, lower, upper = log[-1]
    status = answer.status or ("solved" if is_closed(lower, upper, facts["epsilon"]) else "work_limit")
    summary = {"name": program.name, "sense": "max" if program.maximise else "min", "status": status}
    tables, objective, violation = {"steps": step_table(log)}, None, None
    if answer.x is not None:
        objective = program.objective @ answer.x + program.offset
        violation = (program.matrix @ answer.x - program.limit).max(initial=0.0)
        tables["variables"] = pd.DataFrame({"variable": program.variables or range(len(answer.x)), "value": answer.x})
    if answer.weights is not None:
        weights = answer.weights[: len(program.limit)]
        tables["constraints"] = pd.DataFrame(
            {"constraint": program.constraints or range(len(weights)), "weight": weights}
        )
    numbers = {"lower": lower, "upper": upper, "objective": objective, "violation": violation, "steps": steps}
    return Optimum(summary | numbers | facts, tables)
