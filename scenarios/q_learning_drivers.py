"""Independent Q-learners, who see only their own trips, fall into Braess's paradox."""

import numpy as np

import arena

DRIVERS, DAYS = 100, 2000


def mean_trip(game):
    env, random = arena.parallel_env(game, max_cycles=DAYS, feedback="bandit"), np.random.default_rng(0)
    env.reset(seed=0)
    q, drivers, trips = np.full((DRIVERS, env.action_space("driver_0").n), -2.0), np.arange(DRIVERS), []
    for day in range(DAYS):
        exploring = random.random(DRIVERS) < 1 - day / (0.8 * DAYS)
        routes = np.where(exploring, random.integers(q.shape[1], size=DRIVERS), q.argmax(axis=1))
        rewards = np.array(list(env.step(dict(zip(env.agents, routes, strict=True)))[1].values()))
        q[drivers, routes] += 0.1 * (rewards - q[drivers, routes])
        trips.append(-rewards.mean())
    return np.mean(trips[-100:])


with_shortcut, without = mean_trip("braess"), mean_trip("braess:shortcut=false")
print(f"a trip takes {with_shortcut:.2f} with the shortcut, and {without:.2f} without it")
