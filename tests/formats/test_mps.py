import contextlib

import numpy as np
import pytest

import arena
from arena.formats.mps import load_program

BAKERY = """NAME          bakery
ROWS
 N  profit
 L  oven
 L  flour
COLUMNS
    bread     oven      1
    bread     flour     2
    bread     profit    3
    cake      oven      1
    cake      flour     1
    cake      profit    2
RHS
    RHS       oven      4
    RHS       flour     6
RANGES
    RNG       oven      3
BOUNDS
 UP BND       cake      9
ENDATA
"""
LP = "Maximize\n obj: x + 2 y\nSubject To\n c1: x + 3 y <= 4\nBounds\n x <= 7\nEnd\n"


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


@pytest.mark.parametrize(
    "before, sense, optimum",
    [
        ("NAME", "*SENSE:Maximize", 10),
        ("NAME", "* SENSE: MAX", 10),
        ("NAME", "*SENSE:Minimize", 2),
        ("NAME", "* the sense of this is to maximise", 2),
        ("NAME", "OBJSENSE\n    MAX", 10),
        ("ROWS", "OBJSENSE MAXIMIZE", 10),
        ("ROWS", "OBJSENSE    MAX", 10),
        ("ROWS", "objsense maximise", 10),
        ("ROWS", "OBJSENSE\n* profit\n\nMAXIMIZE", 10),
        ("ROWS", "OBJSENS\n MAX", 10),
        ("ROWS", "OBJSENSE MINIMIZE", 2),
        ("ROWS", "OBJSENSE\n MAX\nOBJNAME\n profit", 10),
        ("RANGES", "OBJSENSE MAX", 10),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_way_to_state_the_sense(write, before, sense, optimum, newline):
    found = arena.solve_program(write("a.mps", edited(BAKERY, before, f"{sense}\n{before}").replace("\n", newline)))
    assert found.status == "solved" and found.lower <= optimum <= found.upper
    assert found.optimum == pytest.approx(optimum)


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("cake      oven      1", "cake      oven      1  flower  1", '"flower"'),
        ("cake      flour ", "cake      flower", "flower"),
        ("RHS       flour ", "RHS       flower", '"flower"'),
        ("RNG       oven", "RNG       over", '"over"'),
        ("BND       cake", "BND       coke", "'coke' has a bound"),
        ("cake      flour", "cake      oven ", "duplicate"),
        ("cake      flour ", "cake      profit", "duplicate"),
        ("RHS       flour", "RHS       oven ", "duplicate"),
        ("ENDATA", " UP BND       cake      8\nENDATA", "duplicate"),
        (" L  flour", " L  flour\n G  flour", 'same name "flour"'),
        ("RHS\n", "    bread     oven      1\nRHS\n", 'same name "bread"'),
        ("RHS       flour", "OTHER     flour", "RHS has several sets"),
        ("ENDATA", " LO OTHER     bread     1\nENDATA", "BOUNDS has several sets"),
        ("ROWS", "OBJSENSE UP\nROWS", "line 2: the sense must be MAX or MIN"),
        ("ROWS", "*SENSE:Maximize\nOBJSENSE MIN\nROWS", "both"),
        ("ROWS", "MAXIMIZE\nROWS", "line 2: 'MAXIMIZE' stands before ROWS"),
        ("ROWS\n", "OBJNAME profit\nROWS\n N  waste\n", "first N row"),
        ("flour     2", "flour     1e200", "past the limit"),
        ("flour     2", "flour     1e-200", "1e-100 or less"),
    ],
)
def test_what_highs_would_drop_from_an_mps_file_is_refused(write, old, new, cause):
    with pytest.raises(arena.InputError, match=cause):
        load_program(write("a.mps", edited(BAKERY, old, new)))


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("3 y <=", "3 y + 2 <=", "line 4: a constant on the left"),
        ("x <= 7", "xx <= 7", "'xx' has a bound"),
        ("Subject To", "Subjet To", "not a well-formed LP file: line 3"),
    ],
)
def test_what_highs_would_drop_from_an_lp_file_is_refused(write, old, new, cause):
    with pytest.raises(arena.InputError, match=cause):
        load_program(write("a.lp", edited(LP, old, new)))


@pytest.mark.parametrize("number", ["1e-13", "2.5E-40", "1e-12", "0.00000000000003", "1e16", "1e40"])
def test_tiny_and_huge_coefficients_are_kept(write, number):
    size = float(number)
    text = f"Maximize\n obj: x\nSubject To\n c1: {number} x - y <= 0\n c2: y <= 4\nEnd\n"
    found = arena.solve_program(write("a.lp", text))
    assert found.status == "solved" and found.lower <= 4 / size <= found.upper
    assert found.optimum == pytest.approx(4 / size, rel=1e-9, abs=0)
    program = load_program(write("a.mps", edited(BAKERY, "flour     2", f"flour     -{number}")))
    assert program.matrix.toarray()[:2] == pytest.approx(np.array([[1, 1], [-size, 1]]), rel=1e-15, abs=0)


def test_huge_costs_and_limits_are_kept_unless_they_stand_for_infinity(write):
    text = "Maximize\n obj: 1e25 x + y + z\nSubject To\n c1: x <= 1e22\nBounds\n y <= 1e20\n z <= 1e30\nEnd\n"
    program = load_program(write("a.lp", text))
    assert program.objective[0] == 1e25 and program.limit == [1e22] and np.isinf(program.high).all()


def test_a_variable_named_twice_in_a_row_is_summed(write):
    found = arena.solve_program(write("a.lp", "Maximize\n obj: x\nSubject To\n c1: x + x <= 4\nEnd\n"))
    assert found.status == "solved" and found.lower <= 2 <= found.upper and found.optimum == 2


def test_a_row_named_as_highs_names_its_own(write):
    found = arena.solve_program(write("a.lp", edited(LP, " c1:", " HiGHS_R1: x <= 1\n")))
    assert found.status == "solved" and found.optimum == pytest.approx(3)
    assert list(found.tables["constraints"]["constraint"]) == ["HiGHS_R1 <=", "row 2 <="]


def test_harmless_oddities_are_read(write):
    plain = load_program(write("a.mps", BAKERY)).matrix.toarray()
    spaced = BAKERY.replace("bread", "rye 1").replace("flour", "fl ur")
    for text in spaced, edited(BAKERY, "flour     2", "flour     2  $ cups"):
        assert (load_program(write("a.mps", text)).matrix.toarray() == plain).all()
    idle = edited(BAKERY, "RHS\n", "    bun       oven      0\nRHS\n").replace("BND       cake", "BND       bun ")
    assert list(load_program(write("a.mps", idle)).high) == [np.inf, np.inf, 9]
    assert load_program(write("a.lp", edited(LP, "2 y", "2 y + 0z"))).variables == ["x", "y", "z"]


@pytest.mark.parametrize("name, sample", [("a.mps", BAKERY), ("a.lp", LP)], ids=["mps", "lp"])
def test_only_input_errors_leave_the_reader(write, name, sample):
    random = np.random.default_rng(0)
    scraps = [*"\n\t *$-+:<=.0é", "", "1e-13", "1e999", "nan", "inf", "OBJSENSE", "HiGHS_R", "\nBounds\n"]
    read = 0
    for _ in range(300):
        start = random.integers(len(sample))
        text = sample[:start] + random.choice(scraps) + sample[start + random.choice([0, 1, 2, 5]) :]
        with contextlib.suppress(arena.InputError):
            program = load_program(write(name, text))
            assert program.matrix.shape == (len(program.constraints), len(program.variables))
            read += 1
    assert 0 < read < 300
