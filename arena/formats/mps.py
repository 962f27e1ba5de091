"""Linear programs in MPS and LP files, read by HiGHS."""

import re
import tempfile
from decimal import Decimal
from pathlib import Path
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from arena.core.arrays import LARGEST
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.formats.files import Source, read_text, reading
from arena.formats.mps_text import require_no_arithmetic, require_single_sets, require_used, take_header
from arena.solvers.programs.program import Program

TINY = 1e-12  # HiGHS drops a coefficient of this size or less, whatever its options
MAGNIFY = 88  # powers of ten, which lift 1 / LARGEST to TINY
NO_LIMIT = 1e30
OPTIONS = {
    "log_to_console": False,
    "small_matrix_value": TINY,
    "large_matrix_value": np.inf,
    "infinite_cost": np.inf,
    "infinite_bound": NO_LIMIT,
}
HARMLESS = re.compile(r"appears more than once|occurs \d+ times|with spaces|fixed format|inconsistent bounds")
DROPPED = re.compile(r"\|value\|.*(below|less than)")
OWN_PREFIX = "HiGHS_R"
USERS_PREFIX = "HiGHS~R"  # HiGHS forgets every row's name if one looks like those it makes


def load_program(source: Source) -> Program:
    """A constraint with a lower limit becomes its negation, so an equation gives two rows."""
    path = Path(source)
    suffix = path.suffix.lower()
    with reading(path):
        if suffix not in (".mps", ".lp"):
            raise InputError("a linear program must be an .mps or an .lp file")
        text = read_text(path).replace(OWN_PREFIX, USERS_PREFIX)
        text, maximise = take_header(text) if suffix == ".mps" else (text, False)
        model, dropped = _read(text, suffix)
        matrix = _matrix(model) + _tiny_entries(text, suffix, model) if dropped else _matrix(model)
        objective = np.array(model.col_cost_)
        variables, rows = model.col_names_, model.row_names_
        if np.abs(np.concatenate([matrix.data, objective, [model.offset_]])).max() > LARGEST:
            raise InputError(f"it has a coefficient past the limit of {LARGEST:g}")
        if suffix == ".mps" and not any(" " in name for name in variables + rows):
            require_single_sets(text)
        if suffix == ".lp":
            require_no_arithmetic(variables)
        if not objective[-1] and len(objective) - 1 not in matrix.indices:
            require_used(text, variables[-1])
    limit = _limits(np.concatenate([model.row_upper_, np.negative(model.row_lower_)]))
    names = [f"{_own_name(name)} {side}" for side in ("<=", ">=") for name in rows]
    kept = np.flatnonzero(np.isfinite(limit))
    return Program(
        objective=objective,
        matrix=sparse.vstack([matrix, -matrix], format="csr")[kept],
        limit=limit[kept],
        low=-_limits(np.negative(model.col_lower_)),
        high=_limits(np.array(model.col_upper_)),
        maximise=maximise or model.sense_ == highspy.ObjSense.kMaximize,
        offset=model.offset_,
        name=path.name,
        variables=[name.replace(USERS_PREFIX, OWN_PREFIX) for name in variables],
        constraints=[names[row] for row in kept],
    )


def _read(text: str, suffix: str, **options: float) -> tuple[Any, bool]:
    """HiGHS's model, and whether it lacks tiny coefficients. Whatever else HiGHS left out, it says only in its log."""
    solver = highspy.Highs()
    with tempfile.TemporaryDirectory() as folder:
        clean = Path(folder, "program" + suffix)
        log = Path(folder, "log")
        clean.write_text(text + "\n", encoding="utf-8")
        for name, value in (OPTIONS | options | {"log_file": str(log)}).items():
            solver.setOptionValue(name, value)
        status = solver.readModel(str(clean))
        solver.setOptionValue("log_file", "")
        logged = log.read_text(encoding="utf-8", errors="replace").replace(str(clean), "the file")
    complaints = [
        f"line {line}: {words}" if line else words
        for words, line in re.findall(r"^(?:WARNING|ERROR): +(.*)(?:\n *--> the file:(\d+))?", logged, re.MULTILINE)
    ]
    faults = [words for words in complaints if not (HARMLESS.search(words) or DROPPED.search(words))]
    model = solver.getLp()
    if status == highspy.HighsStatus.kError or not model.num_col_:
        causes = "; ".join(" ".join(words.split()) for words in complaints[:2] if "Parser error" not in words)
        if "expected a number" in causes:
            causes += "; a row has its variables on the left, and one limit on the right"
        detail = f": {causes:.300}" if causes else ""
        raise InputError(f"it is not a well-formed {suffix[1:].upper()} file{detail}")
    if any(kind != highspy.HighsVarType.kContinuous for kind in model.integrality_) or solver.getHessianNumNz():
        raise InputError("it has integer variables or a quadratic objective; only linear programs can be solved")
    if faults:
        raise InputError(f"part of it would be lost in reading, so mend this: {' '.join(faults[0].split()):.300}")
    return model, any(map(DROPPED.search, complaints))


def _matrix(model: Any) -> Any:
    entries = model.a_matrix_.value_, model.a_matrix_.index_, model.a_matrix_.start_
    return sparse.csc_array(entries, shape=(model.num_row_, model.num_col_), dtype=float).tocsr()


def _tiny_entries(text: str, suffix: str, model: Any) -> Any:
    """The coefficients that HiGHS dropped, found by reading the text again with its tiny numbers magnified."""

    def magnified(found: re.Match[str]) -> str:
        value = Decimal(found[0].lower().replace("d", "e"))
        return f"{value.scaleb(MAGNIFY):g}".ljust(len(found[0])) if 0 < float(value) <= TINY else found[0]

    small_number = r"(?<![\w.])(?:(?:\d+\.?\d*|\.\d+)[eEdD]-\d{1,3}(?!\d)|0?\.0{11}\d+(?![\deE]))"
    again, dropped = _read(re.sub(small_number, magnified, text), suffix, infinite_bound=np.inf)
    if dropped:
        raise InputError(f"a coefficient comes to {1 / LARGEST:g} or less, or is what rounding leaves of a sum")
    entries = _matrix(again)
    return (entries - entries.multiply(_matrix(model) != 0)) / 10.0**MAGNIFY


def _limits(highs: Floats) -> Floats:
    """Writers put 1e20 for no limit, as well as `NO_LIMIT`."""
    return np.where(highs == 1e20, np.inf, highs)


def _own_name(row: str) -> str:
    if row.startswith(OWN_PREFIX):
        return f"row {int(row.removeprefix(OWN_PREFIX)) + 1}"
    return row.replace(USERS_PREFIX, OWN_PREFIX)
