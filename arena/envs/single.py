"""One seat of a game, as a Gymnasium environment."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
from numpy.typing import ArrayLike, NDArray

from arena.agent.registry import AgentLike
from arena.core.compiled import Singles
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

VIEWS = ("_input", "_observation", "_rewards")


class SingleEnv(gymnasium.Env[NDArray[Any], ArrayLike]):
    """`opponent` plays the other seats. docs/rl.md describes the arguments."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 4}  # type: ignore[misc]

    def __init__(
        self,
        game: GameLike = "rps",
        opponent: AgentLike | Sequence[AgentLike] = "hedge",
        *,
        seat: int | str = 0,
        max_cycles: int | None = None,
        mode: str = "sampled",
        feedback: str = "full",
        window: int = 1,
        actions: str = "listed",
        noise: float = 0.0,
        render_mode: str | None = None,
        **game_options: object,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self.batch = one_seat_batch(
            open_game(game, game_options),
            opponent,
            1,
            seat=seat,
            max_cycles=max_cycles,
            mode=mode,
            feedback=feedback,
            window=window,
            actions=actions,
            noise=noise,
        )
        self.action_space = action_space(self.batch, 0)
        self.observation_space = observation_space(self.batch.widths[0])
        self._connect()

    def _connect(self) -> None:
        self._input = self.batch.inputs[0]
        self._observation = self.batch.observations[0, 0]
        self._rewards = self.batch.rewards

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in VIEWS}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._connect()

    def reset(self, *, seed: int | None = None, options: dict[str, object] | None = None) -> tuple[Singles, Info]:
        refuse_reset_options(options)
        seed = whole_seed(seed)
        super().reset(seed=seed)
        self.batch.begin([first_seed(self) if seed is None and not self.batch.has_begun else seed])
        return self._observation.copy(), {}

    def step(self, action: ArrayLike) -> tuple[Singles, float, bool, bool, Info]:
        self._input.write([action])
        is_over = self.batch.play_round()
        if self.render_mode == "human":
            self.render()
        return self._observation.copy(), self._rewards.item(), False, is_over, {}

    def render(self) -> Picture:
        return render(self.batch, self.render_mode)[0]
