"""Playing a match step by step through an environment, so that its wrappers take effect.

The agents sit in a twin of the environment's own match. They decide there; the environment plays the round; then the
twin settles the actions that really arrived, and the agents learn from the infos that came back. A wrapper that changes
anything else would have no effect, and is refused.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from pettingzoo import AECEnv, ParallelEnv

from arena.core.arrays import LARGEST
from arena.core.errors import InputError
from arena.engine.batch import MatchBatch
from arena.engine.loop import DECIDE, SETTLE, UPDATE, WHOLE_ROUND
from arena.engine.match import Match

BORROWED = ("opaque", "low", "span", "relative")  # what the environment's seats take from the agents' for a step
ADAPTERS = ("aec_to_parallel_wrapper", "parallel_to_aec_wrapper", "OrderEnforcingWrapper", "AECGameEnv")


def batch_of(env: Any) -> MatchBatch | None:
    """The batch under an environment's wrappers, if it is one of arena's."""
    batch = getattr(env.unwrapped, "batch", None)
    return batch if isinstance(batch, MatchBatch) else None


def wrappers_of(env: Any) -> Iterator[object]:
    """From the outside in."""
    while env is not None and env is not env.unwrapped:
        yield env
        env = vars(env).get("env", vars(env).get("aec_env"))


def is_environment(game: object) -> bool:
    if isinstance(game, AECEnv) or (isinstance(game, ParallelEnv) and batch_of(game) is None):
        raise InputError("play takes a game, or an environment made by arena.parallel_env in any wrappers")
    return isinstance(game, ParallelEnv)


class Stepper:
    def __init__(self, env: ParallelEnv, match: Match, seed: int) -> None:
        self.env = env
        self.match = match
        self.seed = seed
        self.batch: MatchBatch = env.unwrapped.batch
        self.inner = inner = self.batch.all_matches[0]
        self.names = list(match.game.seats)
        self.wrappers = [name for each in wrappers_of(env) if (name := type(each).__name__) not in ADAPTERS]
        options = match.options
        if options.rounds > self.batch.last_round:
            raise InputError(f"the environment ends after {self.batch.last_round:,} rounds; raise its max_cycles")
        is_alike = options.mode == inner.options.mode and match.feedback == inner.feedback
        if not is_alike or options.alternate or inner.options.noise:
            raise InputError(
                "an environment sets its own mode and feedback, cannot alternate, and takes noise from play"
            )
        if match.starts != inner.starts or any(setting.graph for setting in match.layout.settings):
            raise InputError("through an environment, agents choose among listed actions, and not among paths")

    def play(self, until: int) -> None:
        match = self.match
        if match.state.round == 0:
            self._require_same_observations(self.env.reset(seed=self.seed)[0])
        while match.state.round < until:
            match.play(until, DECIDE)
            observations, rewards, terminations, truncations, infos = self._step()
            if self.wrappers:
                self._require_same_round(any(terminations.values()) or any(truncations.values()))
                self._require_same_observations(observations)
                self._require_same_rewards(rewards)
            self._take_play()
            match.play(until, SETTLE)
            self._take_losses(infos)
            match.play(match.state.round + 1, UPDATE)

    def _step(self) -> Any:
        """Step the environment with what the agents have decided."""
        seats = self.match.seats
        inner = self.inner.seats
        # An adversary in the environment answers strategies, which drawn actions do not show.
        inner.strategy[:] = seats.strategy
        inner.every("action")[:] = seats.every("action")
        own = {name: inner.every(name).copy() for name in BORROWED}
        inner.set(**{name: seats.every(name) for name in BORROWED})
        if self.match.options.mode == "sampled":
            chosen = seats.every("action").tolist()
        else:
            chosen = [self.match.vector("strategy", seat).copy() for seat in range(len(self.names))]
        self.batch.state.phases = SETTLE | UPDATE
        try:
            return self.env.step(dict(zip(self.names, chosen, strict=True)))
        finally:
            self.batch.state.phases = WHOLE_ROUND
            inner.set(**own)

    def _take_play(self) -> None:
        """What arrived in the environment, before it was diverted from any closed action."""
        seats = self.match.seats
        inner = self.inner.seats
        diverted = inner.every("has_closed")
        seats.every("action")[:] = np.where(diverted, inner.every("intended_action"), inner.every("action"))
        seats.strategy[:] = inner.strategy
        for seat in np.flatnonzero(diverted).tolist():
            self.match.vector("strategy", seat)[:] = self.inner.vector("intention", seat)

    def _take_losses(self, infos: Mapping[str, Mapping[str, Any]]) -> None:
        match = self.match
        for seat, name in enumerate(self.names):
            sees_all = match.feedback[seat] == "full"
            losses = infos[name]["losses" if sees_all else "loss"]
            most = LARGEST if match.seats.every("open_ended")[seat] else 1
            if not 0 <= np.min(losses) <= np.max(losses) <= most:
                raise InputError(f"a wrapper gave {name} losses outside [0, {most:g}]: {losses}")
            match.vector("loss", seat)[slice(None) if sees_all else match.seats.every("action")[seat]] = losses

    def _require_same_round(self, is_over: bool) -> None:
        if self.batch.round != self.match.state.round + 1:
            raise self._refusal("the number of rounds in a step")
        if is_over and self.batch.is_running:
            raise self._refusal("when the episode ends")

    def _require_same_observations(self, observations: Mapping[str, Any]) -> None:
        for seat, name in enumerate(self.names):
            if not np.array_equal(
                observations.get(name, ()), self.batch.observations[0, seat, : self.batch.widths[seat]]
            ):
                raise self._refusal(f"{name}'s observation")

    def _require_same_rewards(self, rewards: Mapping[str, float]) -> None:
        for name, reward in zip(self.names, self.batch.rewards[0], strict=True):
            if not math.isclose(rewards[name], reward, rel_tol=1e-6):  # a wrapper may round to float32
                raise self._refusal(f"{name}'s reward")

    def _refusal(self, what: str) -> InputError:
        who = "the wrapper" if len(self.wrappers) == 1 else "one of the wrappers"
        return InputError(
            f"{who} {', '.join(self.wrappers)} changes {what}, which play would ignore; it follows changes to the "
            "actions and to the losses in infos, so change those, or step the environment in your own loop"
        )
