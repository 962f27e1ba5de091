import numpy as np
import pytest

import arena
from arena_agents import RoShamBo
from tests.support import needs


@pytest.mark.parametrize(
    "game, sequence",
    [("rps", [0, 0, 1, 2, 2, 1, 0]), ("lopsided", [2, 0, 1, 1, 2]), ("random:rows=6,columns=9", [8, 3, 3, 5])],
)
def test_learns_a_cycle_in_any_matrix_game(game, sequence):
    payoff = arena.load_game(game).payoff
    run = arena.play(game, ["pattern-hedge", f"fixed:sequence={sequence}"], 2000, seed=0, log="all")
    assert run.rounds["reward"][2000::2].mean() == pytest.approx(payoff[:, sequence].max(axis=0).mean(), rel=0.01)


def test_outguesses_an_opponent_that_answers_its_last_action():
    run = arena.play("rps", ["pattern-hedge", "best-response:to=last"], 1000, seed=0)
    assert run.summary["seats"]["row_0"]["mean_reward"] > 0.95


def test_needs_drawn_actions():
    with pytest.raises(arena.InputError, match="sampled mode"):
        arena.play("rps", "pattern-hedge", mode="mixed")


def test_wins_the_roshambo_competition():
    needs("pyspiel")
    table = arena.tournament(
        "rps", "pattern-hedge", field=list(map(RoShamBo, RoShamBo.bots())), repeats=5, seed=0, jobs=2
    )
    returns = 2000 * table.cross_table.iloc[0, 1:]
    assert len(returns) == 43 and returns.mean() > 285 and returns.min() > -25
    assert returns["roshambo:bot=rockbot"] > 990 and np.isfinite(returns).all()


def test_bots_repeat_from_a_seed_and_refuse_other_games():
    needs("pyspiel")
    first, second = (
        arena.play("rps", ["roshambo:bot=randbot", "roshambo:bot=greenberg"], 200, seed=4).rounds for _ in range(2)
    )
    assert first.equals(second) and first["action"][::2].nunique() == 3
    with pytest.raises(arena.InputError, match="plays only rps"):
        arena.play("lopsided", ["roshambo", "hedge"], 100)
