"""Every game as a PettingZoo environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from arena.core.compiled import Floats, Singles
from arena.core.errors import InputError
from arena.engine.batch import MatchBatch, not_running
from arena.engine.external import ChoiceInput
from arena.engine.game import Game
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.envs.aec import AECGameEnv
from arena.envs.arguments import ActionSpace, Info, action_space, observation_space, open_game, refuse_reset_options
from arena.envs.render import RENDER_MODES, Picture, checked_render_mode, render
from arena.formats.load import GameLike

CONFORMANCE_OPTIONS = {"options": 1}  # PettingZoo's own tests require `reset` to take this
VIEWS = ("_actions", "_rewards", "_inputs", "_outputs")
Step = tuple[dict[str, Singles], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]


class GameEnv(ParallelEnv):  # type: ignore[misc]
    """A batch of one match, in which every seat is external. `parallel_env` makes one."""

    def __init__(self, batch: MatchBatch, render_mode: str | None = None) -> None:
        self.batch = batch
        self.render_mode = checked_render_mode(render_mode)
        game = batch.game
        self.metadata = {"name": f"{game.kind}_v{game.version}", "render_modes": RENDER_MODES, "render_fps": 4}
        self.possible_agents = names = [game.seats[seat] for seat in batch.external_seats]
        self.agents: list[str] = []
        self.action_spaces = {name: action_space(batch, column) for column, name in enumerate(names)}
        self.observation_spaces = dict(zip(names, map(observation_space, batch.widths), strict=True))
        self.state_space = observation_space(sum(batch.widths))
        self._all_false = dict.fromkeys(names, False)
        self._np_random: np.random.Generator | None = None
        self._connect()

    def _connect(self) -> None:
        """Note where each seat's numbers lie. Memory views reach single numbers several times faster than NumPy."""
        batch = self.batch
        match = self.match
        self._actions: Any = batch.actions[0].data
        self._rewards = batch.rewards[0].data
        self._inputs = [
            (seat_input.name, column, isinstance(seat_input, ChoiceInput), seat_input)
            for column, seat_input in enumerate(batch.inputs)
        ]
        self._outputs = [
            (
                name,
                column,
                batch.observations[0, column, :width],
                match.vector("loss", seat),
                match.feedback[seat] == "full",
            )
            for column, (name, seat, width) in enumerate(
                zip(self.possible_agents, batch.external_seats, batch.widths, strict=True)
            )
        ]

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in VIEWS}

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state)
        self._connect()

    @property
    def game(self) -> Game:
        return self.batch.game

    @property
    def match(self) -> Match:
        return self.batch.all_matches[0]

    @property
    def max_cycles(self) -> int:
        return self.batch.last_round

    @max_cycles.setter
    def max_cycles(self, rounds: int) -> None:
        self.batch.last_round = self.game.episode_length(rounds)

    @property
    def np_random(self) -> np.random.Generator:
        """For wrappers, such as SuperSuit's frame skipping. It follows the seed, and the game does not draw from it."""
        if self._np_random is None:
            self._np_random = np.random.default_rng(self.batch.state.seeds[0] if self.batch.has_begun else None)
        return self._np_random

    def observation_space(self, agent: str) -> spaces.Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> ActionSpace:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[dict[str, Singles], dict[str, Info]]:
        if options != CONFORMANCE_OPTIONS:
            refuse_reset_options(options)
        self.batch.begin([seed])
        if seed is not None:
            self._np_random = None
        self.agents = self.possible_agents[:]
        observations = {}
        infos: dict[str, Info] = {}
        for name, _, observation, losses, sees_all in self._outputs:
            observations[name] = observation.copy()
            infos[name] = {"losses": losses.copy()} if sees_all else {"loss": 0.0}
        return observations, infos

    def step(self, actions: Mapping[str, ArrayLike]) -> Step:
        if not self.agents:
            raise not_running()
        for name, column, is_discrete, seat_input in self._inputs:
            try:
                if is_discrete:
                    self._actions[column] = actions[name]
                    continue
                action = actions[name]
            except (LookupError, TypeError, ValueError):  # anything but a plain whole number takes the long way
                action = given_action(actions, name)
            seat_input.write(action)
        all_false = self._all_false
        if self.batch.play_round():
            self.agents = []
            truncations = dict.fromkeys(all_false, True)
        else:
            truncations = all_false.copy()
        if self.render_mode == "human":
            self.render()
        observations = {}
        rewards = {}
        infos: dict[str, Info] = {}
        for name, column, observation, losses, sees_all in self._outputs:
            observations[name] = observation.copy()
            rewards[name] = self._rewards[column]
            infos[name] = {"losses": losses.copy()} if sees_all else {"loss": seen_loss(losses)}
        return observations, rewards, all_false.copy(), truncations, infos

    def state(self) -> Singles:
        """All seats' observations, end to end."""
        return np.concatenate([observation for _, _, observation, _, _ in self._outputs])

    def render(self) -> Picture:
        return render(self.batch, self.render_mode)[0]

    def close(self) -> None:
        pass


def given_action(actions: Mapping[str, ArrayLike], name: str) -> ArrayLike:
    if not isinstance(actions, Mapping):
        raise InputError(f"step takes a dict from each seat's name to its action, not {actions!r:.60}") from None
    if name not in actions:
        raise InputError(f"{name} must give an action, and gave nothing") from None
    return actions[name]


def seen_loss(losses: Floats) -> float:
    """The sum of the losses that are not hidden."""
    return sum([loss for loss in losses.tolist() if loss == loss], 0.0)


def parallel_env(
    game: GameLike = "rps",
    *,
    max_cycles: int | None = None,
    mode: str = "sampled",
    feedback: str | Sequence[str] = "full",
    window: int = 1,
    actions: str = "listed",
    noise: float = 0.0,
    render_mode: str | None = None,
    **game_options: object,
) -> GameEnv:
    """A game with PettingZoo's Parallel API. docs/rl.md describes the arguments, and docs/environments/ each game."""
    game = open_game(game, game_options)
    options = MatchOptions(game.episode_length(max_cycles), mode, feedback, noise)
    batch = MatchBatch(game, [[]], options, 1, range(len(game.seats)), window=window, actions=actions)
    return GameEnv(batch, render_mode)


def env(
    game: GameLike = "rps",
    *,
    max_cycles: int | None = None,
    mode: str = "sampled",
    feedback: str | Sequence[str] = "full",
    window: int = 1,
    actions: str = "listed",
    noise: float = 0.0,
    render_mode: str | None = None,
    **game_options: object,
) -> AECGameEnv:
    """The same with PettingZoo's AEC API. The round is played once every seat has acted."""
    return AECGameEnv(
        parallel_env(
            game,
            max_cycles=max_cycles,
            mode=mode,
            feedback=feedback,
            window=window,
            actions=actions,
            noise=noise,
            render_mode=render_mode,
            **game_options,
        )
    )
