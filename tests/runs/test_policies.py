import copy

import gymnasium
import numpy as np
import pytest

import arena
from arena_agents import Fixed, Policy


def beat_the_last(observation):
    return (int(observation[8:11].argmax()) + 1) % 3


def test_a_policy_sees_in_play_what_it_sees_in_the_environment():
    seen = []

    def policy(observation):
        seen.append(observation)
        return np.int64(len(seen) % 2)

    arena.play("lopsided", [Policy(policy, window=3), "hedge"], 20, seed=4)
    env = gymnasium.make("arena/MatrixGame-v0", game="lopsided", opponent="hedge", window=3, max_cycles=20)
    stepped = [env.reset(seed=4)[0], *(env.step(t % 2)[0] for t in range(1, 20))]
    np.testing.assert_array_equal(seen, stepped)


def test_a_policy_may_give_weights_or_link_weights_and_enter_tournaments():
    run = arena.play("lopsided", [lambda _: np.float32([0.4, 0.3]), "best-response"], 10, mode="mixed")
    assert run.summary["seats"]["row_0"]["mean_reward"] == pytest.approx(20 / 7)
    lower = arena.play("braess:traffic=noise", Policy(lambda _: [1.0, 1, 0, 0, 1], links=True), 5)
    assert lower.links["average_flow"].tolist() == [0, 0, 1, 1, 0]
    table = arena.tournament("rps", [beat_the_last, Fixed("scissors")], 100, repeats=1)
    assert table.standings[["entrant", "mean_reward"]].iloc[0].tolist() == [
        "policy:function=beat_the_last",
        pytest.approx(0.98),
    ]


def test_evaluate_finds_what_is_exploitable():
    naive, safe = (
        arena.evaluate(beat_the_last, "rps"),
        arena.evaluate(lambda _: np.array([0, 4, 3.0]), "lopsided", seat="column", mode="mixed"),
    )
    assert naive.summary["worst_opponent"] == "pattern-hedge" and naive.summary["exploitability"] > 0.9
    assert naive.field.set_index(["player", "opponent"])["mean_reward"]["policy", "fixed:action=rock"] == 1
    assert naive.summary["players"]["hedge"]["exploitability"] < 0.3 and len(naive.plot().axes) == 2
    assert safe.summary["value"] == pytest.approx(-20 / 7) and safe.summary["exploitability"] < 1e-9


@pytest.mark.parametrize("game", ["experts", "braess", "grid:rows=2,traffic=noise"])
def test_evaluate_on_other_games(game):
    summary = arena.evaluate(lambda _: 1, game, rounds=500).summary
    assert summary["value"] is None and summary["regret"] > summary["players"]["hedge"]["regret"]


def rock_against_paper(api):
    """Yields after each of 25 rounds, in episodes of 10."""
    if api in ("single", "vector"):
        options = {"opponent": Fixed("paper"), "max_cycles": 10}
        env = arena.record(
            gymnasium.make("arena/MatrixGame-v0", **options)
            if api == "single"
            else gymnasium.make_vec("arena/MatrixGame-v0", 2, **options),
            log=4,
        )
    else:
        env = arena.record((arena.env if api == "aec" else arena.parallel_env)("rps", max_cycles=10), log=4)
    for t in range(25):
        if t % 10 == 0:
            env.step(np.ones(2, int)) if t and api == "vector" else env.reset()
        for action in {
            "single": [0],
            "vector": [np.zeros(2, int)],
            "aec": [0, 1],
            "parallel": [{"row_0": 0, "column_0": 1}],
        }[api]:
            env.step(action)
        yield env


@pytest.mark.parametrize("api", ["single", "vector", "aec", "parallel"])
def test_the_recorder_follows_episodes_and_autoresets(api, tmp_path):
    for t, env in enumerate(rock_against_paper(api), 1):
        if t in (6, 10):
            assert env.run.summary["rounds"] == t
    run = arena.load_run(env.run.save(tmp_path / "run"))
    row = run.rounds.query("seat == 'row_0' and env == 0")
    assert (
        row["round"].tolist() == [1, 4, 6, 8, 10, 11, 14, 18, 20, 21, 24, 25]
        and (row["regret"] == 2 * row["round"]).all()
    )
    assert run.episodes.query("seat == 'row_0'")["regret"].tolist() == [20, 20, 10] * (2 if api == "vector" else 1)
    assert (run.summary["seats"]["row_0"]["regret"], run.summary["seats"]["row_0"]["mean_reward"]) == (50, -1)


def test_clones_of_a_recorder_write_to_one_log():
    env = arena.record(arena.parallel_env("braess:drivers=2", max_cycles=3))
    for clone in copy.deepcopy(env), copy.deepcopy(env):
        clone.reset()
        clone.step(dict.fromkeys(clone.agents, 0))
    assert env.run.episodes["env"].tolist() == [0, 1]
