"""Many copies of the one-seat environment, stepped in compiled code."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from arena.agent.registry import AgentLike
from arena.core.checks import whole
from arena.core.compiled import Floats, Singles
from arena.core.errors import InputError
from arena.envs.arguments import (
    Info,
    action_space,
    first_seed,
    observation_space,
    one_seat_batch,
    open_game,
    refuse_reset_options,
    whole_seed,
)
from arena.envs.render import RENDER_MODES, Picture, checked_render_mode, render
from arena.formats.load import GameLike

NO_TIME_LIMIT = (None, -1)
VIEWS = ("_input", "_observations", "_rewards")
Flags = NDArray[np.bool_]


class VectorEnv(gymnasium.vector.VectorEnv[Singles, ArrayLike, NDArray[Any]]):
    """After `reset(seed=s)`, copy i plays as a single environment with seed s + i. docs/rl.md describes the arguments.

    All copies end an episode together. The next `step` ignores its actions, and begins the next one.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP,
        "render_modes": RENDER_MODES,
        "render_fps": 4,
    }

    def __init__(
        self,
        num_envs: int = 1,
        game: GameLike = "rps",
        opponent: AgentLike | Sequence[AgentLike] = "hedge",
        *,
        seat: int | str = 0,
        max_cycles: int | None = None,
        max_episode_steps: int | None = None,
        mode: str = "sampled",
        feedback: str = "full",
        window: int = 1,
        actions: str = "listed",
        noise: float = 0.0,
        render_mode: str | None = None,
        **game_options: object,
    ) -> None:
        self.num_envs = whole("num_envs", num_envs)
        self.render_mode = checked_render_mode(render_mode)
        self.batch = batch = one_seat_batch(
            open_game(game, game_options),
            opponent,
            self.num_envs,
            seat=seat,
            max_cycles=max_cycles,
            mode=mode,
            feedback=feedback,
            window=window,
            actions=actions,
            noise=noise,
        )
        if max_episode_steps not in NO_TIME_LIMIT:  # it only cuts episodes short, as the wrapper that `make` adds does
            batch.last_round = min(batch.last_round, whole("max_episode_steps", max_episode_steps))
        if render_mode:
            batch.keep_ledger()
        self.single_action_space = action_space(batch, 0)
        self.single_observation_space = observation_space(batch.widths[0])
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._connect()

    def _connect(self) -> None:
        self._input = self.batch.inputs[0]
        self._observations = self.batch.observations[:, 0]
        self._rewards = self.batch.rewards[:, 0]

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in VIEWS}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._connect()

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, object] | None = None
    ) -> tuple[Singles, Info]:
        if options and "reset_mask" in options:
            raise InputError(f"all {self.num_envs:,} copies are reset together, so reset takes no reset_mask")
        refuse_reset_options(options)
        if isinstance(seed, Sequence | np.ndarray):
            self.batch.begin(list(seed))
        else:
            seed = whole_seed(seed)
            super().reset(seed=seed)
            seed = first_seed(self) if seed is None and not self.batch.has_begun else seed
            self.batch.begin(None if seed is None else range(seed, seed + self.num_envs))
        return self._observations.copy(), {}

    def step(self, actions: ArrayLike) -> tuple[Singles, Floats, Flags, Flags, Info]:
        batch = self.batch
        count = self.num_envs
        if batch.round == batch.last_round:
            batch.begin()
            is_over = False
        else:
            self._input.write(actions)
            is_over = batch.play_round()
        if self.render_mode == "human":
            self.render()
        truncations = np.ones(count, bool) if is_over else np.zeros(count, bool)
        return self._observations.copy(), self._rewards.copy(), np.zeros(count, bool), truncations, {}

    def render(self) -> tuple[Picture, ...]:  # type: ignore[override]
        return render(self.batch, self.render_mode)
