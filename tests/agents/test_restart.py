"""A match that is restarted keeps nothing, since tournaments and environments play one match many times."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import arena
from arena.agent.registry import make_agents
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena_agents import Policy, make_agent
from tests.agents.test_contract import BUILT_IN, home

ROUNDS = 80  # past the days on which a crowd's losses are clipped at 1
CITY = "city:size=4,zones=3,demand=3"
CROWDS = {"populations": (CITY, "mixed"), "drivers": (f"{CITY},drivers=20", "sampled")}
ADMITTING = [name for name in BUILT_IN if make_agent(name).admits_actions() and name != "weighted-majority"]


def played(match, seed, rounds=ROUNDS):
    """The log as numbers, and the game's own tables."""
    match.restart(seed)
    match.log_at(np.arange(1, rounds + 1))
    match.play(rounds)
    log = np.frombuffer(match.logged().tobytes()).reshape(rounds, -1)
    return log, {name: make() for name, make in match.game.outcome(match).items()}


def assert_restarts_afresh(game, agents, rounds=ROUNDS, **options):
    """One match is played with the same seed twice, and another with a different seed first."""
    match, other = (
        Match(arena.load_game(game), make_agents(agents), MatchOptions(rounds, **options)) for _ in range(2)
    )
    fresh_log, fresh_tables = played(match, 0, rounds)
    played(other, 1, rounds - 7)
    for used in match, other:
        log, tables = played(used, 0, rounds)
        np.testing.assert_array_equal(log, fresh_log)
        for name, table in tables.items():
            pd.testing.assert_frame_equal(table, fresh_tables[name], check_exact=True)
    return match


@pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "python"])
@pytest.mark.parametrize("name", BUILT_IN)
def test_an_agent_starts_afresh(name, compiled):
    assert_restarts_afresh(home(name), [{"agent": name, "compiled": compiled}], ROUNDS if compiled else 12)


@pytest.mark.parametrize("crowd", CROWDS)
@pytest.mark.parametrize("name", ADMITTING)
def test_an_agent_starts_afresh_where_route_sets_grow(name, crowd):
    game, mode = CROWDS[crowd]
    match = assert_restarts_afresh(game, [name], mode=mode)
    assert match.seats.every("n").max() > 2
    match.restart(0)
    assert match.seats.every("n").min() == 1


def watcher(observation):
    """A policy that is swayed by every entry of its observation."""
    return int(1e4 * observation @ np.sqrt(np.arange(len(observation)) + 2)) % 2


def weigher(actions):
    """The same, with a strategy in which the least change shows."""
    return Policy(lambda observation: np.linspace(1, 1 + observation.sum(dtype=float), actions), window=3)


MATCHES = {
    "swap and tracking regret": ("lopsided", ["hedge"], {"swap": True, "switches": 2}),
    "alternating": ("lopsided", ["rm+"], {"alternate": True, "averaging": "linear", "mode": "mixed"}),
    "noise": ("rps", ["exp3", "hedge"], {"noise": 0.2}),
    "observed matrix": ("rps", [weigher(3)], {}),
    "observed normal form": ("public-goods", [weigher(2), "hedge"], {}),
    "mixed normal form": ("chicken", ["hedge", "rm+"], {"mode": "mixed"}),
    "formula": ("public-goods:players=14", ["hedge"], {}),
    "observed experts": ("experts:adversary=switching,period=9", [weigher(10)], {}),
    "adversary of a draw": ("experts:adversary=majority", ["perturbed-leader"], {}),
    "flow": ("flow", ["path-hedge", "hedge"], {}),
    "observed drivers": ("braess:drivers=5", [weigher(3), "hedge"], {}),
    "mixed drivers": (f"{CITY},drivers=20", ["hedge", "rm+"], {"mode": "mixed"}),
    "drivers on links": (f"{CITY},drivers=20", ["path-hedge", "hedge", watcher], {}),
    "observed traveller": ("braess:traffic=rush", [weigher(3)], {}),
    "traveller against an adversary": ("grid:traffic=adversary", ["perturbed-leader"], {}),
}


@pytest.mark.parametrize("case", MATCHES)
def test_the_engine_and_the_games_start_afresh(case):
    game, agents, options = MATCHES[case]
    assert_restarts_afresh(game, agents, **options)


def test_a_traveller_forgets_the_routes_that_it_admitted():
    match = assert_restarts_afresh(arena.RouteChoice("grid:rows=8", traffic=arena.Traffic(noise=1)), ["hedge"])
    assert match.seats[0].n > 256


def test_a_crowd_breaks_ties_between_routes_as_it_did_at_first():
    streets = nx.grid_2d_graph(4, 4).to_directed()
    links = [{"from": str(tail), "to": str(head), "cost": 1, "slope": 1} for tail, head in streets.edges]
    assert_restarts_afresh(arena.RouteChoice(links, source="(0, 0)", target="(3, 3)", drivers=7), ["hedge"])


def test_a_bound_that_a_walk_made_void_holds_again():
    match = Match(arena.load_game("flow"), make_agents(["path-hedge", "hedge"]), MatchOptions(ROUNDS))
    match.seats[1].voids_bound = True  # as the game sets it once a link has been used twice
    played(match, 0)
    assert np.isfinite(match.logged()["seats"]["bound"]).all()
