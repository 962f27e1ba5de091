"""Users' own agents and games, beside the built-in ones and beside a loop of their own."""

import numpy as np

import arena
from arena_agents import Agent, Hedge, PerAction, Rule
from benchmarks.timing import Row, per_unit

ETA = 0.1


class MyHedge(Rule):
    eta: float = ETA
    total: PerAction

    def update(self, loss, p):
        self.total += loss

    def strategy(self, p):
        weights = np.exp(-self.eta * (self.total - self.total.min()))
        p[:] = weights / weights.sum()


class PythonHedge(Agent):
    def start(self, setting):
        self.total = np.zeros(setting.actions)

    def act(self):
        weights = np.exp(-ETA * (self.total - self.total.min()))
        return weights / weights.sum()

    def learn(self, feedback):
        self.total += feedback.losses


def playing(game, agent, mode):
    return per_unit(lambda rounds: arena.play(game, agent, rounds, seed=0, mode=mode).rounds["regret"].iloc[-2])


def numpy_loop(game):
    """Two Hedges in mixed play, with the row player's regret, and no checks and no log."""
    loss = (game.most - game.payoff) / game.span
    gain = 1 - loss.T

    def work(rounds):
        rows, columns = map(np.zeros, loss.shape)
        paid = 0.0
        for _ in range(rounds):
            x = np.exp(-ETA * (rows - rows.min()))
            x = x / x.sum()
            y = np.exp(-ETA * (columns - columns.min()))
            y = y / y.sum()
            row_loss = loss @ y
            paid += x @ row_loss
            rows += row_loss
            columns += gain @ x
        return (paid - rows.min()) * game.span

    assert np.isclose(work(300), arena.play(game, PythonHedge(), 300, mode="mixed").rounds["regret"].iloc[-2])
    return per_unit(work)[0]


def rows():
    for size in 3, 1000:
        game = arena.load_game(f"random:rows={size}")
        mine, built_in = (playing(game, agent, "sampled")[0] for agent in (MyHedge(), Hedge(ETA)))
        yield Row(
            f"A round of Hedge as a user's `Rule` in NumPy, {size}x{size}", mine, "arena's Hedge", built_in, 1 / 4
        )
    game = arena.load_game("random:rows=3")
    ours = playing(game, PythonHedge(), "mixed")[0]
    yield Row(
        "A round of two Hedges as Python agents, 3x3", ours, "The same in a NumPy loop", numpy_loop(game), 1 / 1.5
    )
    for mode, size in ("sampled", 3), ("mixed", 100):
        matrix = arena.load_game(f"random:rows={size}")
        ours, theirs = (
            playing(each, "hedge", mode)[0] for each in (arena.NormalForm([matrix.payoff, -matrix.payoff]), matrix)
        )
        yield Row(f"A round of a `NormalForm`, {mode}, {size}x{size}", ours, "arena's matrix game", theirs)
    table, formula = (playing(f"public-goods:players={count}", "hedge", "sampled")[0] / count for count in (10, 20))
    yield Row("A player's round in a formula game of 20", formula, "The same in a table of 10", table)
