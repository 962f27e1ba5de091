"""An agent on its own, in the user's loop."""

import math

import numpy as np
from numpy.typing import ArrayLike

from arena_agents.core.agent import Agent, Setting
from arena_agents.core.draws import derive, pick, resolve_seed, uniform
from arena_agents.core.errors import InputError, number, whole
from arena_agents.core.host import seat_agent
from arena_agents.core.native import Floats, invoke, kernel
from arena_agents.core.numerics import add, dot, smallest
from arena_agents.core.seat import BOUND, LEARN, PREVIEW, START, PerAction, Seat

ACT, REFUSED = -1, 1
LARGEST_LOSS = 1e100


class LoneSeat(Seat):
    seed: int
    low: float
    span: float
    loss: PerAction
    expected: float
    sees_all: bool


@kernel
def serve(call: int, seat: LoneSeat) -> int:
    if call == ACT:
        seat.action = pick(seat.strategy, uniform(derive(seat.seed, 0), seat.round))
        return seat.action
    if call == START:
        seat.seed = derive(seat.key, 0)
        seat.key = derive(seat.key, 1)
    elif call == LEARN:
        loss, signal = seat.loss, seat.signal
        for i in range(seat.n):
            signal[i] = (loss[i] - seat.low) / seat.span
            if not 0 <= signal[i] <= seat.clip and (i == seat.action or seat.sees_all):
                return REFUSED
        seat.round += 1
        seat.expected += dot(seat.strategy, signal)
        add(seat.total, 1.0, signal)
    elif call == BOUND:
        seat.least_loss, seat.bound = smallest(seat.total), math.nan
    invoke(seat.kernel, call, seat, seat.own)
    return 0


class Learner:
    """Made by `Agent.learner`. Read `strategy` or call `act`, then `update` with the losses."""

    def __init__(
        self, agent: Agent, actions: int, rounds: int | None, loss_range: tuple[float, float], seed: int | None
    ) -> None:
        self.agent, self.seed = agent, resolve_seed(seed)
        actions = whole("actions", actions, 1, 10**7)
        low = number("the low end of loss_range", loss_range[0], -1e100)
        endless = loss_range[1] == math.inf
        high = math.inf if endless else number("the high end of loss_range", loss_range[1], low, strict=True)
        self.loss_range = low, high
        if agent.space == "links" or agent.rounds_observed():
            raise InputError(f"{agent} needs a game, and cannot learn on its own")
        vectors = {name: np.zeros(actions) for name in ("strategy", "signal", "state", "spare", "loss", "total")}
        self._seat = LoneSeat(n=actions, key=self.seed, action=-1, other=-1, low=low, **vectors)
        self._seat.set(span=1.0 if endless else high - low, clip=LARGEST_LOSS if endless else 1.0, bounded=True)
        setting = Setting(actions, None if rounds is None else whole("rounds", rounds))
        self._hosts = seat_agent(agent, setting, self._seat, [0], [0])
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
        self._seat.signal[:] = np.unique(self._vector("opinions", opinions, None), return_inverse=True)[1]
        self._advised = True
        if self.agent.preview() == "opinions":
            self._serve(PREVIEW)

    def act(self) -> int:
        """Draw this round's action."""
        return int(serve(ACT, self._seat))

    def update(self, losses: ArrayLike) -> None:
        """Learn from every action's loss. A bandit learner may be given one number, the loss of its last `act`."""
        seat, bandit = self._seat, self.agent.feedback == "bandit"
        whole_vector = np.ndim(losses) > 0
        if self.agent.preview() == "opinions" and not self._advised:
            raise InputError(f"{self.agent} must see the opinions first: call advise(opinions) each round")
        if whole_vector or not bandit:
            seat.loss[:] = self._vector("losses", losses, np.float64)
            if bandit:
                self.act()
        elif seat.action < 0:
            raise InputError("one loss was given, but no action was drawn: call act() first")
        else:
            seat.loss[:] = math.nan
            seat.loss[seat.action] = losses
        seat.sees_all = whole_vector
        if self._serve(LEARN) == REFUSED:
            low, high = self.loss_range
            action = (
                np.argmin((low <= seat.loss) & (seat.loss <= min(high, LARGEST_LOSS))) if whole_vector else seat.action
            )
            raise InputError(f"action {action}'s loss {seat.loss[action]:g} is outside loss_range=({low:g}, {high:g})")
        seat.action, self._advised = -1, False

    def _vector(self, what: str, values: ArrayLike, dtype: type | None) -> Floats:
        try:
            vector: Floats = np.asarray(values, dtype)
        except (TypeError, ValueError):
            raise InputError(f"{what} must be numbers, not {values!r}") from None
        if vector.shape != self._seat.loss.shape:
            raise InputError(f"{self.agent} needs {self._seat.n} {what}, one an action, not shape {vector.shape}")
        return vector

    def _serve(self, call: int) -> int:
        outcome = int(serve(call, self._seat))
        for host in self._hosts:
            host.raise_error()
        return outcome
