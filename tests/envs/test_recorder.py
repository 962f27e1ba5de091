import copy
import pickle

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import arena
from tests.envs.kinds import KINDS, make, play_round, through_joblib


def lengths(env):
    """Of each copy's episodes."""
    return env.run.episodes.query("seat == 'row_0'").groupby("env")["step"].agg(list).tolist()


def play_rounds(kind, env, rounds):
    for _ in range(rounds):
        play_round(kind, env, 0)


def test_episodes_that_an_inner_wrapper_begins_are_recorded():
    env = arena.record(gymnasium.wrappers.Autoreset(make("single", max_cycles=5)))
    env.reset(seed=0)
    play_rounds("single", env, 6 + 6 + 2)
    assert lengths(env) == [[5, 5, 2]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_pickled_recorder_outlives_its_original(kind):
    env = arena.record(make(kind, max_cycles=5))
    for rounds in 5, 2:
        env.reset(seed=rounds)
        play_rounds(kind, env, rounds)
    pickled = pickle.dumps(env)
    del env
    env = pickle.loads(pickled)
    play_rounds(kind, env, 2)
    env.reset()
    play_rounds(kind, env, 1)
    assert lengths(env) == [[5, 4, 1]] * (2 if kind == "vector" else 1)


@pytest.mark.parametrize("clone", [copy.deepcopy, through_joblib])
def test_a_clone_beside_its_original_logs_only_what_it_plays_on(clone):
    env = arena.record(make("single", max_cycles=5))
    env.reset(seed=0)
    play_rounds("single", env, 5)
    after_the_end = clone(env)
    env.reset()
    play_rounds("single", env, 2)
    midway = clone(env)
    assert lengths(env) == [[5, 2]]
    after_the_end.reset()
    play_rounds("single", after_the_end, 1)
    play_rounds("single", midway, 1)
    del env
    assert lengths(midway) == [[5, 2], [1], [3]]
    assert midway.run.episodes.query("seat == 'row_0'")["episode"].tolist() == [0, 1, 0, 0]


def test_two_recorders_take_turns_and_do_not_nest():
    inner = make("single", max_cycles=5)
    first, second = arena.record(inner), arena.record(inner)
    for env, rounds in (first, 2), (second, 3), (first, 4):
        env.reset()
        play_rounds("single", env, rounds)
    assert (lengths(first), lengths(second)) == ([[2, 4]], [[3]])
    with pytest.raises(arena.InputError, match="in a recorder already"):
        arena.record(gymnasium.wrappers.Autoreset(first))


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_a_recorder_passes_gymnasiums_checks():
    env = arena.record(make("single", max_cycles=5), log=2)
    check_env(env)
    remade = env.spec.make()
    remade.reset()
    play_rounds("single", remade, 5)
    assert remade.run.rounds["round"].unique().tolist() == [1, 2, 4, 5]
