"""From the arguments that all environments take to a batch of matches, and from that to their spaces."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from arena.agent.registry import AgentLike, make_agents
from arena.core.errors import ArgumentError, InputError
from arena.engine.batch import SEED_RANGE, MatchBatch, checked_seed
from arena.engine.game import Game
from arena.engine.options import MatchOptions
from arena.formats.load import GameLike, load_game

ActionSpace = spaces.Discrete[np.int64] | spaces.Box
Info = dict[str, Any]


def open_game(game: GameLike, game_options: Mapping[str, object]) -> Game:
    """A keyword that is not taken is refused in Python's own words, which TorchRL looks for to try again without it."""
    try:
        return load_game(game, **game_options)
    except InputError as error:
        unknown = re.search(r"unknown .*?(?:option|parameter) '(\w+)'", str(error))
        if unknown and unknown[1] in game_options:
            raise ArgumentError(f"unexpected keyword argument {unknown[1]!r}: {error}") from None
        raise


def one_seat_batch(
    game: Game,
    opponent: AgentLike | Sequence[AgentLike],
    copies: int,
    *,
    seat: int | str,
    max_cycles: int | None,
    mode: str,
    feedback: str,
    window: int,
    actions: str,
    noise: float,
) -> MatchBatch:
    """In each episode, one agent of the pool takes all the other seats, with full feedback."""
    seat = game.seat_number(seat)
    feedbacks = [feedback if at == seat else "full" for at in range(len(game.seats))]
    options = MatchOptions(game.episode_length(max_cycles), mode, feedbacks, noise)
    lineups = [[agent] for agent in make_agents(opponent)]
    return MatchBatch(game, lineups, options, copies, [seat], window=window, actions=actions)


def action_space(batch: MatchBatch, column: int) -> ActionSpace:
    size = batch.sizes[column]
    return spaces.Discrete(size) if batch.state.choices[column] else spaces.Box(0, 1, (size,), np.float32)


def observation_space(width: int) -> spaces.Box:
    return spaces.Box(0, 1, (width,), np.float32)


def refuse_reset_options(options: Mapping[str, object] | None) -> None:
    if options:
        raise InputError(
            f"reset takes no options, and was given {options!r:.80}; set them when the environment is made"
        )


def whole_seed(seed: int | None) -> int | None:
    """Checked, and as Python's own type, which Gymnasium insists on."""
    if seed is None:
        return None
    checked_seed(seed)
    return int(seed)


def first_seed(env: gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]) -> int:
    """For a first reset without a seed, so that `np_random_seed` gives the same episodes again."""
    seed = env.np_random_seed
    if seed is None or seed < 0:  # `np_random` was assigned
        return int(env.np_random.integers(SEED_RANGE))
    return seed
