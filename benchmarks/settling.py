"""`python -m benchmarks.settling [NETWORK ...]` prints how soon populations reach a daily gap, untuned."""

import sys

import arena
from benchmarks.timing import network

NETWORKS = ("SiouxFalls", "Anaheim", "Barcelona", "Chicago-Sketch")
GOALS = {"hedge": 1e-3, "mwu": 1e-3, "rm+": 1e-4, "ada-hedge": 1e-4}


def first_day(game, agent):
    log = arena.play(game, agent, 2000 if agent in ("hedge", "mwu") else 1200, log=10).rounds
    reached = log["round"][log["last_gap"] <= GOALS[agent]]
    return f"{reached.min():,}" if len(reached) else "-"


if __name__ == "__main__":
    goals = " | ".join(f"`{agent}` to {gap:g}" for agent, gap in GOALS.items())
    print(f"| Network | Demand | {goals} |\n|---|{'--:|' * 5}")
    for name in sys.argv[1:] or NETWORKS:
        for factor in 0.5, 1, 2:
            game = arena.RouteChoice(network(name).scaled(factor))
            print(f"| {name} | {factor:g} | {' | '.join(first_day(game, agent) for agent in GOALS)} |", flush=True)
