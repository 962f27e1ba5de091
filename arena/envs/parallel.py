"""Every game as a PettingZoo environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from arena.core.compiled import Singles
from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError
from arena.engine.loop import NEXT, SETTLE, UPDATE, WHOLE_ROUND, advance
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.envs.external import checked_weights, mark_outside, outside_agents, spaces_of
from arena.envs.render import RENDER_MODES, checked_render_mode, render
from arena.formats.load import GameLike, load_game

DECIDED = SETTLE | UPDATE  # the phases that are left when `play`'s agents have done the deciding
Step = tuple[dict[str, Singles], dict[str, float], dict[str, bool], dict[str, bool], dict[str, dict[str, Any]]]


class GameEnv(ParallelEnv):  # type: ignore[misc]
    """docs/environments/ has a page for each game: its actions, observations, rewards and arguments."""

    def __init__(
        self,
        game: GameLike = "rps",
        *,
        max_cycles: int | None = None,
        mode: str = "sampled",
        feedback: Any = "full",
        window: int = 1,
        actions: str = "listed",
        noise: float = 0.0,
        render_mode: str | None = None,
        **game_options: Any,
    ) -> None:
        self.game = load_game(game, **game_options)
        self.metadata = {
            "name": f"{self.game.kind}_v{self.game.version}",
            "render_modes": RENDER_MODES,
            "render_fps": 4,
        }
        self.max_cycles, self.render_mode = self.game.episode_length(max_cycles), checked_render_mode(render_mode)
        seats = range(len(self.game.seats))
        terms = MatchOptions(self.max_cycles, mode, feedback, noise)
        self.match = Match(self.game, outside_agents(self.game, seats, window, actions), terms)
        self.possible_agents: list[str] = list(self.game.seats)
        self.agents: list[str] = []
        for seat in seats:
            mark_outside(self.match, seat)
        pairs = [spaces_of(self.match, seat) for seat in seats]
        self.action_spaces = {name: pair[0] for name, pair in zip(self.possible_agents, pairs, strict=True)}
        self.observation_spaces = {name: pair[1] for name, pair in zip(self.possible_agents, pairs, strict=True)}
        self.state_space = spaces.Box(0, 1, self.match.seats.observation.shape, np.float32)
        self.phases = WHOLE_ROUND
        self.round, self._episode, self._last_round = 0, 0, self.game.max_rounds
        self._seed: int | None = None
        self._connect()

    def _connect(self) -> None:
        """Note where each seat's numbers lie. Memory views reach single numbers several times faster than NumPy."""
        match, seats = self.match, self.match.seats
        self._actions, self._paid = seats.every("action").data, seats.every("paid").data
        self._advance = {phases: advance.partial(phases, match.state, NEXT) for phases in (WHOLE_ROUND, DECIDED)}
        self._seats = [
            (name, seat, match.layout.settings[seat].actions if seats.every("external")[seat] else 0)
            for seat, name in enumerate(self.possible_agents)
        ]
        self._strategies = np.split(seats.strategy, match.starts[1:])
        signals = np.split(seats.loss, match.starts[1:])
        self._outputs = [
            (name, seat, seats.observation[match.observed[seat]], signals[seat], match.feedback[seat] == "full")
            for seat, name in enumerate(self.possible_agents)
        ]
        self._running = dict.fromkeys(self.possible_agents, False)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("_actions", "_paid", "_advance", "_outputs", "_strategies")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._connect()

    @property
    def matches(self) -> list[Match]:
        return [self.match]

    def observation_space(self, agent: str) -> spaces.Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Any = None
    ) -> tuple[dict[str, Singles], dict[str, dict[str, Any]]]:
        if seed is not None or self._seed is None:
            self._seed, self._episode = resolve_seed(seed), 0
        self.match.restart(self._seed, self._episode)
        self.round, self._episode, self.agents = 0, self._episode + 1, self.possible_agents[:]
        observations, *_, infos = self._report()
        return observations, infos

    def step(self, actions: dict[str, Any]) -> Step:
        if not self.agents:
            raise InputError("the episode is over, or has not begun; call reset()")
        for name, seat, choices in self._seats:
            try:
                action = actions[name]
                if not choices:
                    strategy = self._strategies[seat]
                    strategy[:] = checked_weights(
                        name, action, strategy.shape, not self.match.layout.settings[seat].graph
                    )
                elif 0 <= action < choices:
                    self._actions[seat] = action
                else:
                    raise TypeError
            except InputError:
                raise
            except (KeyError, TypeError, ValueError):
                given = f"{actions[name]!r:.60}" if name in actions else "nothing"
                raise InputError(
                    f"{name} must give an action in {self.action_spaces[name]}, and gave {given}"
                ) from None
        self.round = now = self.round + 1
        self._advance[self.phases]()
        if now >= self.max_cycles or now == self._last_round:
            self.agents = []
        if self.render_mode == "human":
            self.render()
        return self._report()

    def _report(self) -> Step:
        observations, rewards, infos, paid = {}, {}, {}, self._paid
        for name, seat, observation, signal, full in self._outputs:
            observations[name] = observation.copy()
            rewards[name] = 0.0 - paid[seat]
            infos[name] = {"losses": signal.copy()} if full else {"loss": seen_loss(signal)}
        running = self._running
        return (
            observations,
            rewards,
            running.copy(),
            running.copy() if self.agents else dict.fromkeys(running, True),
            infos,
        )

    def state(self) -> Singles:
        """All seats' observations, end to end."""
        return self.match.seats.observation.copy()

    def render(self) -> Any:
        return render(self.match, self.render_mode)

    def close(self) -> None:
        pass


def seen_loss(signal: Any) -> float:
    """The sum of the losses that are not hidden."""
    return sum([loss for loss in signal.tolist() if loss == loss], 0.0)


def parallel_env(game: GameLike = "rps", **options: Any) -> GameEnv:
    """A game with PettingZoo's Parallel API."""
    return GameEnv(game, **options)


def env(game: GameLike = "rps", **options: Any) -> Any:
    """A game with PettingZoo's AEC API. The round is played once every seat has acted."""
    return parallel_to_aec_wrapper(GameEnv(game, **options))
