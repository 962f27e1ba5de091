import functools
import pickle
import types

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as conformance
from pettingzoo.test.state_test import state_test
from pettingzoo.utils.wrappers import BaseParallelWrapper

import arena
from arena_agents import make_agent
from tests.envs.kinds import THREE_PLAYERS
from tests.support import NOT_SQUARE, needs

# The tests' advice that seats should be alike does not fit a game that is not square.
pytestmark = pytest.mark.filterwarnings(
    "error",
    "ignore:the best path in hindsight",  # of the case with a short list of routes
    "ignore:Agents have different",
    "ignore:The class of action spaces",
    "ignore:Observations are different shapes",
)

CASES = [
    *[
        (game, {"mode": mode, "feedback": feedback})
        for game in ("rps", "lopsided", THREE_PLAYERS, "braess:drivers=3", "experts", "flow")
        for mode in ("sampled", "mixed")
        for feedback in ("full", "bandit")
    ],
    ("public-goods", {}),
    (arena.MatrixGame(payoff=[[2]]), {"window": 3}),
    (arena.ExpertAdvice(losses=np.random.default_rng(0).random((30, 4))), {}),
    *[
        (game, {"actions": actions, "feedback": feedback})
        for game in ("grid:traffic=rush,two_way=true", "city:size=3,zones=2", "grid:drivers=3")
        for actions in ("listed", "links")
        for feedback in ("full", "links", "bandit")
    ],
]


@pytest.mark.parametrize("game, options", CASES, ids=str)
def test_conformance(game, options):
    env, parallel_env = (functools.partial(make, game, **options) for make in (arena.env, arena.parallel_env))
    conformance.api_test(env(max_cycles=20), num_cycles=30)
    conformance.parallel_api_test(parallel_env(), num_cycles=40)
    conformance.seed_test(env, num_cycles=20)
    conformance.parallel_seed_test(parallel_env, num_cycles=20)
    state_test(env(), parallel_env())
    conformance.max_cycles_test(types.SimpleNamespace(env=env, parallel_env=parallel_env))
    assert env().possible_agents == list(arena.load_game(game).seats)


@pytest.mark.parametrize("game", ["lopsided", "shapley", "braess:drivers=2", "experts", "flow"])
def test_rendering(game):
    conformance.render_test(functools.partial(arena.env, game))
    env = arena.parallel_env(game, render_mode="ansi")
    env.reset(seed=0)
    assert env.render().startswith(f"{game}, round 0")


@pytest.mark.parametrize("api", ["parallel", "aec"])
@pytest.mark.parametrize(
    "name, seat",
    [
        ("matrix_game-v0", "row_0"),
        ("normal_form-v0", "player_0"),
        ("route_choice-v1", "driver_0"),
        ("expert_advice-v0", "learner_0"),
        ("flow_game-v0", "path_0"),
    ],
)
def test_registered(api, name, seat):
    env = pettingzoo.make(api, f"arena/{name}", max_cycles=5)
    assert env.possible_agents[0] == seat and env.metadata["name"] == name.replace("-", "_")


def test_a_crowds_observations_tell_large_losses_apart():
    env = arena.parallel_env(arena.RouteChoice([{"from": "s", "to": "t", "cost": cost} for cost in (4, 5, 13)]))
    env.reset()
    for _ in range(100):
        observations, _, _, _, infos = env.step({"pair_0": 2})
    assert infos["pair_0"]["losses"].tolist() == [0, 1, 9]
    np.testing.assert_allclose(observations["pair_0"][:8], [0, 0.9, 0, 0, 1, 0, 0.5, 0.9])


def test_what_a_round_shows():
    env = pettingzoo.make("parallel", "arena/matrix_game-v0", game="lopsided", window=2)
    observations, infos = env.reset(seed=0)
    assert observations["row_0"].tolist() == [1, 0, 0, 0, 0, 0, 0, 0, 0] * 2
    first, rewards, _, _, infos = env.step({"row_0": np.int32(1), "column_0": np.array(0)})
    assert rewards == {"row_0": -10, "column_0": 10} and infos["row_0"]["losses"].tolist() == [0, 0.8]
    np.testing.assert_allclose(first["row_0"][:9], [0, 0.8, 0, 1, 0, 0.8, 1, 0, 0])
    second = env.step({"row_0": 0, "column_0": 2})[0]
    assert (second["row_0"][9:] == first["row_0"][:9]).all() and first["row_0"][9] == 1


def test_bandit_feedback_shows_nothing_of_the_opponent():
    env, seen = arena.parallel_env(arena.MatrixGame(payoff=[[1, 1], [0, 5]]), feedback="bandit"), []
    for column in 0, 1:
        env.reset(seed=0)
        observations, _, _, _, infos = env.step({"row_0": 0, "column_0": column})
        seen.append((observations["row_0"].tolist(), infos["row_0"]))
    assert seen[0] == seen[1] and seen[0][1] == {"loss": pytest.approx(0.8)}


@pytest.mark.parametrize("game", ["braess:drivers=2", "braess:traffic=noise"])
@pytest.mark.parametrize("feedback, shown", [("full", 4), ("links", 2), ("bandit", 0)])
def test_route_feedback_shows_all_links_those_driven_or_none(game, feedback, shown):
    env = arena.parallel_env(game, feedback=feedback, actions="links")
    env.reset(seed=0)
    upper, lower = [0, 0, 1, 1, 1], [1, 1, 0, 0, 1]
    observation = env.step(dict(zip(env.agents, (upper, lower), strict=False)))[0][env.agents[0]]
    assert observation[2:7].tolist() == [1, 1, 0, 0, 0] and np.count_nonzero(observation[-5:]) == shown


def test_weights_are_normalised_and_zeros_mean_uniform():
    env = arena.parallel_env(arena.MatrixGame(payoff=NOT_SQUARE), mode="mixed")
    env.reset()
    rewards = env.step({"row_0": np.float32([0.5, 0.25]), "column_0": np.zeros(3)})[1]
    assert rewards["row_0"] == pytest.approx(np.array([2, 1]) @ NOT_SQUARE @ np.ones(3) / 9)


@pytest.mark.parametrize(
    "mode, action",
    [
        ("sampled", 3),
        ("sampled", -1),
        ("sampled", 0.5),
        ("sampled", "rock"),
        ("sampled", [0, 1]),
        ("sampled", None),
        ("mixed", [1, -1, 1]),
        ("mixed", [1, np.nan, 0]),
        ("mixed", 1),
    ],
)
def test_a_bad_action_is_refused_and_plays_no_round(mode, action):
    env = arena.parallel_env("rps", mode=mode, max_cycles=1)
    env.reset()
    good = env.action_space("row_0").sample()
    with pytest.raises(arena.InputError, match="column_0 must give"):
        env.step({"row_0": good, "column_0": action})
    assert all(env.step({"row_0": good, "column_0": good})[3].values())
    with pytest.raises(arena.InputError, match="call reset"):
        env.step({"row_0": good, "column_0": good})


@pytest.mark.parametrize("game", ["experts", "grid:traffic=rush", "grid:drivers=3", "lopsided"])
def test_pickling_keeps_a_match_in_progress(game):
    env = arena.parallel_env(game, window=3, noise=0.2)
    env.reset(seed=3)
    actions = dict.fromkeys(env.agents, 1)
    env.step(actions)
    twin = pickle.loads(pickle.dumps(env))
    assert [env.step(actions)[1] for _ in range(9)] == [twin.step(actions)[1] for _ in range(9)]
    assert (env.state() == twin.state()).all()


def test_seeds_fix_the_episodes_and_unseeded_copies_differ():
    def episode(env, seed=None):
        env.reset(seed=seed)
        return tuple(env.step({"traveller_0": 0})[1]["traveller_0"] for _ in range(3))

    env = arena.parallel_env("grid:traffic=noise")
    copies = [pickle.loads(pickle.dumps(env)) for _ in range(3)]
    assert len(set(map(episode, copies))) == 3
    first, second = episode(env, 0), episode(env)
    assert first != second and (episode(env, 0), episode(env)) == (first, second)


@pytest.mark.parametrize(
    "game, agents, options",
    [
        *[
            ("lopsided", agents, {"mode": mode})
            for agents in (["mwu", "best-response"], ["perturbed-leader", "rm+"])
            for mode in ("sampled", "mixed")
        ],
        ("lopsided", ["exp3", "tsallis-inf"], {"feedback": "bandit"}),
        ("lopsided", "exp3", {"feedback": "bandit", "mode": "mixed"}),
        ("rps", ["pattern-hedge", "fixed:sequence=[0,1,1]"], {}),
        (THREE_PLAYERS, ["hedge", "rm+", "exp3"], {}),
        (THREE_PLAYERS, "hedge", {"mode": "mixed"}),
        ("braess:drivers=5", ["hedge", "mwu"], {}),
        ("pigou:power=8,demand=2,drivers=3", ["exp3", "hedge"], {}),
        ("grid:rows=5,drivers=9,routes=fixed", "rm+", {}),
        ("city:size=3,zones=3,routes=3", "hedge", {"mode": "mixed"}),
        ("grid:traffic=adversary,routes=9", "hedge", {}),
        ("experts:adversary=majority", "weighted-majority", {}),
    ],
    ids=str,
)
def test_the_stepped_environment_gives_the_compiled_trajectory(game, agents, options):
    compiled = arena.play(game, agents, 200, seed=7, log="all", **options)
    stepped = arena.play(arena.parallel_env(game, max_cycles=200, **options), agents, seed=7, log="all")
    assert stepped.rounds.equals(compiled.rounds) and stepped.strategies.equals(compiled.strategies)


def test_learners_in_a_users_own_loop_give_it_too():
    env, compiled = (
        arena.parallel_env("lopsided", mode="mixed"),
        arena.play("lopsided", ["hedge", "rm+"], 100, mode="mixed"),
    )
    learners = {"row_0": make_agent("hedge").learner(2, 100), "column_0": make_agent("rm+").learner(3)}
    env.reset()
    for expected in compiled.rounds["reward"][::2]:
        _, rewards, _, _, infos = env.step({seat: learner.strategy for seat, learner in learners.items()})
        assert rewards["row_0"] == pytest.approx(expected, abs=1e-10)
        for seat, learner in learners.items():
            learner.update(infos[seat]["losses"])


def test_a_wrapper_takes_effect_in_play():
    class AlwaysRock(BaseParallelWrapper):
        def step(self, actions):
            return super().step(actions | {"column_0": 0})

    run = arena.play(AlwaysRock(arena.parallel_env("rps")), "hedge", seed=0)
    assert run.summary["seats"]["row_0"]["average"][1] > 0.9 and (run.rounds["action"][1::2] == 0).all()
    with pytest.raises(arena.InputError, match="through an environment"):
        arena.replay(run)


class EndsEarly(BaseParallelWrapper):
    def step(self, actions):
        observations, rewards, terminations, truncations, infos = super().step(actions)
        return observations, rewards, terminations, dict.fromkeys(truncations, True), infos


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "wrap, message",
    [
        (lambda suit, env: suit.reward_lambda_v0(env, lambda reward: -reward), "reward_lambda changes row_0's reward"),
        (lambda suit, env: suit.clip_reward_v0(env), "reward_lambda changes row_0's reward"),
        (lambda suit, env: suit.frame_stack_v1(env, 2), "changes row_0's observation"),
        (
            lambda suit, env: suit.observation_lambda_v0(env, lambda seen, _: 1 - seen, lambda s: s),
            "observation_lambda",
        ),
        (lambda suit, env: suit.frame_skip_v0(env, 2), "frame_skip_par changes the number of rounds"),
        (lambda _, env: EndsEarly(env), "EndsEarly changes when the episode ends"),
    ],
)
def test_play_refuses_by_name_a_wrapper_that_it_would_ignore(wrap, message):
    with pytest.raises(arena.InputError, match=message):
        arena.play(wrap(needs("supersuit"), arena.parallel_env("lopsided")), "hedge", 20, seed=0)


def test_play_follows_a_wrapper_that_changes_the_losses_and_can_be_recorded():
    class Contrary(BaseParallelWrapper):
        def step(self, actions):
            *rest, infos = super().step(actions)
            return *rest, {name: {"losses": 1 - info["losses"]} for name, info in infos.items()}

    env = arena.record(Contrary(arena.parallel_env("rps", max_cycles=500)))
    run = arena.play(env, ["hedge", "fixed:action=rock"], seed=0)
    assert run.summary["seats"]["row_0"]["average"][2] > 0.8
    assert env.run.summary["seats"]["row_0"]["mean_reward"] == run.summary["seats"]["row_0"]["mean_reward"]


@pytest.mark.parametrize("feedback, context", [("full", [0, 1, 0, 0, 1, 0]), ("bandit", [0] * 6)])
def test_a_normal_forms_context_is_the_others_play_in_seat_order(feedback, context):
    env = arena.parallel_env(THREE_PLAYERS, feedback=feedback)
    env.reset()
    observations, rewards, *_ = env.step({"player_0": 1, "player_1": 0, "player_2": 2})
    assert observations["player_1"][8:].tolist() == context
    assert list(rewards.values()) == THREE_PLAYERS.payoffs[:, 1, 0, 2].tolist()


def test_the_aec_environment_refuses_calls_out_of_order():
    env = arena.env("rps", max_cycles=1)
    for call in env.last, env.agent_iter, functools.partial(env.observe, "row_0"):
        with pytest.raises(arena.InputError, match="call reset"):
            call()
    env.reset()
    env.step(0)
    env.step(1)
    with pytest.raises(arena.InputError, match="row_0 must step with None"):
        env.step(0)
    env.step(None)
    env.step(None)
    for call in env.last, functools.partial(env.step, None), functools.partial(env.step, 0):
        with pytest.raises(arena.InputError, match="call reset"):
            call()
