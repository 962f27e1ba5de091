"""A learner against a best-response oracle: the one loop behind the flow and LP solvers.

The learner's actions are the constraints. Each step the oracle answers its weights with a point, and charges a gain
to the constraints that the point strains, so that those weigh more in the next.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from arena.engine.chunks import chunk_sizes
from arena.results.result import Result, summary_property, table_property
from arena_agents.core.agent import Agent, Setting
from arena_agents.core.errors import whole
from arena_agents.core.host import seat_agent
from arena_agents.core.native import Kernel, Struct, invoke, kernel
from arena_agents.core.seat import LEARN, START, Seat

if TYPE_CHECKING:
    from arena.reports.panel import Panel

WORK = 2_000_000_000  # the default limit, in steps times the problem's size
ROUNDING = 1e-12  # bounds move outward by this share, so that floating point cannot falsify them


class Duel(Struct):
    seat: Seat
    oracle: Kernel  # called with (0, duel, problem); writes the seat's `signal`
    problem: Struct
    steps: int
    done: bool


@kernel
def fight(until: int, duel: Duel) -> None:
    seat = duel.seat
    if duel.steps == 0:
        invoke(seat.kernel, START, seat, seat.own)
    while duel.steps < until and not duel.done:
        invoke(duel.oracle, 0, duel, duel.problem)
        seat.round = duel.steps = duel.steps + 1
        invoke(seat.kernel, LEARN, seat, seat.own)


def seat_learner(duel: Duel, learner: Agent, constraints: int) -> Struct:
    """Start a duel afresh, and return the learner's own struct."""
    seat = Seat(n=constraints)
    seat.strategy, seat.signal, seat.state, seat.spare = np.zeros((4, constraints))
    seat_agent(learner, Setting(constraints, None), seat, [0], [0])
    duel.seat, duel.steps, duel.done = seat, 0, False
    return seat.own


def checkpoints(duel: Duel, limit: int) -> Iterator[int]:
    """Run the duel, pausing at step counts that do not depend on the clock, and at its end."""
    sizes = chunk_sizes(16)
    while not duel.done and duel.steps < limit:
        pause = min(limit, math.ceil(duel.steps * 1.2) + 1)
        while not duel.done and duel.steps < pause:
            fight(min(pause, duel.steps + next(sizes)), duel)
        yield duel.steps


def step_limit(max_steps: int | None, size: int, epsilon: float = 0.05) -> int:
    """By default some seconds' worth, and up to three times that for a tight epsilon."""
    usual = int(WORK * min(max(0.05 / epsilon, 1), 3)) // (size + 200)
    return max(usual, 10_000) if max_steps is None else whole("max_steps", max_steps)


def step_table(rows: list[tuple[int, float, float]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["step", "lower", "upper"]).replace([math.inf, -math.inf], math.nan)


class Bracket(Result):
    """An answer between two proved bounds. A bound that has not been proved is None."""

    status, lower, upper = map(summary_property, ("status", "lower", "upper"))
    steps = table_property("steps", "The two bounds as they closed.")

    def panels(self) -> list[Panel]:
        from arena.reports.bounds import solver_panels

        return list(solver_panels(self.tables))
