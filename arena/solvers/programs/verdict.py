"""HiGHS's verdict on a linear program, to stand beside the learner's interval."""

from typing import NamedTuple

import highspy
import numpy as np

from arena.core.compiled import Floats
from arena.solvers.programs.answer import is_closed
from arena.solvers.programs.program import Program
from arena.solvers.programs.proofs import Proofs
from arena.solvers.programs.scaling import Units, in_units, natural_units

SMALL_WORK = 200_000_000  # a fraction of a second, which is always worth spending
OPTIONS = {"output_flag": False, "small_matrix_value": 1e-12, "infinite_bound": np.inf}
STATUS = highspy.HighsModelStatus


class Verdict(NamedTuple):
    status: str | None = None  # "optimal", "infeasible" or "unbounded"
    optimum: float | None = None
    x: Floats | None = None
    weights: Floats | None = None


def is_affordable(program: Program, work: int) -> bool:
    """Whether HiGHS is likely to take no more than a few times the learner's work, judged by size alone."""
    rank = max(min(program.matrix.shape), 1)
    entries = program.matrix.nnz
    factors = min(rank**2, rank * (entries / rank) ** 3)  # a basis's factors fill in fast as its rows get denser
    return bool(rank * (entries + factors) <= max(SMALL_WORK, 3 * work))


def exact_verdict(program: Program) -> Verdict:
    """When maximising. HiGHS's tolerances are absolute, so beyond moderate numbers it must show proof."""
    units = natural_units(program)
    scaled = in_units(program, units)
    verdict = _solve(scaled)
    if verdict.status and (_is_moderate(scaled) or _is_proved(verdict, scaled)):
        return _converted(verdict, units.inverse())
    verdict = _solve(program)
    return verdict if _is_moderate(program) or _is_proved(_converted(verdict, units), scaled) else Verdict()


def _is_moderate(program: Program) -> bool:
    terms = np.abs(np.concatenate([program.matrix.data, program.objective, program.limit]))
    bounds = np.abs(np.concatenate([program.low, program.high]))
    numbers = np.concatenate([terms, bounds[np.isfinite(bounds)]])
    return bool(numbers[numbers > 0].min(initial=1) >= 1e-5 and terms.max() <= 1e6 and numbers.max() <= 1e9)


def _converted(verdict: Verdict, units: Units) -> Verdict:
    return Verdict(
        verdict.status,
        verdict.optimum and verdict.optimum / units.objective,
        None if verdict.x is None else verdict.x / units.variables,
        None if verdict.weights is None else verdict.weights * units.rows / units.objective,
    )


def _is_proved(verdict: Verdict, program: Program) -> bool:
    """Whether the point and the weights that came with the verdict bear it out, once they are repaired."""
    proofs = Proofs(program)
    if verdict.status is None or proofs.repair_work > SMALL_WORK:
        return False
    height, width = program.matrix.shape
    if verdict.x is not None:
        proofs.offer_point(proofs.region.nearest(np.clip(verdict.x, program.low, program.high), np.ones(width)))
    if verdict.status == "unbounded":
        proofs.try_ray(program.objective, np.ones(width))
    elif verdict.weights is not None and verdict.optimum is None:
        proofs.try_contradiction(verdict.weights, np.ones(height))
    elif verdict.weights is not None and verdict.optimum is not None:
        proofs.try_weights(verdict.weights, np.ones(height), np.zeros(width), np.full(width, 1e6))
        return is_closed(min(proofs.lower, verdict.optimum), max(proofs.upper, verdict.optimum), 1e-6, 1)
    return proofs.status == verdict.status


def _solve(program: Program) -> Verdict:
    solver = _run(program, program.objective)
    if solver.getModelStatus() != STATUS.kOptimal:
        # Presolve may call an unbounded program infeasible, or leave open which it is. With no objective it cannot.
        solver = _run(program, np.zeros(len(program.objective)))
        if solver.getModelStatus() in (STATUS.kInfeasible, STATUS.kUnboundedOrInfeasible):
            return Verdict("infeasible", weights=np.abs(solver.getDualRay()[2]))
        if solver.getModelStatus() != STATUS.kOptimal:
            return Verdict()
        feasible_point = np.array(solver.getSolution().col_value)
        solver = _run(program, program.objective, presolve="off")
        if solver.getModelStatus() != STATUS.kOptimal:
            return Verdict("unbounded", x=feasible_point) if _has_ray(program) else Verdict()
    solution = solver.getSolution()
    x = np.array(solution.col_value)
    return Verdict("optimal", float(program.objective @ x + program.offset), x, np.abs(solution.row_dual))


def _has_ray(program: Program) -> bool:
    """Whether the objective rises along a direction that nothing ends. Asking so has an optimum, unlike the program."""
    low = np.where(np.isinf(program.low), -1.0, 0.0)
    high = np.where(np.isinf(program.high), 1.0, 0.0)
    solver = _run(program._replace(limit=np.zeros(len(program.limit)), low=low, high=high), program.objective)
    terms = program.objective * np.array(solver.getSolution().col_value)
    return bool(solver.getModelStatus() == STATUS.kOptimal and terms.sum() > 1e-9 * np.abs(terms).sum())


def _run(program: Program, objective: Floats, **options: str) -> highspy.Highs:
    solver = highspy.Highs()
    for name, value in (OPTIONS | options).items():
        solver.setOptionValue(name, value)
    matrix = program.matrix
    height, width = matrix.shape
    solver.setOptionValue("simplex_iteration_limit", 10_000 + 100 * (height + width))  # it can stall
    layout = width, height, matrix.nnz, int(highspy.MatrixFormat.kRowwise)
    goal = int(highspy.ObjSense.kMinimize), 0.0, -objective
    limits = program.low, program.high, np.full(height, -np.inf), program.limit
    entries = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data
    if solver.passModel(*layout, *goal, *limits, *entries, np.zeros(width, np.int32)) != highspy.HighsStatus.kError:
        solver.run()
    return solver
