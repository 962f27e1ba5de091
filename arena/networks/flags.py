"""Columns of links that say yes or no."""

import numpy as np
import pandas as pd

from arena.core.compiled import Floats
from arena.networks.columns import FALSE, TRUE, Column, Columns


def take_flag(links: Columns, name: str) -> Floats:
    """1, 0 or NaN for each link. The column counts as used only if it says nothing but yes and no."""
    for at, column in enumerate(links.others):
        if column.heading.name == name and column.holds_only(TRUE | FALSE):
            del links.others[at]
            codes, spellings = pd.factorize(column.values)
            meanings = [Column(column.heading, pd.Series([each])).holds_only(TRUE) for each in spellings]
            return np.array([*meanings, np.nan])[codes]  # type: ignore[no-any-return]  # a blank's code is -1
    return np.full(links.size, np.nan)
