"""In a crowd, every learner's regret vanishes in travel time."""

import functools

import numpy as np
import pytest

import arena
from arena.core.compiled.vectors import dot, smallest, softmax
from arena_agents import REGISTRY, Agent, Fixed, Hedge, PerAction, Rule, make_agent
from tests.support import strategies, tntp

NO_LEARNERS = {"best-response", "fixed", "follow-the-leader", "logit", "minmax", "roshambo"}
FOR_SELF_PLAY = {"conditional-regret-matching"}  # it has no bound against other opponents
FOR_OTHER_GAMES = {"pattern-hedge", "weighted-majority"}
LEARNERS = sorted(
    name
    for name, agent in REGISTRY.items()
    if agent.__module__.startswith("arena_agents") and name not in NO_LEARNERS | FOR_SELF_PLAY | FOR_OTHER_GAMES
)


def two_roads(first, second):
    links = [{"from": "s", "to": "t", "polynomial": polynomial} for polynomial in (first, second)]
    return arena.RouteChoice(links, demand=2, drivers=2)


def rare_jam(rounds, chance=0.005):
    return two_roads([9, *[0] * 9, 1], [11]), Fixed(strategy=[chance, 1 - chance])


def unequal_days(rounds):
    rows = [("s", "m", 10, 1), ("m", "t", 10, 0.06), ("m", "t", 11, 0), ("u", "s", 0, 0), ("u", "t", 1, 0)]
    links = [dict(zip(("from", "to", "cost", "slope"), row, strict=True)) for row in rows]
    return arena.RouteChoice(links, trips={("s", "t"): 0.001, ("u", "t"): 100}, drivers=2), Fixed(sequence=[0, 1])


def change_of_habit(rounds):
    habit = Fixed(sequence=[0] * (rounds // 4) + [1] * (rounds - rounds // 4))
    return two_roads([10, 0, 0, 0, 2], [10.1, 0, 0, 0, 2]), habit


CASES = {"rare jam": rare_jam, "unequal days": unequal_days, "change of habit": change_of_habit}


@functools.cache
def case(name, rounds):
    return CASES[name](rounds)


def first_driver(game, agents, rounds, **options):
    log = arena.play(game, agents, rounds, **{"seed": 0, "by_seat": True} | options).rounds
    return log[log["seat"] == "driver_0"]


@pytest.mark.parametrize("learner", [*LEARNERS, "hedge:decay=0.5,initial=random", "mwu:decay=0.5", "ogda:decay=0.5"])
@pytest.mark.parametrize("name", CASES)
def test_regret_and_its_bound_vanish(name, learner):
    bound = "expected_bound" if make_agent(learner).bound_is_expected else "bound"
    daily = {}
    for rounds in 10**3, 10**5, 10**6:
        game, other = case(name, rounds)
        log = first_driver(game, [learner, other], rounds)
        assert log[bound].notna().all()
        assert bound == "expected_bound" or (log["regret"] <= log["bound"] + 1e-9).all()
        daily[rounds] = log[["regret", bound]].iloc[-1] / rounds
    assert daily[10**6]["regret"] < max(0.05, daily[10**3]["regret"] / 5)
    assert daily[10**6][bound] < min(daily[10**3][bound] / 10, daily[10**5][bound] / 2)
    if learner in ("mwu", "hedge"):
        assert daily[10**5]["regret"] < 0.05


@pytest.mark.parametrize("learner", ["exp3", "tsallis-inf"])
@pytest.mark.parametrize("name", [*CASES, "frequent jam"])
def test_bandits_learn_on_every_seed_and_keep_their_bound_on_average(name, learner):
    game, other = rare_jam(10**6, 0.02) if name == "frequent jam" else case(name, 10**6)
    ends = [first_driver(game, [learner, other], 10**6, seed=seed, feedback="bandit").iloc[-1] for seed in range(4)]
    assert max(end["regret"] for end in ends) < 0.1 * 10**6
    assert sum(end["regret"] for end in ends) < sum(end["expected_bound"] for end in ends)


def test_losses_have_one_unit_and_a_clip_that_lifts():
    seen = []

    class Watcher(Agent):
        def act(self):
            return 0

        def learn(self, feedback):
            seen.append((feedback.losses, feedback.costs))

    class Bandit(Watcher):
        feedback = "bandit"

    game, _ = rare_jam(0)  # both roads take 11 at the equilibrium, and the first 9 when empty
    days = np.arange(1, 301)
    costs = np.where(days[:, None] % 2, [1033, 11], [10, 11])
    clip = np.maximum((days[:, None] / 50) ** 4, 1)
    for agent, feedback, scaled in (
        (Watcher(), "full", (costs - costs.min(axis=1, keepdims=True)) / (11 / 4)),
        (Bandit(), "full", (costs - 9) / 11),
        (Bandit(), "bandit", (costs - 9) / [11, np.nan]),
        (Bandit(), "links", (costs - 9) / [11, np.nan]),
    ):
        seen.clear()
        arena.play(game, [agent, Fixed(sequence=[0, 1])], 300, feedback=[feedback, "full"])
        np.testing.assert_allclose([losses for losses, _ in seen], np.minimum(scaled, clip), rtol=2e-3)
        np.testing.assert_allclose([real for _, real in seen], np.where(np.isnan(scaled), np.nan, costs))


def test_hedge_and_mwu_follow_their_rules_and_bounds_for_large_losses():
    game, rounds = rare_jam(0)[0], 400
    days = np.arange(1, rounds + 1)
    costs = np.where(days[:, None] % 7 == 1, [1033, 11], [10, 11])
    unit = 5.0
    losses = np.minimum(costs / unit, np.maximum((days[:, None] / 50) ** 4, 1))
    factors = {"hedge:eta=0.01": np.exp(-0.01 * losses)}
    factors["mwu:epsilon=0.01"] = np.where(losses > 1, 0.99**losses, 1 - 0.01 * losses)
    for agent, factor in factors.items():
        seats = [agent, Fixed(sequence=[0, 1, 1, 1, 1, 1, 1])]
        run = arena.play(arena.RouteChoice(game.network, drivers=2, ceiling=unit), seats, rounds, by_seat=True)
        weights = np.cumprod(np.r_[[[1, 1]], factor[:-1]], axis=0)
        p = weights / weights.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(strategies(run, "driver_0"), p, atol=1e-9)
        squares = ((p * losses**2).sum(axis=1) * (losses.max(axis=1) > 1)).sum()
        usual = rounds / 8 if "hedge" in agent else costs.sum(axis=0).min() / unit
        hidden = (p * (costs - unit * losses)).sum()
        bound = unit * (np.log(2) / 0.01 + 0.01 * (usual + squares / 2)) + hidden
        assert run.summary["seats"]["driver_0"]["bound"] == pytest.approx(bound)


@pytest.mark.parametrize("learner", sorted(set(LEARNERS) - {"path-hedge"} | {"follow-the-leader"}))
def test_bounds_hold_for_losses_of_any_size(learner):
    random = np.random.default_rng(0)
    adversaries = [
        lambda p: 30.0 * (np.arange(3) == p.argmax()),
        lambda p: random.exponential([1, 2, 9]),
        lambda p: np.array([200.0 * (random.random() < 0.03), 0.7, 1.5]),
    ]
    for adversary in adversaries:
        alone = make_agent(learner).learner(3, 300, loss_range=(0, np.inf), seed=0)
        for _ in range(300):
            alone.update(adversary(alone.strategy))
            assert not alone.regret > alone.bound + 1e-9
        assert np.isnan(alone.bound) == REGISTRY[learner].bound_is_expected and np.isfinite(alone.strategy).all()
    with pytest.raises(arena.InputError, match="action 1's loss inf is outside"):
        alone.update([5, np.inf, 0])


def test_a_python_hedge_plays_as_the_compiled_one():
    class Textbook(Agent):
        def start(self, setting):
            self.total = np.zeros(setting.actions)

        def act(self):
            weights = np.exp(0.05 * (self.total.min() - self.total))
            return weights / weights.sum()

        def learn(self, feedback):
            self.total += feedback.losses

    game, other = rare_jam(0, 0.02)
    ours, theirs = (first_driver(game, [agent, other], 3000) for agent in (Hedge(eta=0.05), Textbook()))
    np.testing.assert_allclose(theirs["regret"], ours["regret"], rtol=1e-8)


def test_a_bandit_plays_the_same_run_under_any_feedback(data):
    game = arena.RouteChoice(tntp(data, "SiouxFalls"), drivers=3606)
    full, *others = (arena.play(game, "exp3", 300, seed=0, feedback=sees) for sees in ("full", "links", "bandit"))
    assert all(full.rounds.equals(other.rounds) for other in others) and full.summary["trip_time"] < 25


def random_crowd(random):
    """A few parallel roads, a diamond or a grid, on which the drivers of one pair can jam each other."""
    shape = random.choice(["roads", "diamond", "grid"])
    if shape == "roads":
        ends = [(0, 1)] * random.integers(2, 4)
    else:
        network = arena.load_network("braess" if shape == "diamond" else "grid:rows=4")
        ends = list(zip(network.tail.tolist(), network.head.tolist(), strict=True))
    links = []
    for tail, head in ends:
        polynomial = np.zeros(11)
        polynomial[0] = random.uniform(5, 15)
        polynomial[random.choice([1, 4, 6, 10])] = random.choice([0, 0.2, 1, 2])
        links.append({"from": tail, "to": head, "polynomial": polynomial})
    drivers = random.integers(2, 4)
    return arena.RouteChoice(links, demand=2, drivers=drivers)


def random_neighbour(random, routes):
    """A function from the horizon to an agent."""
    first, second = random.choice(routes, 2, replace=False).tolist()
    kind = random.choice(["fixed", "periodic", "switching", "best-response"])
    if kind == "fixed":
        mix = np.zeros(routes)
        mix[first] = random.choice([0.005, 0.05, 0.5])
        mix[second] = 1 - mix[first]
        return lambda rounds: Fixed(strategy=mix)
    if kind == "periodic":
        cycle = [first] + [second] * random.choice([1, 6, 99])
        return lambda rounds: Fixed(sequence=cycle)
    if kind == "switching":
        share = random.choice([4, 3, 2])
        return lambda rounds: Fixed(sequence=[first] * (rounds // share) + [second] * (rounds - rounds // share))
    answer = f"best-response:to={random.choice(['last', 'strategy'])}"
    return lambda rounds: answer


def stubborn_regret(learners, seeds, horizons=(1000, 300_000)):
    """The searched cases in which regret a day neither is small beside the trip, nor has fallen to a quarter."""
    found = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        game = random_crowd(random)
        neighbour = random_neighbour(random, arena.parallel_env(game).action_space("driver_1").n)
        for learner in learners(seed):
            feedback = random.choice(["full", make_agent(learner).feedback])
            early, late = (
                first_driver(
                    game,
                    [learner, *[neighbour(rounds)] * (len(game.seats) - 1)],
                    rounds,
                    feedback=[feedback, *["full"] * (len(game.seats) - 1)],
                    log=rounds // 10,
                )
                for rounds in horizons
            )
            assert not (late["regret"] > late["bound"] + 1e-6).any()
            early, late = early.iloc[-1], late.iloc[-1]
            daily = late["regret"] / late["round"]
            if daily > max(-0.01 * late["best_mean_reward"], early["regret"] / early["round"] / 4):
                found.append((seed, str(learner), feedback, early["regret"] / early["round"], daily))
    return found


@pytest.mark.filterwarnings("ignore:the best path")  # of the fixed neighbours
@pytest.mark.parametrize("start", range(0, 48, 12))
def test_a_search_finds_no_learner_whose_regret_stays(start):
    assert stubborn_regret(lambda seed: [LEARNERS[seed % len(LEARNERS)], "hedge"], range(start, start + 12)) == []


class DailyHedge(Rule):
    """Hedge under the rule of version 0.1, in which each day has its own scale and losses stop at 1."""

    eta: float | None = None
    scores: PerAction
    reach: float

    def default_eta(self, setting):
        return np.sqrt(8 * np.log(setting.actions) / setting.rounds)

    def update(self, loss, p):
        least = smallest(self.costs)
        span = max(0.25 * least, self.reach)
        for i in range(self.n):
            self.scores[i] -= min((self.costs[i] - least) / span, 1.0)
        if self.t > 50:
            self.reach = 1.25 * span if dot(p, self.costs) - least > 0.5 * span else 0.998 * self.reach

    def strategy(self, p):
        softmax(p, self.eta, self.scores)


@pytest.mark.filterwarnings("ignore:the best path")
def test_the_search_finds_the_failures_of_a_daily_scale():
    assert len(stubborn_regret(lambda seed: [DailyHedge()], range(48))) >= 3
    game, other = rare_jam(0)
    assert first_driver(game, [DailyHedge(), other], 10**5)["regret"].iloc[-1] > 4 * 10**5
