"""What a sweep's table of matches says about its cases."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

LEADING = ("mean_reward", "regret", "total_regret", "bound", "gap", "last_gap", "last_total_time")  # of a case


def _longest(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["rounds"] == runs.groupby("case")["rounds"].transform("max")]


def case_means(runs: pd.DataFrame, measures: Iterable[str]) -> Any:
    """Each case's longest matches, averaged over seeds."""
    columns = [name for name in dict.fromkeys([*LEADING, *measures]) if name in runs]
    return _longest(runs).groupby(["case", "seat"], sort=False, as_index=False)[columns].mean().to_dict("records")


def race(runs: pd.DataFrame) -> Any:
    if "rounds_to_gap" not in runs:
        return []
    means = _longest(runs).groupby("case", sort=False)["rounds_to_gap"].agg(lambda own: own.mean(skipna=False))
    return means.sort_values(kind="stable").reset_index().to_dict("records")


def exponents(runs: pd.DataFrame) -> list[dict[str, Any]]:
    """The slope of log regret against log horizon. There is none where the regret is not positive."""
    fits = []
    whole = runs["total_regret"].fillna(runs["regret"]) if "total_regret" in runs else runs["regret"]
    means = runs.assign(regret=whole).groupby(["case", "seat", "rounds"], sort=False)["regret"].mean()
    several = means[means.groupby(["case", "seat"]).transform("size") > 1]
    for (case, seat), own in several.groupby(["case", "seat"], sort=False):
        regret = own.droplevel(["case", "seat"]).sort_index()
        slope = np.polyfit(np.log(regret.index), np.log(regret), 1)[0] if (regret > 1e-9).all() else None
        fits.append({"case": case, "seat": seat, "exponent": slope})
    return fits
