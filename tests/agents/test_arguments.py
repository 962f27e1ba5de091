"""Every argument of a built-in agent or game changes the result, or is refused by name."""

import pytest

import arena
from arena.core.text import parameters_of
from arena_agents import REGISTRY, InputError, make_agent
from tests.agents.test_contract import home
from tests.games.test_contract import MAKERS, play
from tests.support import needs

pytestmark = pytest.mark.filterwarnings("ignore:the best path in hindsight was out of reach")

AGENTS = {name: agent for name, agent in sorted(REGISTRY.items()) if agent.__module__.startswith("arena_agents")}
del AGENTS["logit"]  # it has no default theta, and test_logit.py holds each of its parameters to the equations
AGENT_VALUES = {
    "best-response": {"to": "last"},
    "blum-mansour": {"eta": 0.1},
    "conditional-regret-matching": {"mu": 7},
    "discounted-regret-matching": {"alpha": 1, "beta": 1},
    "exp3": {"eta": 0.5},
    "exp3-ix": {"eta": 0.5},
    "fixed": {"action": 1, "strategy": [0.5, 0.3, 0.2], "sequence": [0, 2]},
    "fixed-share": {"eta": 0.1, "switches": 1},
    "gradient-descent": {"eta": 0.1},
    "hedge": {"eta": 0.1},
    "mwu": {"epsilon": 0.4},
    "optimistic-gradient-descent": {"eta": 0.3},
    "optimistic-hedge": {"eta": 0.1},
    "path-hedge": {"eta": 0.1, "hops": 2},
    "perturbed-leader": {"eta": 5},
    "randomized-weighted-majority": {"epsilon": 0.4},
    "roshambo": {"bot": "rockbot"},
    "weighted-majority": {"epsilon": 0.1},
}
SHARED = {"initial", "decay"}  # test_starts.py and test_steps.py try these on every agent that takes them
ROUTE_VALUES = {"demand": 2, "drivers": 13, "traffic": "rush", "routes": 1, "ceiling": 30} | {
    "events": [{"day": 2, "demand": 2}],
    "classes": [{"name": "some", "share": 0.3}, {"name": "most", "share": 0.7}],
}
GAME_VALUES = {
    "blotto": {"soldiers": 4, "fields": 2, "opponent": 4},
    "braess": ROUTE_VALUES | {"shortcut": False, "source": "a", "target": "b"},
    "city": ROUTE_VALUES | {"size": 5, "zones": 4, "seed": 1, "source": 1, "target": 14},
    "experts": {"adversary": "leader", "experts": 3, "edge": 0.4, "period": 5},
    "flow": {"rows": 3, "columns": 3},
    "grid": ROUTE_VALUES | {"rows": 3, "columns": 3, "seed": 1, "two_way": True, "source": 1, "target": 14},
    "pigou": ROUTE_VALUES | {"power": 2, "toll": 0.5, "source": "t", "target": "s"},
    "public-goods": {"players": 4, "multiplier": 2},
    "random": {"rows": 4, "columns": 4, "seed": 1},
    "rps": {"size": 5},
}
SMALL_CITY = {"size": 4, "zones": 3}
ONE_TRIP = {"source": 0, "target": 15}
BESIDE = {  # what an argument needs beside it to have an effect
    ("experts", "period"): {"adversary": "switching"},
    ("city", "traffic"): ONE_TRIP,
    ("city", "source"): ONE_TRIP,
    ("city", "target"): ONE_TRIP,
    ("grid", "source"): ONE_TRIP,
    ("grid", "target"): ONE_TRIP,
    ("braess", "source"): {"source": "s", "target": "t"},
    ("braess", "target"): {"source": "s", "target": "t"},
}
NO_SUCH_TRIP = [("pigou", "source"), ("pigou", "target")]  # its two nodes allow only one


def parameters(maker):
    own = (parameter.name for parameter in parameters_of(maker))
    return {*own, *getattr(maker, "further_keys", ())} - {"compiled"}


def cases(values):
    return [(name, key) for name, own in values.items() for key in own]


def same_play(first, second):
    """Names are left out, since an ignored argument shows in them too."""
    tables = [(first.tables[name], second.tables[name]) for name in ("rounds", "strategies")]
    return all(ours.select_dtypes("number").equals(theirs.select_dtypes("number")) for ours, theirs in tables)


@pytest.mark.parametrize("makers, values", [(AGENTS, AGENT_VALUES), (MAKERS, GAME_VALUES)], ids=["agents", "games"])
def test_every_parameter_has_a_case(makers, values):
    assert set(cases({name: parameters(maker) - SHARED for name, maker in makers.items()})) == set(cases(values))


@pytest.mark.parametrize("name, key", cases(AGENT_VALUES))
def test_an_agents_argument_changes_its_play(name, key):
    if name == "roshambo":
        needs("pyspiel")
    game = {"path-hedge": "braess:traffic=noise", "weighted-majority": home(name)}.get(name, "rps")
    opponents = ["fixed:sequence=[0,0,1,2]"] if game == "rps" else []
    usual, changed = (
        arena.play(game, [agent, *opponents], 60, seed=0, log="all")
        for agent in (name, {"agent": name, key: AGENT_VALUES[name][key]})
    )
    assert not usual.strategies["probability"].equals(changed.strategies["probability"])


def play_game(name, arguments):
    small = {"size": SMALL_CITY["size"]} if "source" in arguments else SMALL_CITY
    game = arena.load_game(name, **(small if name == "city" else {}) | arguments)
    return play(game)


@pytest.mark.parametrize("name, key", [case for case in cases(GAME_VALUES) if case not in NO_SUCH_TRIP])
def test_a_games_argument_changes_the_play(name, key):
    beside = BESIDE.get((name, key), {})
    assert not same_play(play_game(name, beside), play_game(name, beside | {key: GAME_VALUES[name][key]}))


@pytest.mark.parametrize("name, key", NO_SUCH_TRIP)
def test_a_trip_that_cannot_be_made_is_refused(name, key):
    with pytest.raises(InputError, match=key):
        play_game(name, {key: GAME_VALUES[name][key]})


@pytest.mark.parametrize(
    "name, beside, key",
    [
        ("experts", {"adversary": "majority"}, "edge"),
        ("experts", {"adversary": "leader"}, "experts"),
        ("experts", {"adversary": "random"}, "period"),
        ("grid", {"traffic": "rush"}, "drivers"),
        ("grid", {"traffic": "rush"}, "ceiling"),
        ("grid", {"traffic": "rush"}, "routes"),
        ("grid", {"traffic": "rush"}, "demand"),
        ("grid", {"source": 1, "target": 14}, "demand"),
        ("city", ONE_TRIP, "demand"),
        ("city", ONE_TRIP, "zones"),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else value,
)
def test_one_argument_does_not_silence_another(name, beside, key):
    usual = play_game(name, beside)
    try:
        changed = play_game(name, beside | {key: GAME_VALUES[name][key]})
    except InputError as error:
        assert key in str(error)
    else:
        assert not same_play(usual, changed), f"{key} was accepted and ignored"


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_refuses_any_other_argument(name):
    for key in {"eta", "epsilon", "switches", "nonsense", *SHARED} - parameters(AGENTS[name]):
        with pytest.raises(InputError, match=key):
            make_agent(f"{name}:{key}=1")
        with pytest.raises(InputError, match=key):
            AGENTS[name](**{key: 1})


@pytest.mark.parametrize("name", MAKERS)
def test_a_game_refuses_any_other_argument(name):
    for key in {"seed", "size", "drivers", "loss", "nonsense"} - parameters(MAKERS[name]):
        with pytest.raises(InputError, match=key):
            arena.load_game(f"{name}:{key}=1")
        with pytest.raises(InputError, match=key):
            arena.load_game(name, **{key: 1})
