from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog

import arena
from arena.solvers.oracle_loop import WORK
from arena.solvers.programs import moving_box, solve
from arena.solvers.programs.program import Program


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("simplex", [False, True])
def test_feasibility_agrees_with_scipy(seed, simplex):
    random = np.random.default_rng(seed)
    A, b = random.normal(size=(8, 4)), random.normal(0.4, 0.6, 8)
    found = arena.feasible(
        sparse.csr_array(A) if seed % 2 else A, b, **({"simplex": True} if simplex else {"box": (-1, [1, 2, 1, 0])})
    )
    domain = {"A_eq": [[1, 1, 1, 1, 0]], "b_eq": [1]} if simplex else {}
    bounds = [(0, 1)] * 4 if simplex else [(-1, 1), (-1, 2), (-1, 1), (-1, 0)]
    least = linprog([0, 0, 0, 0, 1], np.c_[A, -np.ones(8)], b, bounds=[*bounds, (None, None)], **domain).fun
    assert found.lower <= least + 1e-9 and least <= found.upper + 1e-9
    if found.status == "feasible":
        assert found.violation == pytest.approx(max((A @ found.x - b).max(), 0)) and found.violation <= 0.01
        assert (
            found.x.sum() == pytest.approx(1) if simplex else (np.clip(found.x, *np.transpose(bounds)) == found.x).all()
        )
    else:
        pull = found.weights @ A
        lowest = pull.min() if simplex else (pull[:, None] * bounds).min(axis=1).sum()
        assert (
            found.status == "infeasible" and found.x is None and found.weights.min() >= 0 and lowest > found.weights @ b
        )


def test_violated_constraints_gain_weight():
    found = arena.feasible([[1], [-1]], [0.6, -0.4], box=(0, 1), epsilon=0.05)
    assert found.status == "feasible" and 0.35 <= found.x[0] <= 0.65


def test_rounding_gives_feasibility_no_false_status():
    point = [1e17, 1, 1e17]  # the 1 vanishes from a sum that begins with 1e17
    for domain in {"box": (point, point)}, {"oracle": lambda direction: point}:
        met = arena.feasible([[1, -1, -1]], [-0.5], **domain)
        assert met.status != "infeasible" and met.lower <= -0.5
        broken = arena.feasible([[1, 1, -1]], [0.5], **domain)
        assert broken.status != "feasible" and broken.upper >= 0.5
    assert arena.feasible([[1, 1]], [-1], box=(0, 1e30)).status == "infeasible"


def test_a_users_own_oracle():
    def on_the_disc(direction):
        return -direction / (np.linalg.norm(direction) or 1)

    assert arena.feasible(-np.eye(2), [-0.6, -0.7], oracle=on_the_disc).status == "feasible"
    assert arena.feasible(-np.eye(2), [-0.7, -0.8], oracle=on_the_disc).status == "infeasible"
    with pytest.raises(arena.InputError, match="oracle's answer must be 2 numbers"):
        arena.feasible(-np.eye(2), [1, 1], oracle=lambda direction: [1, 2, 3])


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("sign", [1, -1], ids=["packing", "covering"])
def test_packing_and_covering_are_exactly_feasible(seed, sign):
    random = np.random.default_rng(seed)
    A = 10 ** random.uniform(-2, 2, (12, 7)) * (random.random((12, 7)) < 0.5) + np.tile(np.eye(7), (2, 1))[:12]
    b, c = random.uniform(0.1, 9, 12) * (random.random(12) < 0.95), random.uniform(0.1, 9, 7) * (random.random(7) < 0.9)
    A, b, c = sign * A, sign * b, sign * c
    found, best = arena.maximize(c, A, b, epsilon=0.02), -linprog(-c, A, b).fun
    assert found.status == "solved" and found.lower <= best + 1e-9 and best <= found.upper + 1e-9
    assert (A @ found.x <= b).all() and found.x.min() >= 0 and found.violation == 0 and c @ found.x == found.lower
    assert (found.weights @ A >= c - 1e-12).all() and found.weights @ b == pytest.approx(found.upper)


@pytest.mark.parametrize("seed", range(20))
def test_general_programs_against_scipy(seed):
    random = np.random.default_rng(seed)
    A, b, c = random.normal(size=(7, 5)), random.normal(0.3, 1.5, 7), random.normal(size=5)
    found, exact = arena.maximize(c, A, b, bound=3, max_steps=2_000_000), linprog(-c, A, b, bounds=(0, 3))
    if not exact.success:
        assert found.status == "infeasible" and (found.lower, found.upper) == (None, None)
        assert 3 * np.minimum(found.weights @ A, 0).sum() > found.weights @ b
        return
    assert found.status == "solved" and found.lower <= -exact.fun + 1e-9 and -exact.fun <= found.upper + 1e-9
    assert (A @ found.x <= b).all() and c @ found.x == pytest.approx(found.lower)
    assert found.weights @ b + 3 * np.maximum(c - found.weights @ A, 0).sum() == pytest.approx(found.upper, abs=1e-8)


@pytest.fixture
def without_highs(monkeypatch):
    monkeypatch.setattr(solve, "is_affordable", lambda program, work: False)


@pytest.fixture
def without_repairs(monkeypatch):
    """As for a program that is too large for projections."""
    monkeypatch.setattr(moving_box, "SMALL_REPAIR", -1)
    monkeypatch.setattr(moving_box.MovingBox, "_can_repair", lambda self: False)


def test_a_nearly_feasible_point_is_returned_and_sets_no_bound(without_repairs):
    found = arena.maximize(
        [0, 0, 1],
        [[0.7, -1, 0], [-0.7, 1, 0], [0, 0.9, -1], [0, -0.9, 1], [1, 0, 0]],
        [0, 0, 0, 0, 100],
        max_steps=50_000,
    )
    assert found.status == "work_limit" and found.lower == 0 and found.upper >= 63
    assert found.x == pytest.approx([100, 70, 63], rel=0.02) and found.objective == found.x[2]
    assert 0 < found.violation < 0.5


def test_unbounded_and_infeasible_programs():
    assert arena.maximize([1, 1], [[1, 0]], [1]).status == "unbounded"
    assert arena.maximize([1, -1], [[-1, -1]], [-1]).status == "unbounded"
    assert arena.maximize([1, 1], [[1, 0]], [-1]).status == "infeasible"
    assert arena.maximize([1, 1], [[1, 0]], [1], bound=[np.inf, 4]).upper == pytest.approx(5, rel=0.05)
    assert arena.maximize([1, 1], [[1, -1]], [1]).status == "unbounded"
    assert arena.maximize([1, 1], [[1, -1]], [1], bound=100).optimum == 200


def test_an_lp_file_with_a_minimum_and_an_offset(write):
    text = "\ufeffMinimize\r\n obj: 2 x - 3 y + 10\r\nSubject To\r\n c1: x + y <= 4\r\n c2: x - y >= -2\r\nEnd\r\n"
    found = arena.solve_program(write("small.lp", text), epsilon=0.02)
    assert found.status == "solved" and found.lower <= 3 <= found.upper
    for name, bad, message in (
        ("a.mps", "hello", "not a well-formed"),
        ("b.lp", text.replace("End", "General\n x\nEnd"), "integer"),
    ):
        with pytest.raises(arena.InputError, match=message):
            arena.solve_program(write(name, bad))


@pytest.mark.parametrize("bound", [None, 1e5])
def test_reference_programs(data, bound):
    for file, value in pd.read_csv(data / "programs" / "reference.csv").to_numpy():
        found = arena.solve_program(data / "programs" / file, bound=bound)
        assert found.status == "solved" and found.lower <= value <= found.upper
        assert found.optimum == pytest.approx(value, rel=1e-9)
        assert found.objective == pytest.approx(value, rel=0.05) and found.violation < 1e-9


@pytest.mark.parametrize(
    "text, optimum",
    [
        ("Minimize\n x + y\nSubject To\n x - y >= 500", 500),
        ("Minimize\n x + 100 y\nSubject To\n x + y - z >= 150", 150),
        ("Maximize\n c\nSubject To\n 0.7 a - b = 0\n 0.9 b - c = 0\n a <= 100", 63),
        ("Minimize\n 2 a + 3 b + 5\nSubject To\n a + b >= 4\nBounds\n a >= 1\n b >= 1", 14),
        ("Maximize\n 3 a + 2 b - 9.9\nSubject To\n a + b <= 4\n 2 a + b <= 6", 0.1),
        ("Maximize\n 1e-13 a\nSubject To\n a - b <= 1\n 3 b - a <= 3", 3e-13),
        ("Maximize\n a\nSubject To\n a - b <= 0\n b - 0.9999 a <= 1", 10_000),
        ("Maximize\n a\nSubject To\n 0.1 a + 0.2 b - 0.3 c <= 0\nBounds\n a = 1\n b = 1\n c = 1", 1),
    ],
    ids=["beyond", "cut", "equations", "low bounds", "constant", "tiny objective", "far", "rounding"],
)
@pytest.mark.parametrize("bound", [None, 1, 100, 1e9])
def test_the_bound_is_only_where_the_search_starts(write, text, optimum, bound):
    found = arena.solve_program(write("a.lp", text + "\nEnd"), bound=bound)
    assert found.status == "solved" and found.lower <= optimum <= found.upper
    assert found.exact_status == "optimal" and found.optimum == pytest.approx(optimum, abs=0, rel=1e-9)
    assert found.objective == pytest.approx(optimum, abs=0, rel=0.053) and found.violation < 1e-9


@pytest.mark.parametrize("bound", [None, 100])
def test_a_bound_does_not_hide_that_a_program_is_unbounded(write, bound):
    found = arena.solve_program(write("a.lp", "Maximize\n a + b\nSubject To\n a - b <= 1\nEnd"), bound=bound)
    assert found.status == found.exact_status == "unbounded" and found.upper is None and found.optimum is None


def test_a_proof_stands_against_a_verdict_within_highs_tolerance():
    found = arena.maximize([1], [[1], [-1]], [1, -1 - 2e-8])
    assert found.status == "infeasible" and found.exact_status != "optimal" and found.optimum is None


@pytest.mark.parametrize("width", [1e-4, 1e-7, 1e-8, 1e-10])
@pytest.mark.parametrize("sign", [1, -1])
def test_nearly_parallel_rows_magnify_no_rounding_into_a_falsehood(width, sign):
    slope = 1 - width
    optimum = sign / (1 - slope)
    matrix = sparse.csr_array([[1, -1], [-1, 1], [-sign * slope, sign]])
    free = np.full(2, np.inf)
    program = Program(np.array([sign, 0.0]), matrix, np.array([0.0, 0, sign]), -free, free)
    found = arena.solve_program(program, max_steps=5000)
    check_nothing_is_false(found, program, "optimal", optimum)
    assert found.optimum == pytest.approx(optimum)


def random_program(seed):
    """Odd seeds have small whole numbers, and so ties and dependent rows."""
    random = np.random.default_rng(seed)

    def draw(*shape):
        return random.integers(-3, 4, shape).astype(float) if seed % 2 else random.normal(size=shape)

    size = random.integers(1, 9)
    rows = random.integers(0, 8)
    equations = random.choice([0, 0, 1, 2, 3])
    A = draw(rows + equations, size) * (random.random((rows + equations, size)) < 0.7)
    c = draw(size)
    x = draw(size) * random.choice([1, 1, 100])
    kind = random.choice(["plain", "free", "boxed", "capped"], size, p=[0.45, 0.2, 0.25, 0.1])
    low = np.select([kind == "plain", kind == "boxed"], [0, x - 1], -np.inf)
    high = np.select([kind == "boxed", kind == "capped"], [x + 2, x + 1], np.inf)
    if seed % 10 == 0:  # packing or covering
        A = np.abs(A[:rows]) * random.choice([-1, 1])
        c = np.abs(c)
        low = np.where(np.isinf(low), x - 1, low)
    b = A @ np.clip(x, low, high) if random.random() < 0.6 else 3 * draw(len(A))
    b[:rows] += np.abs(draw(rows))
    matrix = sparse.csr_array(np.vstack([A, -A[rows:]]))
    return Program(c, matrix, np.append(b, -b[rows:]), low, high, random.random() < 0.5, random.choice([0, -7.5]))


def truth(program):
    """By SciPy, with feasibility settled apart from the objective."""
    sign = -1 if program.maximise else 1
    region = {"A_ub": program.matrix, "b_ub": program.limit, "bounds": np.c_[program.low, program.high]}
    if linprog(0 * program.objective, **region).status == 2:
        return "infeasible", None
    best = linprog(sign * program.objective, **region, options={"presolve": False})
    return ("optimal", sign * best.fun + program.offset) if best.success else ("unbounded", None)


@pytest.fixture(scope="module")
def random_programs():
    return [(program, *truth(program)) for program in map(random_program, range(400))]


def check_nothing_is_false(found, program, status, optimum):
    assert found.status in ("work_limit", "solved" if status == "optimal" else status)
    if status == "optimal":
        slack = 1e-11 * (1 + abs(optimum))  # SciPy's own rounding
        assert found.lower is None or found.lower <= optimum + slack
        assert found.upper is None or found.upper >= optimum - slack
    if status == "unbounded":
        assert (found.upper if program.maximise else found.lower) is None
    if status == "infeasible":
        assert (found.lower if program.maximise else found.upper) is None
    if found.status == "solved":
        assert found.upper - found.lower <= 0.05 * max(abs(found.lower), abs(found.upper)) + 1e-9
        assert found.violation < 1e-9
    if found.x is not None:
        assert (program.low <= found.x).all() and (found.x <= program.high).all()
        assert found.objective == pytest.approx(program.objective @ found.x + program.offset)
        assert found.violation == (program.matrix @ found.x - program.limit).max(initial=0)


@pytest.mark.filterwarnings("error")
def test_random_programs_agree_with_scipy(random_programs):
    counts = Counter()
    for program, status, optimum in random_programs:
        found = arena.solve_program(program, max_steps=20_000)
        check_nothing_is_false(found, program, status, optimum)
        assert found.exact_status == status
        assert found.optimum == pytest.approx(optimum, abs=1e-9) if status == "optimal" else found.status == status
        counts[found.status] += 1
    assert min(counts["solved"], counts["infeasible"], counts["unbounded"]) > 50 and counts["work_limit"] < 20, counts


def test_random_programs_without_highs(random_programs, without_highs):
    counts = Counter()
    for program, status, optimum in random_programs:
        found = arena.solve_program(program, max_steps=20_000)
        check_nothing_is_false(found, program, status, optimum)
        assert found.exact_status is None and found.optimum is None
        counts[found.status] += 1
    assert counts["work_limit"] < 25, counts


def test_random_programs_by_the_route_of_large_ones(random_programs, without_highs, without_repairs):
    for program, status, optimum in random_programs[:150]:
        check_nothing_is_false(arena.solve_program(program, max_steps=500), program, status, optimum)


def test_highs_gives_the_status_when_the_learner_is_stopped_at_once(random_programs):
    for program, status, optimum in random_programs[:150]:
        found = arena.solve_program(program, max_steps=1)
        check_nothing_is_false(found, program, status, optimum)
        assert status == "optimal" or found.status == status


def test_the_units_of_a_program_do_not_change_its_verdict(random_programs):
    random = np.random.default_rng(0)
    for program, status, optimum in random_programs[:100]:
        rows, columns = (2.0 ** random.integers(-45, 45, count) for count in program.matrix.shape)
        scaled = program._replace(
            objective=program.objective * columns,
            matrix=sparse.csr_array(rows[:, None] * program.matrix.toarray() * columns),
            limit=program.limit * rows,
            low=program.low / columns,
            high=program.high / columns,
        )
        found = arena.solve_program(scaled, max_steps=2000)
        assert found.exact_status == status
        assert found.optimum == pytest.approx(optimum, abs=1e-7) if status == "optimal" else found.status == status


def test_highs_is_skipped_where_it_would_dwarf_the_work():
    matrix = sparse.random_array((3000, 6000), density=0.01, rng=np.random.default_rng(0), format="csr")
    found = arena.maximize(np.ones(6000), matrix, np.ones(3000), max_steps=1000)
    assert found.status == "work_limit" and found.optimum is None and found.exact_status is None
    assert 0 < found.lower < found.upper
    program = Program(np.ones(6000), matrix, np.ones(3000), np.zeros(6000), np.full(6000, np.inf))
    assert not solve.is_affordable(program, WORK)


def test_the_figure_marks_the_exact_optimum(tmp_path):
    saved = arena.load_run(arena.maximize([3, 2], [[1, 1], [2, -1]], [4, 2]).save(tmp_path / "answer"))
    lines = {line.get_label(): line for line in saved.figures()["bounds"].axes[0].lines}
    assert list(lines["exact optimum"].get_ydata()) == [10, 10]


def test_a_saved_answer_without_a_verdict_opens():
    saved = arena.load_run(Path(__file__).with_name("format1_program"))
    assert saved.status == "solved" and saved.lower <= 10 <= saved.upper and saved.objective == saved.x @ [3, 2]
    assert saved.optimum is None and saved.exact_status is None and "The two bounds closing" in saved.report()
