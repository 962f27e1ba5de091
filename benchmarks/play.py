"""Rounds of self-play through `arena.play`, with the default log."""

import numpy as np
from open_spiel.python.algorithms.regret_matching import regret_matching
from quantecon import game_theory

import arena
from arena_agents import REGISTRY
from benchmarks.timing import Row, per_unit

TARGETS = {3: (100, 60), 10: (60, 35), 100: (10, 8), 1000: (2, 20)}
NOT_LINEAR = ("blum-mansour", "conditional-regret-matching", "path-hedge", "pattern-hedge", "roshambo")


def gap(payoff, x, y):
    return (payoff @ y).max() - (x @ payoff).min()


def ours(game, agent, mode, seconds=2.0):
    def play(rounds):
        return arena.play(game, agent, rounds, seed=0, mode=mode).rounds

    return per_unit(play, seconds, 2000)


def sized_rows(size, targets):
    payoff = np.random.default_rng(size).random((size, size))
    game = arena.MatrixGame(payoff=payoff)

    def matching(rounds):
        x, y = regret_matching([payoff, -payoff], iterations=rounds)
        return gap(payoff, x, y)

    def fictitious(rounds):
        players = game_theory.Player(payoff), game_theory.Player(-payoff.T)
        return gap(payoff, *game_theory.FictitiousPlay(game_theory.NormalFormGame(players)).play(num_reps=rounds))

    peers = ("mixed", "OpenSpiel regret matching", matching), ("sampled", "QuantEcon fictitious play", fictitious)
    for (mode, name, peer), target in zip(peers, targets, strict=True):
        (seconds, log), (theirs, their_gap) = ours(game, "hedge", mode), per_unit(peer)
        assert log["gap"].iloc[-1] < 0.05 and their_gap < 0.1
        yield Row(f"A round of Hedge self-play, {mode}, {size}x{size}", seconds, name, theirs, target)


def rows():
    for size, targets in TARGETS.items():
        yield from sized_rows(size, targets)
    for size in 3, 1000:
        game, experts = arena.load_game(f"random:rows={size}"), arena.load_game(f"experts:experts={size}")
        ratios = {}
        for name in [*REGISTRY.keys() - {*NOT_LINEAR, "logit"}, "logit:theta=1"]:
            on = experts if name == "weighted-majority" else game
            ratios[name] = ours(on, name, "sampled", 0.5)[0], ours(on, "hedge", "sampled", 0.5)[0]
        name = max(ratios, key=lambda name: ratios[name][0] / ratios[name][1])
        yield Row(
            f"A round of the slowest O(n) learner ({name}), {size} actions",
            ratios[name][0],
            "arena's Hedge",
            ratios[name][1],
            1 / 3,
        )
