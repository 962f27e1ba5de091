import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import arena
from arena_agents import PathHedge
from tests.support import distance, strategies


def days_on(network, rounds=200, seed=0):
    return np.random.default_rng(seed).random((rounds, len(network.tail))) * np.linspace(0.5, 2, len(network.tail))


@pytest.mark.parametrize("network", ["braess", "pigou", "grid:rows=3,columns=5"])
@pytest.mark.parametrize("traffic", ["table", "rush", "adversary"])
@pytest.mark.parametrize(
    "unlisted, listed",
    [("path-hedge", "hedge"), ("path-hedge:eta=2", "hedge:eta=2"), ("path-hedge:eta=adaptive", "ada-hedge")],
)
def test_path_hedge_equals_hedge_over_the_listed_paths(network, traffic, unlisted, listed):
    network = arena.load_network(network)
    game = arena.RouteChoice(network, traffic=days_on(network) if traffic == "table" else traffic)
    # At AdaHedge's first, infinite rate the two break ties differently, which only an adversary would answer.
    if listed == "ada-hedge" and traffic == "adversary":
        game = arena.RouteChoice(network, traffic="noise")
    pushed, plain = (arena.play(game, agent, 200, seed=0, log="all") for agent in (unlisted, listed))
    incidence = np.array([np.bincount(links, minlength=len(network.tail)) for links in plain.routes["links"]])
    np.testing.assert_allclose(
        strategies(pushed, "traveller_0"), strategies(plain, "traveller_0") @ incidence, atol=1e-8
    )
    np.testing.assert_allclose(pushed.rounds[["regret", "bound"]], plain.rounds[["regret", "bound"]], atol=1e-7)


@pytest.mark.parametrize("traffic", ["noise", "adversary"])
def test_path_hedge_keeps_its_bound_among_3e16_paths(traffic):
    log = arena.play(f"grid:rows=30,traffic={traffic}", "path-hedge", 5000, seed=0).rounds
    assert (log["regret"] <= log["bound"]).all()
    steep = arena.play(f"grid:rows=30,traffic={traffic}", "path-hedge:eta=1", 8, seed=0).rounds["bound"]
    assert steep.iloc[0] / (steep.iloc[1] - steep.iloc[0]) == pytest.approx(8 * math.log(math.comb(58, 29)) + 1)
    average = log["regret"] / log["round"]
    assert average.iloc[-1] < 0.6 * average.iloc[100:200].mean()


@pytest.mark.parametrize("agent", ["path-hedge", "perturbed-leader", "follow-the-leader", "ada-hedge"])
def test_regret_is_against_the_whole_network_with_cycles(agent):
    network = arena.load_network("grid:rows=4,two_way=true")
    days = days_on(network, 3000)
    days[:, np.random.default_rng(1).integers(days.shape[1], size=12)] *= 3
    run = arena.play(arena.RouteChoice(network, traffic=days), agent, seed=0, log="all")
    seat, best = run.summary["seats"]["traveller_0"], distance(network, days.sum(axis=0), 0, 15)
    assert seat["best_mean_reward"] == pytest.approx(-best / 3000)
    assert seat["realised_regret"] == pytest.approx(-run.rounds["reward"].sum() - best)
    assert seat["regret"] < 0.05 * best and not (run.rounds["regret"] > run.rounds["bound"]).any()
    assert (seat["bound"] is not None) == (agent in ("path-hedge", "ada-hedge"))


def test_no_bound_is_claimed_for_a_short_list_or_too_few_hops():
    short = arena.play("grid:traffic=noise,routes=2", "hedge", 50)
    assert short.rounds["bound"].isna().all() and len(short.routes) == 2
    assert arena.play("grid:traffic=noise,two_way=true", PathHedge(hops=8), 50).rounds["bound"].isna().all()
    with pytest.raises(arena.InputError, match="6 links away"):
        arena.play("grid:traffic=noise,two_way=true", PathHedge(hops=5), 50)


def test_drawn_paths_follow_the_link_probabilities():
    network = arena.load_network("braess")
    days = np.tile([1.0, 2, 4, 8, 16], (30_000, 1))
    rewards = arena.play(arena.RouteChoice(network, traffic=days), "path-hedge:eta=1e-12", seed=0, log="all").rounds[
        "reward"
    ]
    assert rewards.value_counts(normalize=True).to_dict() == pytest.approx(
        {-3: 1 / 3, -12: 1 / 3, -25: 1 / 3}, abs=0.01
    )


@pytest.mark.parametrize("agent, feedback", [("path-hedge", "links"), ("tsallis-inf", "bandit")])
def test_learning_from_the_links_driven_or_the_trip_alone(agent, feedback):
    learnt, blind = (
        arena.play("grid:rows=3,traffic=noise", a, 20_000, seed=0, feedback=feedback).rounds for a in (agent, "fixed")
    )
    assert learnt["regret"].iloc[-1] < 0.3 * blind["regret"].iloc[-1] and learnt["bound"].isna().all()


def test_an_adversary_never_sees_the_draw():
    followed, perturbed = (
        arena.play("grid:traffic=adversary", a, 4000, seed=0).rounds["regret"].iloc[-1]
        for a in ("follow-the-leader", "perturbed-leader")
    )
    assert followed > 4000 and perturbed < 0.1 * followed


def test_daily_costs_are_matched_to_links_by_name():
    graph = nx.DiGraph([("s", "a"), ("a", "t"), ("s", "t")])
    days = pd.DataFrame({"a -> t": [1.0], ("s", "t"): [5.0], "S-A": [2.0]})
    run = arena.play(arena.RouteChoice(graph, traffic=days), "fixed")
    assert dict(zip(run.links["link"], run.links["mean_cost"], strict=True)) == {"s>a": 2, "a>t": 1, "s>t": 5}
    for bad, message in (
        (days.iloc[:, 1:], "no column for link 'a>t'"),
        (-days, "negative cost -2 on day 1"),
        ([[1, 2]], "2 columns"),
    ):
        with pytest.raises(arena.InputError, match=message):
            arena.RouteChoice(graph, traffic=bad)
