"""Many copies of the one-seat environment, stepped in compiled code."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space

from arena.core.compiled import Singles
from arena.core.errors import InputError
from arena.engine.match import Match
from arena.envs.fleet import Fleet
from arena.envs.render import RENDER_MODES, checked_render_mode, render


class VectorEnv(gymnasium.vector.VectorEnv[Singles, Any, Any]):
    """After `reset(seed=s)`, copy i plays as a single environment with seed s + i.

    All copies end an episode together. The next `step` ignores its actions, and begins the next one.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP,
        "render_modes": RENDER_MODES,
        "render_fps": 4,
    }

    def __init__(
        self, num_envs: int = 1, render_mode: str | None = None, max_episode_steps: int | None = None, **options: Any
    ) -> None:
        options.setdefault("max_cycles", max_episode_steps)
        self.fleet, self.num_envs = Fleet(num_envs, **options), num_envs
        self.render_mode = checked_render_mode(render_mode)
        if render_mode:
            self.fleet.keep_books()
        self.single_action_space, self.single_observation_space = self.fleet.action_space, self.fleet.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    @property
    def matches(self) -> list[Match]:
        return self.fleet.matches

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Any = None
    ) -> tuple[Singles, dict[str, Any]]:
        seeds = [int(seed) + copy for copy in range(self.num_envs)] if isinstance(seed, int | np.integer) else seed
        if (seeds is not None and len(seeds) != self.num_envs) or "reset_mask" in (options or {}):
            raise InputError(f"all {self.num_envs} copies are reset together; give one seed, or one for each")
        self.fleet.begin(seeds)
        return self.fleet.observations().reshape(self.num_envs, -1), {}

    def step(self, actions: Any) -> tuple[Singles, Any, Any, Any, dict[str, Any]]:
        fleet, count, over = self.fleet, self.num_envs, False
        if fleet.round == fleet.max_cycles:
            fleet.begin()
        else:
            over = fleet.step(actions)
        truncations = np.ones(count, bool) if over else np.zeros(count, bool)
        return fleet.observations().reshape(count, -1), fleet.rewards.copy(), np.zeros(count, bool), truncations, {}

    def render(self) -> Any:
        return tuple(render(match, self.render_mode) for match in self.matches)
