import numpy as np
import pytest

import arena
from arena.engine.batch import MatchBatch
from arena.engine.options import MatchOptions
from arena_agents import Fixed, Hedge
from tests.envs.kinds import THREE_PLAYERS


@pytest.mark.parametrize("mode", ["sampled", "mixed"])
def test_any_seats_are_played_from_outside_in_every_copy(mode):
    chosen = np.array([[3, 0], [1, 1], [2, 0]])
    batch = MatchBatch(THREE_PLAYERS, [[Hedge()]], MatchOptions(30, mode), 3, [2, 0])
    batch.begin([7, 8, 9])
    rewards = []
    for t in range(1, 31):
        assert batch.step(chosen if mode == "sampled" else np.eye(4)[chosen]) == (t == 30)
        rewards.append(batch.rewards.copy())
    for copy, (third, first) in enumerate(chosen.tolist()):
        run = arena.play(THREE_PLAYERS, [Fixed(first), Hedge(), Fixed(third)], 30, seed=7 + copy, mode=mode)
        expected = run.rounds["reward"].to_numpy().reshape(30, 3)[:, [2, 0]]
        np.testing.assert_array_equal(np.array(rewards)[:, copy], expected)
        assert batch.observations[copy, 0, 2:6].tolist() == np.eye(4)[third].tolist()
        assert batch.observations[copy, 1, 2:4].tolist() == np.eye(2)[first].tolist()
    assert batch.widths == [15, 13] and not batch.observations[:, 1, 13:].any()


def test_with_no_external_seat_it_plays_the_match():
    game = arena.load_game("grid:rows=6,drivers=5")
    batch = MatchBatch(game, [[Hedge()]], MatchOptions(50), 1, [])
    batch.begin([4])
    while not batch.play_round():
        pass
    run = arena.play(game, Hedge(), 50, seed=4, by_seat=True)
    assert (-batch.matches[0].seats.every("paid")).tolist() == run.rounds["reward"][-5:].tolist()


@pytest.mark.parametrize("agents, seats, message", [([[]], [0], "give an agent"), ([[Hedge()]], [1, 1], "twice")])
def test_every_seat_has_one_occupant(agents, seats, message):
    with pytest.raises(arena.InputError, match=message):
        MatchBatch(THREE_PLAYERS, agents, MatchOptions(5), 1, seats)
