"""Linear programs in MPS and LP files, read by HiGHS."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import highspy
import numpy as np
from scipy import sparse

from arena.formats.files import Source, read_text, reading
from arena_agents.core.errors import InputError
from arena_agents.core.native import Floats


class Program(NamedTuple):
    """Optimise `objective @ x + offset` subject to `matrix @ x <= limit` and `low <= x <= high`."""

    objective: Floats
    matrix: Any  # a scipy.sparse.csr_array
    limit: Floats
    low: Floats
    high: Floats
    maximise: bool = True
    offset: float = 0.0
    name: str = "program"
    variables: list[str] | None = None
    constraints: list[str] | None = None


def load_program(source: Source) -> Program:
    """A constraint with a lower limit becomes its negation, so an equation gives two rows."""
    path, solver = Path(source), highspy.Highs()
    solver.silent()
    solver.setOptionValue("small_matrix_value", 1e-12)
    with reading(path), tempfile.TemporaryDirectory() as folder:
        if path.suffix.lower() not in (".mps", ".lp"):
            raise InputError("a linear program must be an .mps or an .lp file")
        clean = Path(folder, "program" + path.suffix.lower())  # HiGHS would take a byte-order mark for a name
        clean.write_text(read_text(path) + "\n", encoding="utf-8")
        status, model = solver.readModel(str(clean)), solver.getLp()
        if status != highspy.HighsStatus.kOk or not model.num_col_:
            raise InputError(f"it is not a well-formed {path.suffix[1:].upper()} file")
        if any(kind != highspy.HighsVarType.kContinuous for kind in model.integrality_) or solver.getHessianNumNz():
            raise InputError("it has integer variables or a quadratic objective; only linear programs can be solved")
    entries = model.a_matrix_.value_, model.a_matrix_.index_, model.a_matrix_.start_
    matrix = sparse.csc_array(entries, shape=(model.num_row_, model.num_col_), dtype=float).tocsr()
    limit = np.concatenate([model.row_upper_, np.negative(model.row_lower_)])
    names = [f"{name} {side}" for side in ("<=", ">=") for name in model.row_names_]
    rows = np.flatnonzero(np.isfinite(limit))
    return Program(
        objective=np.array(model.col_cost_),
        matrix=sparse.vstack([matrix, -matrix], format="csr")[rows],
        limit=limit[rows],
        low=np.array(model.col_lower_),
        high=np.array(model.col_upper_),
        maximise=model.sense_ == highspy.ObjSense.kMaximize,
        offset=model.offset_,
        name=path.name,
        variables=list(model.col_names_),
        constraints=[names[row] for row in rows],
    )
