"""Playing a match step by step through an environment, so that its wrappers take effect.

The agents sit in a twin of the environment's own match. They decide there; the environment plays the round; then the
twin settles the actions that really arrived, and the agents learn from the infos that came back.
"""

from typing import Any

import numpy as np
from pettingzoo import AECEnv, ParallelEnv

from arena.core.arrays import LARGEST
from arena.core.errors import InputError
from arena.engine.loop import DECIDE, SETTLE, UPDATE, WHOLE_ROUND
from arena.engine.match import Match
from arena.envs.parallel import DECIDED, GameEnv

BORROWED = ("opaque", "low", "span", "relative")  # what the environment's seats take from the agents' for a step


def is_environment(game: Any) -> bool:
    if isinstance(game, AECEnv) or (isinstance(game, ParallelEnv) and not isinstance(game.unwrapped, GameEnv)):
        raise InputError("play takes a game, or an environment made by arena.parallel_env in any wrappers")
    return isinstance(game, ParallelEnv)


class Stepper:
    def __init__(self, env: Any, match: Match, seed: int) -> None:
        self.env, self.match, self.seed, self.core = env, match, seed, env.unwrapped
        inner, terms = self.core.match, match.options
        if terms.rounds > self.core.max_cycles:
            raise InputError(f"the environment ends after {self.core.max_cycles:,} rounds; raise its max_cycles")
        if (terms.mode, match.feedback, terms.alternate) != (
            inner.options.mode,
            inner.feedback,
            False,
        ) or inner.options.noise:
            raise InputError(
                "an environment sets its own mode and feedback, cannot alternate, and takes noise from play"
            )
        if match.starts != inner.starts or any(setting.graph for setting in match.layout.settings):
            raise InputError("through an environment, agents choose among listed actions, and not among paths")

    def play(self, until: int) -> None:
        match, inner, names = self.match, self.core.match, self.core.possible_agents
        sampled, action = match.options.mode == "sampled", match.seats.every("action")
        if match.state.round == 0:
            self.env.reset(seed=self.seed)
        while match.state.round < until:
            match.play(until, DECIDE)
            # An adversary in the environment answers strategies, which drawn actions do not show.
            inner.seats.strategy[:], inner.seats.every("action")[:] = match.seats.strategy, action
            own = {name: inner.seats.every(name).copy() for name in BORROWED}
            inner.seats.set(**{name: match.seats.every(name) for name in BORROWED})
            chosen = (
                action.tolist() if sampled else [match.vector("strategy", seat).copy() for seat in range(len(names))]
            )
            self.core.phases = DECIDED
            try:
                infos = self.env.step(dict(zip(names, chosen, strict=True)))[4]
            finally:
                self.core.phases = WHOLE_ROUND
                inner.seats.set(**own)
            action[:], match.seats.strategy[:] = inner.seats.every("action"), inner.seats.strategy
            match.play(until, SETTLE)
            for seat, name in enumerate(names):
                seen = slice(None) if match.feedback[seat] == "full" else action[seat]
                losses = infos[name]["losses" if match.feedback[seat] == "full" else "loss"]
                most = LARGEST if match.seats.every("open_ended")[seat] else 1
                if not 0 <= np.min(losses) <= np.max(losses) <= most:
                    raise InputError(f"a wrapper gave {name} losses outside [0, {most:g}]: {losses}")
                match.vector("loss", seat)[seen] = losses
            match.play(match.state.round + 1, UPDATE)
