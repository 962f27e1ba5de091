"""Solving matrix games, from the array to the answer."""

import numpy as np
from quantecon.optimize import minmax
from scipy.optimize import linprog

import arena
from benchmarks.timing import DATA, Row, timed


def highs(payoff, method):
    rows, columns = payoff.shape
    inequalities, equation = np.hstack([-payoff.T, np.ones((columns, 1))]), [[1] * rows + [0]]
    bounds = [(0, None)] * rows + [(None, None)]
    return -linprog([0] * rows + [-1], inequalities, np.zeros(columns), equation, [1], bounds, method=method).fun


def alternating_rm_plus(payoff, target):
    regrets, sums = [[np.zeros(size) for size in payoff.shape] for _ in range(2)]
    (x, y), gains, losses = [np.full(size, 1 / size) for size in payoff.shape], 0, 0
    by_row = payoff @ y
    for step in range(1, 10**6):
        regrets[0] = np.maximum(regrets[0] + by_row - x @ by_row, 0)
        x = regrets[0] / regrets[0].sum()
        by_column = x @ payoff
        gains, losses, sums[0] = gains + step * by_row, losses + step * by_column, sums[0] + step * x
        regrets[1] = np.maximum(regrets[1] + by_column @ y - by_column, 0)
        y = regrets[1] / regrets[1].sum()
        by_row = payoff @ y
        if gains.max() - losses.min() <= target * step * (step + 1) / 2:
            return sums[0] / sums[0].sum()


def games():
    random = np.random.default_rng(7)
    yield "random 1000x1000", random.random((1000, 1000)), 20
    yield "random 300x300", random.random((300, 300)), 2
    yield "2x3", arena.load_game("lopsided").payoff, 0.5
    yield "Kuhn poker 64x64", arena.load_game(DATA / "games" / "kuhn_poker_64x64.csv").payoff, 0.5
    yield "Blotto 455x286", arena.load_game("blotto:soldiers=12,opponent=10,fields=4").payoff, 0.5
    yield "Blotto 1140x816", arena.load_game("blotto:soldiers=17,opponent=15,fields=4").payoff, 0.5
    yield "rank 3, 500x500", random.normal(size=(500, 3)) @ random.normal(size=(3, 500)), 0.5
    yield "random 20x5000", random.random((20, 5000)), 0.5
    yield "smooth 300x300", np.sin(np.subtract.outer(np.arange(300), 1.3 * np.arange(300)) ** 2 / 9000), 0.5


def exact_row(name, payoff, target):
    seconds, solution = timed(lambda: arena.solve(arena.MatrixGame(payoff=payoff)))
    peers = {
        f"HiGHS {kind}": lambda method=method: highs(payoff, method)
        for kind, method in (("simplex", "highs-ds"), ("interior point", "highs-ipm"))
    }
    if target > 1:
        peers["QuantEcon `minmax`"] = lambda: minmax(payoff)[0]
    times = {peer: timed(solve) for peer, solve in peers.items()}
    assert all(abs(value - solution.value) < 1e-6 * np.ptp(payoff) for _, value in times.values())
    best = min(times, key=times.get)
    return Row(f"Exact solve, {name}", seconds, best, times[best][0], target)


def rows():
    for game in games():
        yield exact_row(*game)
    payoff = np.random.default_rng(8).random((1000, 1000))
    seconds, solution = timed(lambda: arena.solve(arena.MatrixGame(payoff=payoff), gap=1e-3), 9)
    theirs, x = timed(lambda: alternating_rm_plus(payoff, 1e-3), 9)
    assert solution.gap <= 1e-3 and (x @ payoff).min() >= solution.value - 2e-3
    yield Row("Solve to `gap=1e-3`, random 1000x1000", seconds, "Alternating RM+ in NumPy", theirs, 2)
