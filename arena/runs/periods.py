"""The table of a match's periods: the stretches of rounds between changes of its conditions."""

import numpy as np
import pandas as pd

from arena.engine.log import Records
from arena.engine.match import Match
from arena.runs.trajectory import final_measures, seat_columns

SOLVED_PERIODS = 100  # the last so many; a controller can make thousands, and each equilibrium takes solving
MEANS = ("mean_reward", "best_mean_reward")
AT_THE_END = ("reward", "regret", "realised_regret", "swap_regret", "tracking_regret")


def period_table(match: Match, ended: Records, last: Records) -> pd.DataFrame:
    """A row for each period and group of seats. `last` is the last round of the present period."""
    rows = np.zeros(len(ended) + 1, ended.dtype)
    rows[:-1] = ended
    for field in "round", "measures", "seats":
        rows[field][-1] = last[field]
    ends = rows["round"].astype(np.int64)
    lengths = np.diff(ends, prepend=0)
    ledger = seat_columns(match, rows)
    by_seat = {name: np.diff(ledger[name] * ends[:, None], axis=0, prepend=0) / lengths[:, None] for name in MEANS}
    by_seat |= {name: ledger[name] for name in AT_THE_END if name in ledger}
    facts = []
    for at, row in enumerate(rows):
        measures = final_measures(match, row)
        facts.append(match.game.period_facts(ends.item(at), measures, len(rows) - at <= SOLVED_PERIODS) | measures)
    days = pd.DataFrame({"period": np.arange(1, len(rows) + 1), "first_day": ends - lengths + 1, "last_day": ends})
    of_period = np.repeat(np.arange(len(rows)), len(match.groups.names))
    seats = pd.DataFrame(
        {"seat": match.groups.names * len(rows), **{name: own.ravel() for name, own in by_seat.items()}}
    )
    before, after = (table.iloc[of_period].reset_index(drop=True) for table in (days, pd.DataFrame(facts)))
    return pd.concat([before, seats, after], axis=1)
