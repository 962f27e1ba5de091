import copy
import inspect
import pickle

import cloudpickle
import numpy as np
import pytest

import arena
from arena.envs.single import SingleEnv
from arena.envs.vector import VectorEnv
from tests.envs.kinds import KINDS, make, play_round, through_joblib
from tests.support import needs


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("game", ["lopsided", "grid:drivers=3"])
@pytest.mark.parametrize("clone", [through_joblib, copy.deepcopy, lambda env: pickle.loads(cloudpickle.dumps(env))])
def test_a_clone_plays_on_as_the_original_does(kind, game, clone):
    env = make(kind, game, ["hedge", "rm+"], window=2)
    env.reset(seed=3)
    play_round(kind, env, 1)
    twin = clone(env)
    played = []
    for each in env, twin:
        rounds = [play_round(kind, each, t % 2) for t in range(8)]
        each.reset()
        played.append([*rounds, play_round(kind, each, 0)])
    assert played[0] == played[1] and played[0][0] != played[0][1]


@pytest.mark.parametrize("kind", KINDS)
def test_reset_refuses_options(kind):
    env = make(kind)
    with pytest.raises(arena.InputError, match=r"no options.*nonsense"):
        env.reset(options={"nonsense": 1})
    env.reset(options={})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("game", ["rps", arena.load_game("rps")], ids=["name", "object"])
def test_an_unknown_keyword_is_refused_in_pythons_words(kind, game):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        make(kind, game, frameskip=1)
    assert isinstance(caught.value, arena.InputError)


@pytest.mark.parametrize("kind", KINDS)
def test_an_action_may_come_in_an_array_of_its_own(kind):
    env = make(kind, "lopsided")
    played = []
    for action in 1, np.array([1]):
        env.reset(seed=0)
        played.append(play_round(kind, env, action))
    assert played[0] == played[1]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("action", [None, 3, 2**70, np.array([3]), np.array([1.0]), np.array([0, 1]), [[0], [0, 1]]])
def test_a_bad_action_plays_no_round(kind, action):
    env = make(kind)
    env.reset(seed=0)
    with pytest.raises(arena.InputError, match="row_0 must give an action"):
        play_round(kind, env, action)
    after_refusal = play_round(kind, env, 1)
    env.reset(seed=0)
    assert after_refusal == play_round(kind, env, 1)


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_stepped_or_rendered_before_reset(kind):
    env = make(kind, render_mode="ansi")
    env = env.unwrapped if kind == "single" else env  # Gymnasium's own wrapper would refuse first
    with pytest.raises(arena.InputError, match="call reset"):
        play_round(kind, env, 0)
    with pytest.raises(arena.InputError, match="call reset"):
        env.render()


@pytest.mark.parametrize("kind", KINDS)
def test_human_rendering_prints_every_round(kind, capsys):
    env = make(kind, render_mode="human")
    env.reset()
    play_round(kind, env, 0)
    assert "rps, round 1" in capsys.readouterr().out


@pytest.mark.parametrize("kind", ["parallel", "aec", "single"])
def test_supersuit_skips_frames(kind):
    env = needs("supersuit").frame_skip_v0(make(kind, "lopsided", "fixed:action=1"), 3)
    env.reset(seed=0)
    plain = make(kind, "lopsided", "fixed:action=1")
    plain.reset(seed=0)
    assert play_round(kind, env, 1)[1] == 3 * play_round(kind, plain, 1)[1] != 0


def test_a_random_frame_skip_follows_the_seed():
    env = needs("supersuit").frame_skip_v0(make("parallel", "lopsided"), (1, 9))
    played = []
    for seed in 0, 0, 1:
        env.reset(seed=seed)
        played.append([play_round("parallel", env, 1)[1] for _ in range(9)])
    assert played[0] == played[1] != played[2]


@pytest.mark.parametrize("maker", [arena.env, arena.parallel_env, SingleEnv, VectorEnv])
def test_the_signatures_name_the_arguments(maker):
    names = {"game", "max_cycles", "mode", "feedback", "window", "actions", "noise", "render_mode"}
    assert names <= inspect.signature(maker).parameters.keys()
