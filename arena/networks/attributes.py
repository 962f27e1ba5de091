"""The attributes that give a cost function: the way back from `read_costs`."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.networks.costs import BPR_POWER, Costs

Attributes = dict[str, NDArray[Any]]  # a value for each link, blank where it has none


def link_attributes(costs: Costs) -> Attributes:
    """Each link has those of one form: BPR, or cost and slope, or a polynomial of degree 2 or more."""
    is_bpr = costs.is_bpr
    is_polynomial = costs.coefficient[:, 1:].any(axis=1)
    is_as_given = ~costs.closed & (costs.bpr_power != 0) & ~np.isnan(costs.given_time)
    time = np.where(is_as_given, costs.free, costs.given_time)
    is_linear = ~is_bpr & ~is_polynomial & ~np.isnan(time)

    # A polynomial cannot hold an infinite time, which then stands beside it as a cost.
    is_endless = np.isinf(time)
    polynomial = np.full(len(time), None)
    for link in np.flatnonzero(is_polynomial):
        constant = 0.0 if is_endless[link] else float(time[link])
        polynomial[link] = [constant, *np.trim_zeros(costs.coefficient[link], "b").tolist()]
    return {
        "free_flow_time": np.where(is_bpr, time, np.nan),
        "capacity": costs.capacity.copy(),
        "b": costs.b.copy(),
        "power": costs.bpr_power.copy(),
        "cost": np.where(is_linear | (is_polynomial & is_endless), time, np.nan),
        "slope": np.where(is_linear, costs.coefficient[:, 0], np.nan),
        "polynomial": polynomial,
        "toll": costs.toll.copy(),
        "length": costs.length.copy(),
        "closed": costs.closed,
    }


def attribute_columns(costs: Costs) -> Attributes:
    """The attributes that some link has. A toll of 0 shows, so that there is a column to edit."""
    columns = {name: values for name, values in link_attributes(costs).items() if pd.notna(values).any()}
    if not costs.closed.any():
        del columns["closed"]
    return columns


def result_columns(costs: Costs) -> Attributes:
    """The attributes that are worth seeing beside flows, where some link has them."""
    columns: Attributes = {"capacity": costs.capacity, "toll": costs.toll, "closed": costs.closed}
    return {name: values for name, values in columns.items() if (values > 0).any()}


def stored_costs(links: pd.DataFrame) -> Costs:
    """From a saved table. One that holds only the cost function gets attributes that give that function."""
    fields = {name: np.array(links[name].tolist(), np.float64) for name in Costs._fields if name in links}
    if len(fields) == len(Costs._fields):
        return Costs(**fields)
    free = fields["free"]
    rise = fields["coefficient"][:, 0]
    rises = (rise > 0) & (fields["reference"] == fields["capacity"]) & np.isfinite(free)
    is_flat = ~fields["coefficient"].any(axis=1) & ~np.isnan(free + fields["capacity"])
    return Costs(
        **fields,
        given_time=free,
        b=np.divide(rise, free, out=np.where(is_flat, 0.0, np.nan), where=rises),
        bpr_power=np.select([rises, is_flat], [fields["power"][:, 0], BPR_POWER], np.nan),
        length=np.full(len(free), np.nan),
    )
