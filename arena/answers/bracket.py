"""What the answers of the flow and LP solvers share."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import pandas as pd

from arena.results.result import Result, summary_property, table_property
from arena.solvers.oracle_loop import BoundLog

if TYPE_CHECKING:
    from arena.reports.panel import Panel


def step_table(log: BoundLog) -> pd.DataFrame:
    return pd.DataFrame(log, columns=["step", "lower", "upper"]).replace([math.inf, -math.inf], math.nan)


class Bracket(Result):
    """An answer between two proved bounds. A bound that has not been proved is None."""

    status = summary_property("status")
    lower = summary_property("lower")
    upper = summary_property("upper")
    steps = table_property("steps", "The two bounds as they closed.")

    def panels(self) -> list[Panel]:
        from arena.reports.bounds import solver_panels

        return list(solver_panels(self.tables))
