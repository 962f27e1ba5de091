"""One game serves many matches at once, so nothing that it holds may change."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import arena
from arena.core.compiled import Struct

pytestmark = pytest.mark.filterwarnings("ignore:the best path in hindsight")

THREADS = 4
MATCHES = {
    "grid:rows=25,drivers=20,routes=100": "hedge",
    "city:size=6,zones=4": "hedge",
    "grid:rows=25,traffic=rush,routes=100": "hedge",
    "grid:rows=6,traffic=adversary": "path-hedge",
    "flow:rows=12": ["best-response", "hedge"],
}


@pytest.fixture
def restless_threads():
    """Threads change places often, so that a short match is enough for them to meet."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def outcome(game, agents):
    run = arena.play(game, agents, rounds=50, seed=1)
    return [run.table(name).to_dict("list") for name in ("links", "strategies")], run.summary["seats"]


@pytest.mark.parametrize(("name", "agents"), MATCHES.items())
def test_threads_that_share_a_game_get_what_one_thread_gets(name, agents, restless_threads):
    alone = outcome(arena.load_game(name), agents)
    shared = arena.load_game(name)
    together = threading.Barrier(THREADS)

    def play(_):
        together.wait()
        return outcome(shared, agents)

    with ThreadPoolExecutor(THREADS) as pool:
        assert list(pool.map(play, range(THREADS))) == [alone] * THREADS
    assert outcome(shared, agents) == alone


def changeable(value, path):
    """The paths to the writable arrays and the structs that can be reached from a value."""
    if isinstance(value, Struct) or (isinstance(value, np.ndarray) and value.flags.writeable):
        yield path
    elif isinstance(value, list | tuple | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from changeable(item, f"{path}[{key}]")
    elif hasattr(value, "__dict__"):
        yield from changeable(vars(value), path)


@pytest.mark.parametrize(("name", "agents"), [*MATCHES.items(), ("grid:rows=6,drivers=4", "fixed")])
def test_a_game_that_has_been_played_holds_nothing_that_can_be_written(name, agents):
    game = arena.load_game(name)
    outcome(game, agents)
    assert list(changeable(game, "game")) == []


def test_a_game_neither_locks_nor_follows_the_arrays_it_was_made_from():
    times = np.array([1.0, 2.0])
    capacities = np.array([3.0, 4.0])
    tolls = np.array([0.5, 0.25])
    trips = np.array([[0.0, 5.0], [0.0, 0.0]])
    days = np.ones((10, 2))
    columns = {"from": [0, 0], "to": [1, 1], "time": times, "capacity": capacities, "toll": tolls}
    network = arena.Network(pd.DataFrame(columns, copy=False), trips)
    game = arena.RouteChoice(network, traffic=days)
    before = game.store()[1]

    for array in times, capacities, tolls, trips, days:
        array *= 2

    for name, table in game.store()[1].items():
        pd.testing.assert_frame_equal(table, before[name])
    assert game.traffic.max() == 1
