"""Tournaments of ten entrants with five repeats, results included."""

import random

import axelrod

import arena
from benchmarks.timing import Row, timed

ENTRANTS = [
    "hedge",
    "mwu",
    "rm+",
    "regret-matching",
    "ada-hedge",
    "exp3",
    "follow-the-leader",
    "best-response",
    "fixed",
    "gradient-descent",
]


def ours(rounds, repeats=5, jobs=1):
    table = arena.tournament("rps", ENTRANTS, rounds, repeats=repeats, seed=0, self_play=True, jobs=jobs)
    assert len(table.standings) == 10 and table.summary["failed_matches"] == 0
    return len(table.matches) * rounds


def theirs(rounds, repeats):
    players = [axelrod.Random(random.Random(seed).uniform(0.1, 0.9)) for seed in range(10)]
    results = axelrod.Tournament(players, turns=rounds, repetitions=repeats, seed=0).play(progress_bar=False)
    assert len(results.ranked_names) == 10
    return 55 * repeats * rounds


def per_round(work, repeats=3):
    seconds, rounds = timed(work, repeats)
    return seconds / rounds


def rows():
    for rounds, repeats, target in (200, 5, 20), (10_000, 5, 60):
        name = f"A round of a tournament of {rounds:,}-round matches"
        yield Row(
            name,
            per_round(lambda r=rounds: ours(r)),
            "Axelrod",
            per_round(lambda r=rounds, k=repeats: theirs(r, k), 1),
            target,
        )
    alone, pair = (timed(lambda jobs=jobs: ours(100_000, 30, jobs), 0)[0] for jobs in (1, 2))
    yield Row("A tournament of 3e8 rounds on two workers, their start included", pair, "arena on one", alone, 1.7)
    few, many = (per_round(lambda repeats=repeats: ours(200, repeats), 1) for repeats in (100, 1000))
    yield Row("A round among 100,000 matches", many, "arena, among 10,000", few, 0.9)
