import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import arena
from arena_agents import Agent, Fixed
from tests.envs.kinds import THREE_PLAYERS, make, play_round
from tests.support import needs

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized")


class Mirror(Agent):
    last = 0

    def act(self):
        return self.last

    def learn(self, feedback):
        self.last = feedback.opponent_action


CASES = [
    ("MatrixGame-v0", {"game": "rps", "opponent": "hedge"}),
    (
        "MatrixGame-v0",
        {"game": "lopsided", "opponent": ["fixed", "rm+", "exp3", "pattern-hedge"], "seat": "column", "window": 4},
    ),
    ("MatrixGame-v0", {"game": "lopsided", "opponent": "best-response", "mode": "mixed"}),
    ("MatrixGame-v0", {"game": "lopsided", "opponent": "best-response"}),
    ("MatrixGame-v0", {"game": "blotto", "opponent": "minmax", "feedback": "bandit"}),
    ("MatrixGame-v0", {"opponent": Mirror(), "noise": 0.1}),
    ("NormalForm-v0", {}),
    ("NormalForm-v0", {"game": "shapley", "opponent": ["rm+", "follow-the-leader"], "seat": 1, "feedback": "bandit"}),
    *[
        ("NormalForm-v0", {"game": THREE_PLAYERS, "seat": 1, "mode": mode, "feedback": feedback})
        for mode in ("sampled", "mixed")
        for feedback in ("full", "bandit")
    ],
    ("ExpertAdvice-v0", {}),
    ("RouteChoice-v1", {"game": "braess:drivers=5"}),
    ("RouteChoice-v1", {"game": "city:size=4,zones=3,drivers=20", "opponent": ["rm+", "mwu"], "feedback": "links"}),
    ("RouteChoice-v1", {"game": "grid:traffic=incidents", "actions": "links"}),
    ("FlowGame-v0", {}),
]


@pytest.mark.parametrize("name, options", CASES, ids=str)
def test_check_env(name, options):
    env = gymnasium.make(f"arena/{name}", max_cycles=20, **options).unwrapped
    check_env(env, skip_render_check=bool(options))
    assert env.observation_space.dtype == np.float32 and len(env.observation_space.shape) == 1


@pytest.mark.parametrize("name, options", CASES, ids=str)
def test_each_vector_copy_matches_a_single_environment(name, options):
    native, singles = (
        gymnasium.make_vec(f"arena/{name}", 4, mode, max_cycles=7, **options) for mode in ("vector_entry_point", "sync")
    )
    assert native.metadata["autoreset_mode"] == singles.metadata["autoreset_mode"]
    np.testing.assert_array_equal(native.reset(seed=11)[0], singles.reset(seed=11)[0])
    native.action_space.seed(0)
    for step in range(40):
        native = pickle.loads(pickle.dumps(native)) if step == 10 else native
        actions = native.action_space.sample()
        for ours, theirs in zip(native.step(actions)[:4], singles.step(actions)[:4], strict=True):
            np.testing.assert_array_equal(ours, theirs)


def test_the_opponent_plays_as_it_does_in_play():
    env, sequence = gymnasium.make("arena/MatrixGame-v0", game="lopsided", opponent="mwu", max_cycles=90), [0, 1, 1]
    env.reset(seed=5)
    rewards = [env.step(sequence[t % 3])[1] for t in range(90)]
    assert (
        rewards == arena.play("lopsided", [Fixed(sequence=sequence), "mwu"], 90, seed=5).rounds["reward"][::2].tolist()
    )


def test_each_episode_draws_an_opponent_from_the_pool():
    env = gymnasium.make_vec("arena/MatrixGame-v0", 300, opponent=[Fixed(0), Fixed(1), Fixed(2)], max_cycles=2)
    env.reset(seed=0)
    first, second, _, third = (env.step(np.zeros(300, int))[1] for _ in range(4))
    assert (
        (first == second).all()
        and 0.2 < (first == third).mean() < 0.5
        and np.bincount(first.astype(int) + 1).min() > 70
    )


def test_unseeded_copies_have_their_own_streams():
    env = gymnasium.make_vec("arena/RouteChoice-v1", 3, game="grid:traffic=noise")
    env.reset()
    assert len(set(env.step(np.zeros(3, int))[1])) == 3


@pytest.mark.parametrize("actions", [[0, 3], [0, -1], [0], [0.0, 1.0]])
def test_bad_actions_are_refused(actions):
    env = gymnasium.make_vec("arena/MatrixGame-v0", 2)
    env.reset()
    with pytest.raises(arena.InputError, match=r"must be in Discrete\(3\)"):
        env.step(np.array(actions))


@pytest.mark.parametrize("limit, length", [(50, 50), (5000, 1000), (-1, 1000)])
def test_max_episode_steps_gives_the_same_episodes_by_make_and_make_vec(limit, length):
    single = gymnasium.make("arena/MatrixGame-v0", max_episode_steps=limit)
    vector = gymnasium.make_vec("arena/MatrixGame-v0", 2, max_episode_steps=limit)
    single.reset(seed=0)
    vector.reset(seed=0)
    for t in range(1, length + 1):
        _, reward, _, truncated, _ = single.step(0)
        _, rewards, _, truncations, _ = vector.step([0, 0])
        assert rewards[0] == reward and truncations[0] == truncated == (t == length)
    np.testing.assert_array_equal(vector.step([0, 0])[0][0], single.reset()[0])


@pytest.mark.parametrize("kind", ["single", "vector"])
@pytest.mark.parametrize("seed", [None, np.int64(3)])
def test_np_random_seed_gives_the_episode_again(kind, seed):
    env = make(kind, opponent="fixed")
    env.reset(seed=seed)
    first = [play_round(kind, env, 0) for _ in range(30)]
    env.reset(seed=env.np_random_seed)
    assert [play_round(kind, env, 0) for _ in range(30)] == first


@pytest.mark.filterwarnings("ignore")
def test_torchrl_makes_it_by_name():
    env = needs("torchrl.envs").GymEnv("arena/MatrixGame-v0", opponent="fixed:action=paper", max_cycles=4)
    rollout = env.rollout(9)
    rewards = [[-1, 0, 1][action] for action in rollout["action"].argmax(-1).tolist()]
    assert rollout["next", "reward"].ravel().tolist() == rewards and len(rewards) == 4
