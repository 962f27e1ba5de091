"""One seat of a game, as a Gymnasium environment."""

from typing import Any, ClassVar

import gymnasium

from arena.core.compiled import Singles
from arena.engine.match import Match
from arena.envs.fleet import Fleet
from arena.envs.render import RENDER_MODES, checked_render_mode, render


class SingleEnv(gymnasium.Env[Any, Any]):
    """Built-in agents play the other seats. The arguments are those of `Fleet`, and `render_mode`."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 4}  # type: ignore[misc]

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.fleet, self.render_mode = Fleet(1, **options), checked_render_mode(render_mode)
        self.action_space, self.observation_space = self.fleet.action_space, self.fleet.observation_space

    @property
    def matches(self) -> list[Match]:
        return self.fleet.matches

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Singles, dict[str, Any]]:
        super().reset(seed=seed)
        self.fleet.begin([seed])
        return self.fleet.observations(), {}

    def step(self, action: Any) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        fleet = self.fleet
        over = fleet.step([action])
        if self.render_mode == "human":
            self.render()
        return fleet.observations(), fleet.rewards.item(), False, over, {}

    def render(self) -> Any:
        return render(self.matches[0], self.render_mode)
