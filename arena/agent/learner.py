"""An agent on its own, in the user's loop."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from arena.agent.seat import BOUND, LEARN, PREVIEW, START, PerAction, Seat
from arena.agent.setting import Setting
from arena.core.checks import number, whole
from arena.core.compiled import Floats, invoke, kernel
from arena.core.compiled.draws import derive, pick, resolve_seed, uniform
from arena.core.compiled.faults import FAULTS, Fault, describe_round
from arena.core.compiled.vectors import add, dot, smallest, total
from arena.core.errors import InputError

ACT = -1
OUT_OF_RANGE, NO_DISTRIBUTION = 1, 2
LARGEST_LOSS = 1e100


class Learning(Protocol):
    """What a learner needs of its agent."""

    @property
    def feedback(self) -> str: ...
    @property
    def space(self) -> str: ...
    @property
    def bound_is_expected(self) -> bool: ...
    @property
    def draws(self) -> bool: ...
    def preview(self) -> str | None: ...
    def rounds_observed(self) -> int: ...
    def take_seats(self, setting: Setting, seats: Seat, rows: Sequence[int]) -> Any: ...
    def blame(self, fault: Fault, when: str) -> BaseException: ...


class LoneSeat(Seat):
    """A seat with its own small ledger, in scaled losses."""

    seed: int
    low: float
    span: float
    most: float  # the largest scaled loss that is accepted
    total: PerAction
    expected: float
    sees_all: bool


@kernel
def serve(call: int, seat: LoneSeat) -> int:
    """Draw an action, or keep the ledger and pass the call on to the agent."""
    if call == ACT:
        seat.action = pick(seat.strategy, uniform(derive(seat.seed, 0), seat.round))
        return seat.action
    if call == START:
        seat.seed = derive(seat.key, 0)
        seat.key = derive(seat.key, 1)
    elif call == LEARN:
        loss = seat.loss
        for i in range(seat.n):
            loss[i] = (seat.costs[i] - seat.low) / seat.span
            if not 0 <= loss[i] <= seat.most and (i == seat.action or seat.sees_all):
                return OUT_OF_RANGE
        seat.round += 1
        seat.expected += dot(seat.strategy, loss)
        add(seat.total, 1.0, loss)
    elif call == BOUND:
        seat.least_loss = smallest(seat.total)
        seat.bound = math.nan
    invoke(seat.kernel, call, seat, seat.fields)
    is_distribution = smallest(seat.strategy) >= 0 and abs(total(seat.strategy) - 1) < 1e-6
    return 0 if is_distribution else NO_DISTRIBUTION


class Learner:
    """Made by `Agent.learner`. Read `strategy` or call `act`, then `update` with the losses."""

    def __init__(
        self, agent: Learning, actions: int, rounds: int | None, loss_range: tuple[float, float], seed: int | None
    ) -> None:
        self.agent = agent
        self.seed = resolve_seed(seed)
        actions = whole("actions", actions, 1, 10**7)
        low = number("the low end of loss_range", loss_range[0], -1e100)
        endless = loss_range[1] == math.inf
        high = math.inf if endless else number("the high end of loss_range", loss_range[1], low, strict=True)
        self.loss_range = low, high
        if agent.space == "links" or agent.rounds_observed():
            raise InputError(f"{agent} needs a game, and cannot learn on its own")
        vectors = {name: np.zeros(actions) for name in ("strategy", "loss", "preview", "costs", "total")}
        self._seat = LoneSeat(n=actions, key=self.seed, action=-1, opponent_action=-1, low=low, **vectors)
        self._seat.set(span=1.0 if endless else high - low, most=LARGEST_LOSS if endless else 1.0, large_losses=endless)
        setting = Setting(actions, None if rounds is None else whole("rounds", rounds))
        agent.take_seats(setting, self._seat, [0])
        self._advised = False
        self._serve(START)

    @property
    def strategy(self) -> Floats:
        """The distribution for the coming round."""
        return self._seat.strategy.copy()

    @property
    def regret(self) -> float:
        """In the losses' own units; NaN once a round's losses were hidden."""
        return float(self._seat.expected - self._seat.total.min()) * self._seat.span

    @property
    def bound(self) -> float:
        """The bound on `regret` so far, or NaN if none holds on every run."""
        self._serve(BOUND)
        return math.nan if self.agent.bound_is_expected else self._seat.bound * self._seat.span

    def advise(self, opinions: ArrayLike) -> None:
        """Show the experts' opinions for the coming round, as weighted majority needs."""
        self._seat.preview[:] = np.unique(self._vector("opinions", opinions, None), return_inverse=True)[1]
        self._advised = True
        if self.agent.preview() == "opinions":
            self._serve(PREVIEW)

    def act(self) -> int:
        """Draw this round's action."""
        return int(serve(ACT, self._seat))

    def update(self, losses: ArrayLike) -> None:
        """Learn from every action's loss. A bandit learner may be given one number, the loss of its last `act`."""
        seat = self._seat
        bandit = self.agent.feedback == "bandit"
        whole_vector = np.ndim(losses) > 0
        if self.agent.preview() == "opinions" and not self._advised:
            raise InputError(f"{self.agent} must see the opinions first: call advise(opinions) each round")
        if whole_vector or not bandit:
            seat.costs[:] = self._vector("losses", losses, np.float64)
            if bandit or self.agent.draws:
                self.act()
        elif seat.action < 0:
            raise InputError("one loss was given, but no action was drawn: call act() first")
        else:
            seat.costs[:] = math.nan
            seat.costs[seat.action] = losses
        seat.sees_all = whole_vector
        if self._serve(LEARN) == OUT_OF_RANGE:
            low, high = self.loss_range
            within = (low <= seat.costs) & (seat.costs <= min(high, LARGEST_LOSS))
            action = np.argmin(within) if whole_vector else seat.action
            raise InputError(f"action {action}'s loss {seat.costs[action]:g} is outside loss_range=({low:g}, {high:g})")
        seat.action = -1
        self._advised = False

    def _vector(self, what: str, values: ArrayLike, dtype: type | None) -> Floats:
        try:
            vector: Floats = np.asarray(values, dtype)
        except (TypeError, ValueError):
            raise InputError(f"{what} must be numbers, not {values!r}") from None
        if vector.shape != self._seat.costs.shape:
            raise InputError(f"{self.agent} needs {self._seat.n} {what}, one an action, not shape {vector.shape}")
        return vector

    def _serve(self, call: int) -> int:
        outcome = int(serve(call, self._seat))
        seat = self._seat
        if seat.failed:
            if fault := FAULTS.pop(seat.address, None):
                raise self.agent.blame(fault, describe_round(seat.round))
            raise InputError(f"{self.agent} has failed, and cannot go on; make another learner")
        if outcome == NO_DISTRIBUTION:
            raise InputError(f"{self.agent} gave no distribution {describe_round(seat.round)}: {seat.strategy}")
        return outcome
