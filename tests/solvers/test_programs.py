import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog

import arena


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


def test_a_nearly_feasible_point_sets_no_bound():
    found = arena.maximize([1, 2], [[3, 7], [-3, -7]], [1, -1], max_steps=5000)
    assert found.status == "work_limit" and found.upper >= 2 / 6
    assert found.violation > 0 if found.lower is None else found.violation == 0 and found.lower <= 1 / 3


def test_unbounded_and_infeasible_programs():
    assert arena.maximize([1, 1], [[1, 0]], [1]).status == "unbounded"
    assert arena.maximize([1, -1], [[-1, -1]], [-1]).status == "unbounded"
    assert arena.maximize([1, 1], [[1, 0]], [-1]).status == "infeasible"
    assert arena.maximize([1, 1], [[1, 0]], [1], bound=[np.inf, 4]).upper == pytest.approx(5, rel=0.05)
    with pytest.raises(arena.InputError, match="variable 0 has no finite bound"):
        arena.maximize([1, 1], [[1, -1]], [1])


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


def test_reference_programs(data):
    for file, value in pd.read_csv(data / "programs" / "reference.csv").to_numpy():
        found = arena.solve_program(data / "programs" / file, bound=1e5)
        assert found.lower <= value <= (np.inf if found.upper is None else found.upper)
        assert found.status == "solved" if file.startswith("scp") else found.status in ("solved", "work_limit")
