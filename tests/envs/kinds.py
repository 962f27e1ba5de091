"""The four kinds of environment behind one face."""

import io

import gymnasium
import numpy as np

import arena
from tests.support import needs

KINDS = ["parallel", "aec", "single", "vector"]
THREE_PLAYERS = arena.NormalForm(np.random.default_rng(0).normal(size=(3, 2, 3, 4)), name="three")


def through_joblib(env):
    joblib = needs("joblib")
    file = io.BytesIO()
    joblib.dump(env, file)
    file.seek(0)
    return joblib.load(file)


def make(kind, game="rps", opponent="hedge", **options):
    if kind == "single":
        return gymnasium.make("arena/MatrixGame-v0", game=game, opponent=opponent, **options)
    if kind == "vector":
        return gymnasium.make_vec("arena/MatrixGame-v0", 2, game=game, opponent=opponent, **options)
    return (arena.env if kind == "aec" else arena.parallel_env)(game, **options)


def play_round(kind, env, action):
    """Every seat and copy takes the action. Returns the first seat's observations and rewards, as lists."""
    if kind == "single":
        observation, reward, *_ = env.step(action)
    elif kind == "vector":
        observation, reward, *_ = env.step([action, action])
    elif kind == "parallel":
        observations, rewards, *_ = env.step(dict.fromkeys(env.possible_agents, action))
        observation, reward = observations[env.possible_agents[0]], rewards[env.possible_agents[0]]
    else:
        for _ in env.possible_agents:
            env.step(action)
        observation, reward, *_ = env.last()
    return observation.tolist(), np.asarray(reward).tolist()
