"""Saying so when the best path in hindsight was not among those that a seat could take."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

MATERIAL = 0.01  # of the best path's cost; near an equilibrium, some unlisted path is nearly always a hair shorter


def is_material(out_of_reach: float, best_mean_reward: float, rounds: float) -> bool:
    return out_of_reach > MATERIAL * abs(best_mean_reward) * rounds


def held_back(seats: Mapping[str, Mapping[str, Any]], rounds: int) -> list[str]:
    """The names of those whose `out_of_reach` matters."""
    return [
        name
        for name, seat in seats.items()
        if is_material(seat.get("out_of_reach", 0.0), seat["best_mean_reward"], rounds)
    ]


def warn_out_of_reach(names: Iterable[str]) -> None:
    if distinct := list(dict.fromkeys(names)):
        shown = ", ".join(distinct[:5]) + (f" and {len(distinct) - 5:,} more" if len(distinct) > 5 else "")
        warnings.warn(
            f"the best path in hindsight was out of reach for {shown}, and no learning can remove that part of the "
            "regret; list more routes with routes=, play on links, or give path-hedge more hops",
            stacklevel=3,
        )
