"""Users' rules as opponents, and what comes through when a rule or a game fails."""

import pickle

import numpy as np
import pytest

import arena
from arena.core.compiled.faults import FAULTS
from arena.engine.game import CATALOGUE
from arena_agents import Fixed, PerAction, Rule
from tests.envs.kinds import KINDS, make, play_round


class Thrifty(Rule):
    """Learns from the game's own units, and goes wrong in a given round."""

    fails_in: int = -1
    strays_in: int = -1
    total: PerAction

    def update(self, loss, p):
        self.total += self.costs

    def strategy(self, p):
        if self.t == self.fails_in:
            raise ValueError("spent")
        weights = np.exp(-0.02 * (self.total - self.total.min()))
        p[:] = weights / weights.sum()
        if self.t == self.strays_in:
            p[0] = 7.0


class Brittle(arena.NormalForm):
    """Too large to be listed, so the formula is asked in each round."""

    players: int = 20
    actions = ("a", "b", "c")

    def payoff(self, player, actions):
        if actions[0] == 2 and player == 1:
            raise ValueError("broken")
        return 5.0 if actions[0] == 1 and player == 1 else 1.0

    def payoff_range(self):
        return 0, 1


del CATALOGUE["brittle"]  # a game registers itself, and other tests list the catalogue

one_seat = pytest.mark.parametrize("kind", ["single", "vector"])
compiled_or_not = pytest.mark.parametrize("compiled", [True, False])


@one_seat
@compiled_or_not
def test_a_rule_plays_as_it_does_in_play_also_after_pickling(kind, compiled):
    rule = Thrifty(compiled=compiled)
    env = make(kind, "lopsided", rule, max_cycles=60)
    env.reset(seed=5)
    rewards = []
    for t in range(60):
        env = pickle.loads(pickle.dumps(env)) if t == 7 else env
        rewards.append(np.ravel(play_round(kind, env, t % 2)[1])[0])
    assert rewards == arena.play("lopsided", [Fixed(sequence=[0, 1]), rule], 60, seed=5).rounds["reward"][::2].tolist()


@one_seat
@compiled_or_not
@pytest.mark.parametrize("max_cycles", [3, 9])
def test_a_rules_exception_comes_through_in_its_round(kind, compiled, max_cycles):
    env = make(kind, opponent=Thrifty(fails_in=3, compiled=compiled), max_cycles=max_cycles)
    waiting = set(FAULTS)
    for _episode in range(2):
        env.reset(seed=0)
        play_round(kind, env, 0)
        play_round(kind, env, 0)
        with pytest.raises(arena.InputError, match=r"thrifty.* in round 3: test_faults.py, line \d+ .*: spent"):
            play_round(kind, env, 0)
        assert set(FAULTS) <= waiting
        with pytest.raises(arena.InputError, match="call reset"):
            play_round(kind, env, 0)


@one_seat
@compiled_or_not
def test_an_exception_before_the_first_round_comes_through_reset(kind, compiled):
    env = make(kind, opponent=Thrifty(fails_in=0, compiled=compiled))
    with pytest.raises(arena.InputError, match=r"thrifty.* before round 1"):
        env.reset()


@one_seat
def test_a_strategy_that_is_no_distribution_is_refused_with_its_round(kind):
    env = make(kind, opponent=Thrifty(strays_in=2))
    env.reset()
    play_round(kind, env, 0)
    play_round(kind, env, 0)
    with pytest.raises(arena.InputError, match="column_0 gave no distribution in round 3"):
        play_round(kind, env, 0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "action, message", [(2, r"failed on the actions \[2,.*test_faults.py"), (1, "outside its range")]
)
def test_a_formulas_failure_comes_through(kind, action, message):
    env = make(kind, Brittle(), max_cycles=2)
    env.reset(seed=0)
    play_round(kind, env, 0)
    with pytest.raises(arena.InputError, match=message):
        play_round(kind, env, action)
    env.reset()
    assert np.all(np.equal(play_round(kind, env, 0)[1], 1))
