"""Linear programs by multiplicative weights: choosing the method, and wording the answer."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arena.core.checks import number, whole
from arena.core.chunks import Progress
from arena.core.errors import InputError
from arena.formats.files import Source
from arena.formats.mps import Program, load_program
from arena.results.result import summary_property
from arena.solvers.answer import Answer
from arena.solvers.feasibility import Feasibility
from arena.solvers.oracle_loop import step_table
from arena.solvers.polyhedron import Polyhedron
from arena.solvers.positive import positive_method, solve_positive
from arena.solvers.search import solve_general
from arena.solvers.sparse import checked_system, checked_vector
from arena.solvers.verdict import Verdict, exact_verdict, is_affordable

if TYPE_CHECKING:
    from arena.reports.panel import Panel


class Optimum(Feasibility):
    """`status` is "solved", "work_limit", "infeasible" or "unbounded".

    `lower` and `upper` are the learner's, enclose the optimum, and are None unless proved.
    """

    kind = "program"
    objective = summary_property("objective")

    @property
    def exact_status(self) -> str | None:
        """HiGHS's verdict, "optimal", "infeasible" or "unbounded", or None if it was skipped or could not tell."""
        return self.summary.get("exact_status")

    @property
    def optimum(self) -> float | None:
        """HiGHS's optimum, if it found one."""
        return self.summary.get("optimum")

    def panels(self) -> "list[Panel]":
        from arena.reports.bounds import solver_panels

        return list(solver_panels(self.tables, self.optimum))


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
    """Solve an MPS or LP file. `bound` guesses how large the unlimited variables get; the search starts from it."""
    program = program if isinstance(program, Program) else load_program(program)
    epsilon = number("epsilon", epsilon, 1e-6, 1, strict=True)
    bound = None if bound is None else number("bound", bound, strict=True)
    max_steps = None if max_steps is None else whole("max_steps", max_steps)
    if (crossed := program.low > program.high).any():
        at = int(np.argmax(crossed))
        raise InputError(
            f"{program.name}: variable {program.variables[at] if program.variables else at!r} has its low bound, "
            f"{program.low[at]:g}, above its high, {program.high[at]:g}"
        )
    sign = 1.0 if program.maximise else -1.0
    maximising = program._replace(objective=sign * program.objective, offset=sign * program.offset, maximise=True)
    method = positive_method(maximising)
    if (hopeless := Polyhedron(program.matrix, program.limit, program.low, program.high).hopeless_rows()).any():
        answer = Answer(None, hopeless / hopeless.sum(), [(0, -math.inf, math.inf)], "infeasible")
    elif method:
        answer = solve_positive(maximising, method, epsilon, max_steps, progress)
    else:
        answer = solve_general(maximising, bound, epsilon, max_steps, progress)
    verdict = exact_verdict(maximising) if is_affordable(program, answer.work) else Verdict()
    if _refutes(answer, verdict, program):
        verdict = Verdict()
    return _word(
        program, _with_verdict(answer, verdict), verdict, {"method": method or "bisection", "epsilon": epsilon}
    )


def _refutes(answer: Answer, verdict: Verdict, program: Program) -> bool:
    """HiGHS works to a tolerance, so where the learner has proved otherwise, the proof stands."""
    _, lower, upper = answer.log[-1]
    if answer.status in ("infeasible", "unbounded"):
        return verdict.status != answer.status
    if verdict.optimum is not None and verdict.x is not None:
        size = float(np.abs(program.objective) @ np.abs(verdict.x)) + abs(program.offset)
        return max(lower - verdict.optimum, verdict.optimum - upper) > 1e-6 * size
    return math.isfinite(lower if verdict.status == "infeasible" else upper)


def _with_verdict(answer: Answer, verdict: Verdict) -> Answer:
    """A program without an optimum has no multipliers, and an infeasible one has no point and no interval."""
    if not answer.status and verdict.status in ("infeasible", "unbounded"):
        answer = answer._replace(status=verdict.status, weights=None)
    if answer.status == "infeasible":
        return answer._replace(x=None, log=[(answer.log[-1][0], -math.inf, math.inf)])
    return answer


def _word(program: Program, answer: Answer, verdict: Verdict, facts: dict[str, Any]) -> Optimum:
    log, optimum = answer.log, verdict.optimum
    if not program.maximise:
        log = [(step, -upper, -lower) for step, lower, upper in log]
        optimum = optimum and -optimum
    steps, lower, upper = log[-1]
    summary: dict[str, Any] = {
        "name": program.name,
        "sense": "max" if program.maximise else "min",
        "status": answer.status or "work_limit",
        "lower": lower,
        "upper": upper,
        "exact_status": verdict.status,
        "optimum": optimum,
        "objective": None,
        "violation": None,
        "steps": steps,
    }
    tables = {"steps": step_table(log)}
    if answer.x is not None:
        summary["objective"] = program.objective @ answer.x + program.offset
        summary["violation"] = (program.matrix @ answer.x - program.limit).max(initial=0.0)
        tables["variables"] = pd.DataFrame({"variable": program.variables or range(len(answer.x)), "value": answer.x})
    if answer.weights is not None:
        constraints = program.constraints or range(len(answer.weights))
        tables["constraints"] = pd.DataFrame({"constraint": constraints, "weight": answer.weights})
    return Optimum(summary | facts, tables)
