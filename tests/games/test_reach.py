"""Nobody plays a smaller game than the network's without being told."""

import gymnasium
import numpy as np
import pytest

import arena
from arena_agents import Agent, Fixed, Hedge, PathHedge
from tests.support import command, distance, tntp

pytestmark = pytest.mark.filterwarnings("error")


class TextbookHedge(Agent):
    def start(self, setting):
        self.total = np.zeros(setting.actions)
        self.eta = np.sqrt(8 * np.log(setting.actions) / setting.rounds)

    def act(self):
        weights = np.exp(self.eta * (self.total.min() - self.total))
        return weights / weights.sum()

    def learn(self, feedback):
        self.total += feedback.losses


def test_a_python_agent_reaches_the_equilibrium():
    summary = arena.play("grid:rows=10", TextbookHedge(), 10_000).summary
    assert summary["gap"] < 0.01 and "out_of_reach" not in summary


@pytest.mark.parametrize("name", ["grid:rows=10", "city:size=6,zones=5,demand=4"])
def test_an_environments_routes_carry_the_equilibrium(name):
    network = arena.load_network(name)
    solved = arena.wardrop(network, gap=1e-12)
    env = arena.parallel_env(name, mode="mixed", max_cycles=3000)
    learners = {
        seat: Hedge(eta=0.1).learner(env.action_space(seat).shape[0], loss_range=(0, np.inf))
        for seat in env.possible_agents
    }
    env.reset()
    while env.agents:
        _, rewards, _, _, infos = env.step({seat: learner.strategy for seat, learner in learners.items()})
        for seat, learner in learners.items():
            learner.update(infos[seat]["losses"])
    assert -network.trips.demand @ list(rewards.values()) == pytest.approx(solved.total_time, rel=2e-3)


def test_a_fixed_list_begins_with_the_shortest_route_and_rises():
    run = arena.play("grid:rows=10,routes=fixed", "hedge", 1000)
    free = run.game.network.costs.free
    cost = dict(zip(run.routes["route"], (free[links].sum() for links in run.routes["links"]), strict=True))
    listed = [cost[label] for label in run.strategies["label"][run.strategies["round"] == 1]]
    assert listed == sorted(listed) and listed[0] == pytest.approx(distance(run.game.network, free, 0, 99))


@pytest.mark.parametrize("game", ["grid:rows=10,drivers=20", "grid:rows=8,traffic=adversary"])
def test_entrants_have_the_same_chances(game):
    scores = []
    for entrant in TextbookHedge(), "hedge":
        table = arena.tournament(game, [entrant], 2000, field=["exp3"], repeats=1, seed=0, mode="mixed")
        scores.append(table.standings["score"].item())
    assert scores[0] == pytest.approx(scores[1], abs=2e-3)
    assert table.replay(0).summary["seats"].popitem()[1]["out_of_reach"] >= 0


def long_way_round(rounds, rows=15):
    """The best path runs along two sides of the grid, and is far from those that are shortest when empty."""
    network = arena.load_network(f"grid:rows={rows}")
    days = np.random.default_rng(0).uniform(1, 2, (rounds, len(network.tail)))
    days[:, (network.head < rows) | (network.tail % rows == rows - 1)] *= 0.5
    return arena.RouteChoice(network, traffic=days), days


@pytest.mark.parametrize("agent", ["hedge", "mwu", "rm+", "gradient-descent"])
def test_a_travellers_list_grows(agent):
    daily = []
    for rounds in 1000, 10_000:
        game, days = long_way_round(rounds)
        run = arena.play(game, agent, seed=0)
        seat = run.summary["seats"]["traveller_0"]
        assert seat["best_mean_reward"] == pytest.approx(-distance(game.network, days.mean(axis=0), 0, 224))
        assert run.routes["average_flow"].sum() == pytest.approx(1) and len(run.routes) > 256
        daily.append(seat["regret"] / rounds)
    assert daily[1] < min(0.4 * daily[0], 2)


def test_a_travellers_full_list_keeps_its_books():
    network = arena.load_network("grid:rows=12")
    days = np.random.default_rng(0).random((120_000, len(network.tail)))
    days[np.arange(1, 347) ** 2 - 1] *= np.geomspace(1e3, 1e60, 346)[:, None]  # a new leader at every review
    run = arena.play(arena.RouteChoice(network, traffic=days), "hedge", log=60_000)
    assert run.strategies.groupby("round").size().max() == 512 < len(run.routes)
    assert run.routes["average_flow"].sum() == pytest.approx(1) and run.links["average_flow"].sum() == pytest.approx(22)


@pytest.mark.parametrize("drivers", [None, 3])
def test_a_route_that_is_never_the_days_shortest_is_admitted(drivers):
    roads = [{"from": "s", "to": node, "cost": 0} for node in "ab"]
    roads += [{"from": node, "to": "t", "cost": 1, "slope": 1} for node in "ab"]
    roads += [{"from": "u", "to": node, "cost": 0} for node in "ab"]
    roads += [{"from": "s", "to": "t", "cost": cost} for cost in range(3, 23)]  # too many to list
    game = arena.RouteChoice(roads, trips={("s", "t"): 0.01, ("u", "t"): 20}, drivers=drivers)
    seats = ["hedge", *[Fixed(sequence=[0, 1])] * (len(game.seats) - 1)]
    learner = arena.play(game, seats, 10_000, seed=0).summary["seats"]["hedge"]
    assert learner["best_mean_reward"] == pytest.approx(-3) and learner["mean_reward"] > -3.1


def test_a_heavy_driver_finds_the_route_that_suits_its_own_weight():
    roads = [{"from": "s", "to": "t", "cost": 1, "slope": 10}] * 2
    roads += [{"from": "s", "to": "t", "cost": cost} for cost in range(3, 23)]
    seat = arena.play(arena.RouteChoice(roads, drivers=1), "hedge", 10_000, seed=0).summary["seats"]["drivers"]
    assert seat["best_mean_reward"] == pytest.approx(-3) and seat["mean_reward"] > -3.1


def test_a_set_has_room_for_the_routes_that_are_needed():
    short, long = (arena.play("grid:rows=20,demand=10", "mwu", rounds, log=rounds) for rounds in (1000, 100_000))
    assert long.summary["gap"] < short.summary["gap"] / 3


def test_path_hedge_starts_on_short_walks(data):
    run = arena.play(arena.RouteChoice(tntp(data, "SiouxFalls")), "path-hedge", 250, log=250)
    assert run.summary["trip_time"] == pytest.approx(7480225.34 / 360_600, rel=0.02)


def test_path_hedges_prior_and_bound_with_cycles():
    ends = [("s", "a"), ("a", "t"), ("s", "b"), ("b", "t"), ("a", "b"), ("b", "a")]
    game = arena.RouteChoice([{"from": u, "to": v} for u, v in ends], traffic=np.zeros((8, 6)))
    run = arena.play(game, "path-hedge:eta=1")
    detour = (1 / 4) / (2 + 2 / 4)  # two walks of two links, and two of three; a node has two exits
    np.testing.assert_allclose(run.links["average_flow"], [0.5] * 4 + [detour] * 2)
    assert run.summary["seats"]["traveller_0"]["bound"] == pytest.approx(-np.log(detour) + 8 / 8)


def test_a_short_list_is_named_in_the_summary_and_a_warning(tmp_path):
    game, days = long_way_round(200)
    with pytest.warns(UserWarning, match="out of reach for traveller_0"):
        run = arena.play(game, TextbookHedge(), out=tmp_path / "run")
    listed = min(days[:, links].sum() for links in run.routes["links"])
    best = distance(game.network, days.sum(axis=0), 0, 224)
    assert run.summary["seats"]["traveller_0"]["out_of_reach"] == pytest.approx(listed - best)
    assert arena.load_run(run.folder).summary["out_of_reach"] == ["traveller_0"] and "out of reach" in run.report()


def test_too_few_hops_are_named_too():
    roads = [("s", "t", 9), ("s", "a", 1), ("a", "b", 1), ("b", "a", 1), ("b", "t", 1)]
    roads = [dict(zip(("from", "to", "cost"), road, strict=True)) for road in roads]
    with pytest.warns(UserWarning, match="out of reach for pairs"):
        seat = arena.play(arena.RouteChoice(roads), PathHedge(hops=2), 10).summary["seats"]["pairs"]
    assert seat["out_of_reach"] == seat["regret"] == pytest.approx(60)


SHORT = "grid:rows=6,demand=8,routes=2"


def recorded():
    env = arena.record(gymnasium.make("arena/RouteChoice-v1", game=SHORT, max_cycles=5))
    for _ in range(2):
        env.reset()
        for day in range(5):
            env.step(day % 2)
    return env.run


@pytest.mark.parametrize(
    "work, names",
    [
        (lambda write: arena.play(SHORT, "hedge", 50), ["pairs"]),
        (lambda write: arena.evaluate(lambda _: 0, SHORT, rounds=50), ["policy", "hedge"]),
        (lambda write: arena.tournament(f"{SHORT},drivers=4", ["hedge", "rm+"], 50), ["hedge", "rm+"]),
        (
            lambda write: arena.run_scenario(
                write("s.toml", 'agents = "rm+"\ngame = "grid:demand=8,routes={k}"\n[sweep]\nk = [20, 2]')
            ),
            ["k=2"],
        ),
        (lambda write: recorded(), ["pairs"]),
    ],
    ids=["play", "evaluate", "tournament", "sweep", "record"],
)
def test_every_kind_of_result_says_so(work, names, write):
    with pytest.warns(UserWarning, match=f"out of reach for {names[0]}"):
        assert work(write).summary["out_of_reach"] == names


def test_the_command_says_so(tmp_path):
    done = command("play", "grid:demand=8", "hedge", "--routes", 2, "--no-save", cwd=tmp_path)
    assert done.stderr.startswith("arena: warning: the best path") and "out of reach" in done.stdout
    assert not command("play", "grid:demand=8", "hedge", "--routes", "fixed", "--no-save", cwd=tmp_path).stderr


def test_tracking_regret_is_kept_on_a_fixed_list():
    log = arena.play("grid:rows=8,traffic=noise", "fixed-share", 100, switches=2, seed=0).rounds
    assert (log["tracking_regret"] >= log["regret"] - log["out_of_reach"] - 1e-9).all()
