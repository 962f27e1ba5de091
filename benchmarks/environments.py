"""Stepping rock-paper-scissors, resets included."""

import gymnasium
import numpy as np
import pettingzoo
from open_spiel.python import rl_environment
from open_spiel.python.environments.iterated_matrix_game import IteratedMatrixGame

import arena
from benchmarks.timing import Row, per_unit

RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
COPIES, LENGTH = 1024, 1000


def parallel(env):
    def work(rounds):
        env.reset(seed=0)
        first, second = env.agents
        for step in range(rounds):
            if not env.agents:
                env.reset()
            rewards = env.step({first: step % 3, second: (step + 1) % 3})[1]
        assert rewards[second] == 1

    return per_unit(work)[0]


def aec(env):
    def work(rounds):
        env.reset(seed=0)
        for step in range(2 * rounds):
            if env.last()[3]:
                env.reset()
            env.step(step % 2)

    return per_unit(work)[0]


def single(opponent):
    env = gymnasium.make("arena/MatrixGame-v0", game="rps", opponent=opponent, max_cycles=LENGTH)

    def work(rounds):
        env.reset(seed=0)
        for step in range(rounds):
            if env.step(step % 3)[3]:
                env.reset()

    return per_unit(work)[0]


def open_spiel_single():
    env = rl_environment.Environment(f"repeated_game(stage_game=matrix_rps(),num_repetitions={LENGTH})")

    def work(rounds):
        env.reset()
        for step in range(rounds):
            if env.step([step % 3, 0]).last():
                env.reset()

    return per_unit(work)[0]


def vector(opponent, actions):
    env = gymnasium.make_vec("arena/MatrixGame-v0", COPIES, game="rps", opponent=opponent, max_cycles=LENGTH)

    def work(steps):
        env.reset(seed=0)
        for step in range(steps):
            env.step(actions[step % len(actions)])

    return per_unit(work)[0] / COPIES


def open_spiel_vector(actions):
    env = IteratedMatrixGame(np.stack([RPS, -RPS], axis=-1), LENGTH, COPIES, include_remaining_iterations=False)
    pairs = np.stack([actions, np.zeros_like(actions)], axis=-1)

    def work(steps):
        env.reset()
        for step in range(steps):
            if env.step(pairs[step % len(pairs)]).last():
                env.reset()

    return per_unit(work)[0] / COPIES


def rows():
    for api, step, make, target in ("parallel", parallel, arena.parallel_env, 25), ("aec", aec, arena.env, 4):
        theirs = step(pettingzoo.make(api, "classic/rps-v2", max_cycles=LENGTH))
        yield Row(
            f"A round of the {api.title().replace('Aec', 'AEC')} environment",
            step(make("rps", max_cycles=LENGTH)),
            "PettingZoo `rps`",
            theirs,
            target,
        )
    yield Row(
        "A step of the one-seat environment, against Hedge",
        single("hedge"),
        "OpenSpiel `rl_environment`",
        open_spiel_single(),
        2,
    )
    actions = np.random.default_rng(0).integers(3, size=(64, COPIES))
    for opponent, target in ("fixed", 7), ("hedge", 3.5):
        name = f"A round in one of 1,024 vector copies, against `{opponent}`"
        yield Row(name, vector(opponent, actions), "OpenSpiel `IteratedMatrixGame`", open_spiel_vector(actions), target)
