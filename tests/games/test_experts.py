import numpy as np
import pytest

import arena


def test_weighted_majority_is_forced_to_twice_the_best_and_the_randomised_one_is_not():
    voted, drawn = (
        arena.play("experts:adversary=majority", agent, 2000, seed=0).summary
        for agent in ("weighted-majority", "randomized-weighted-majority")
    )
    assert (voted["loss"], voted["best_loss"]) == (pytest.approx(2000), pytest.approx(1000)) and voted[
        "regret"
    ] <= voted["bound"]
    assert drawn["loss"] < 1.02 * drawn["best_loss"] and drawn["regret"] <= drawn["bound"]


def test_following_the_leader_has_linear_regret():
    summary = arena.play("experts:adversary=leader", "follow-the-leader", 1000).summary
    assert (summary["loss"], summary["best_loss"]) == pytest.approx((999.5, 499.5))


def test_the_good_expert_has_its_edge_and_switches_on_time():
    steady = arena.play("experts:edge=0.2", "hedge", 50_000, seed=0).summary
    assert steady["best_loss"] == pytest.approx(15_000, rel=0.02)
    moving = arena.play("experts:adversary=switching,edge=0.5,period=100", "fixed", 400, seed=0, switches=3).summary
    assert moving["seats"]["learner_0"]["tracking_regret"] == pytest.approx(moving["loss"])


@pytest.mark.parametrize(
    "opinions, outcomes, losses, votes",
    [
        ([[1, -1], [1, 1]], [-1, 1], [[1, 0], [0, 0]], True),
        ([["sun", "rain"], ["fog", "sun"]], ["sun", "rain"], [[0, 1], [1, 1]], True),
        ([[20.5, 18], [3, 9]], [20, 4], [[0.5, 2], [1, 5]], False),
    ],
)
def test_opinions_are_scored_by_their_kind(opinions, outcomes, losses, votes):
    game = arena.ExpertAdvice(opinions=opinions, outcomes=outcomes)
    assert game.losses.tolist() == losses and (game.preview == "opinions") == votes


def test_the_vote_among_many_classes_goes_to_the_plurality():
    game = arena.ExpertAdvice(opinions=[["e", "a", "e"], ["d", "c", "c"]], outcomes=["e", "b"])
    assert arena.play(game, "weighted-majority").rounds["reward"].tolist() == [0, -1]


def test_losses_are_reported_in_their_own_units():
    losses = np.random.default_rng(0).normal(50, 20, (300, 4))
    summary = arena.play(arena.ExpertAdvice(losses=losses), "hedge").summary
    assert summary["rounds"] == 300 and summary["best_loss"] == pytest.approx(losses.sum(axis=0).min())
    assert summary["bound"] == pytest.approx(np.ptp(losses) * np.sqrt(300 * np.log(4) / 2))
    with pytest.raises(arena.InputError, match="only 300 rounds"):
        arena.play(arena.ExpertAdvice(losses=losses), "hedge", 301)
