"""How a crowd's costs become the losses that its agents see.

Congested costs have no handy limit. A scale that followed them from day to day would weigh the days unequally, and a
learner would have linear regret in travel time. So each seat has one unit for the whole match, and losses may pass 1.
"""

import numpy as np

from arena.core.compiled import Floats, helper
from arena.engine.game import LossRange
from arena.engine.stage import Stage

MARGIN = 0.25  # under full feedback, a route that trails the day's best by this share of the unit has loss 1
FREE_TRIP = 0.01  # no unit is less than this share of the mean trip
WILD_DAYS = 50


@helper
def clip_on(day: int) -> float:
    """The largest loss that is shown on that day of a period.

    It keeps the wild first days from doing lasting harm. Costs are finite, so only finitely many days are clipped.
    """
    lift = day / WILD_DAYS
    return max(lift * lift * lift * lift, 1.0)


def trip_units(trips: Floats, demand: Floats, fallback: float) -> Floats:
    """Each pair's unit, from its trip's cost at the equilibrium. `fallback` serves if every trip is free."""
    mean = float(np.average(trips, weights=demand))
    return np.maximum(trips, FREE_TRIP * mean) if mean > 1e-100 else np.full(len(trips), fallback)


def crowd_range(stage: Stage, unit: Floats, free_time: Floats) -> LossRange:
    """Both are given by seat. The day's least cost would tell a bandit what its feedback hides."""
    listed = np.array([setting.graph is None for setting in stage.layout.settings])
    span = np.where(stage.sees_all, MARGIN * unit, unit)
    return LossRange(np.where(listed, free_time, 0.0), span, relative=stage.sees_all & listed, open_ended=True)
