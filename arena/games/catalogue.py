"""Games by name. A maker's docstring and parameters are what `arena list` shows."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from arena.core.arrays import MAX_CELLS
from arena.core.checks import whole, within_limit
from arena.core.errors import InputError
from arena.core.text import build, spell
from arena.engine.game import CATALOGUE, Game
from arena.games.experts import ExpertAdvice
from arena.games.flow import FlowGame
from arena.games.matrix import MatrixGame
from arena.games.normal_form import NormalForm
from arena.games.normal_form.public_goods import PublicGoods
from arena.games.routes import RouteChoice
from arena.networks.generated import NETWORKS, grid
from arena.networks.network import Network

ROUTE_KEYS = ("drivers", "traffic", "routes", "ceiling", "events", "classes", "source", "target")


def rps(size: int = 3) -> MatrixGame:
    """Rock-paper-scissors of any odd size: each action beats half of the others."""
    size = whole("size", size)
    if size % 2 == 0:
        raise InputError(f"rps needs an odd size, so that every action is as good as the others, not {size}")
    within_limit("cells", size**2, MAX_CELLS)
    ahead = np.subtract.outer(np.arange(size), np.arange(size)) % size
    labels = ["rock", "paper", "scissors", "spock", "lizard"][:size] if size <= 5 else None
    return MatrixGame(payoff=np.where(ahead == 0, 0, np.where(ahead % 2, 1, -1)), rows=labels, columns=labels)


def matching_pennies() -> MatrixGame:
    """The row player wins if the two coins match."""
    return MatrixGame(payoff=[[1, -1], [-1, 1]], rows=["heads", "tails"], columns=["heads", "tails"])


def lopsided() -> MatrixGame:
    """A 2x3 game of value 20/7, whose equilibrium is far from uniform."""
    return MatrixGame(payoff=[[30, -10, 20], [-10, 20, -20]], rows="12", columns="ABC")


def blotto(soldiers: int = 5, fields: int = 3, opponent: int | None = None) -> MatrixGame:
    """Colonel Blotto: the payoff is fields won minus fields lost. `opponent` is the other side's soldiers."""
    fields = whole("fields", fields, 1, 1000)
    armies = [whole("soldiers", army, 0, 10**6) for army in (soldiers, soldiers if opponent is None else opponent)]
    counts = [math.comb(army + fields - 1, fields - 1) for army in armies]
    within_limit("cells", min(counts[0] * counts[1], 10**19), MAX_CELLS, "use fewer soldiers or fields")
    within_limit("cells times fields", min(counts[0] * counts[1] * fields, 10**19), 20 * MAX_CELLS)
    within_limit("plans times fields", max(counts) * fields, MAX_CELLS)
    rows, columns = (_deployments(army, fields) for army in armies)
    payoff = np.zeros(counts, np.int32)
    for field in range(fields):
        payoff += np.sign(np.subtract.outer(rows[:, field], columns[:, field]))
    names = [["-".join(map(str, plan)) for plan in side.tolist()] for side in (rows, columns)]
    return MatrixGame(payoff=payoff, rows=names[0], columns=names[1])


def _deployments(soldiers: int, fields: int) -> Any:
    bars = np.array(list(itertools.combinations(range(soldiers + fields - 1), fields - 1)), np.int32)
    return (np.diff(bars, axis=1, prepend=-1, append=soldiers + fields - 1) - 1).astype(np.int32)


def random(rows: int = 10, columns: int | None = None, seed: int = 0) -> MatrixGame:
    """Payoffs uniform on [-1, 1]."""
    shape = whole("rows", rows), whole("columns", rows if columns is None else columns)
    within_limit("cells", shape[0] * shape[1], MAX_CELLS)
    return MatrixGame(payoff=np.random.default_rng(whole("seed", seed, 0)).uniform(-1, 1, shape))


def _symmetric(payoff: list[list[float]], actions: list[str]) -> NormalForm:
    return NormalForm([payoff, np.transpose(payoff)], actions=actions)


def prisoners_dilemma() -> NormalForm:
    """Each does better by defecting, and both do worse. The payoffs are Axelrod's."""
    return _symmetric([[3, 0], [5, 1]], ["cooperate", "defect"])


def chicken() -> NormalForm:
    """Each would like the other to swerve. With Aumann's payoffs, a correlated equilibrium beats every Nash one."""
    return _symmetric([[6, 2], [7, 0]], ["swerve", "dare"])


def stag_hunt() -> NormalForm:
    """The stag needs both hunters, and the hare is safe."""
    return _symmetric([[4, 0], [3, 3]], ["stag", "hare"])


def shapley() -> NormalForm:
    """Shapley's game, in which fictitious play cycles: one player wants to match, the other to be one ahead."""
    return NormalForm([np.eye(3), np.roll(np.eye(3), 1, axis=1)])


def experts(
    adversary: str = "random", experts: int | None = None, edge: float | None = None, period: int | None = None
) -> Game:
    """Expert advice against an adversary: random, switching, majority or leader."""
    return ExpertAdvice(adversary=adversary, experts=experts, edge=edge, period=period)


def flow(rows: int = 4, columns: int | None = None) -> Game:
    """The flow game on a grid with unit capacities, whose max flow is 2."""
    return FlowGame(grid(rows, columns))


def _on_network(make: Callable[..., Network], drivers: int | None) -> Callable[..., Game]:
    """A maker that takes the network's parameters, and those of the route game."""

    @functools.wraps(make, assigned=("__doc__",))
    def maker(**arguments: Any) -> Game:
        options = {key: arguments.pop(key) for key in ROUTE_KEYS if key in arguments}
        crowd = {"drivers": drivers} if options.get("traffic") is None else {}
        one_trip = (options.get("source"), options.get("target")) != (None, None)
        if one_trip and "zones" in arguments:
            raise InputError("source and target make one trip in place of those between the zones; leave out zones")
        if (one_trip or not crowd) and "demand" in arguments:
            options["demand"] = arguments.pop("demand")
        return RouteChoice(make(**arguments), **crowd | options)

    vars(maker)["further_keys"] = ROUTE_KEYS
    return maker


def from_catalogue(name: str, arguments: dict[str, Any]) -> Game:
    maker = CATALOGUE.find(name)
    spelt = {key: value for key, value in arguments.items() if key not in ("events", "classes")}  # tables, not text
    return build(name, maker, arguments, getattr(maker, "further_keys", ())).renamed(spell(name, spelt))


_MAKERS: dict[str, Callable[..., Game]] = {
    "rps": rps,
    "matching-pennies": matching_pennies,
    "lopsided": lopsided,
    "blotto": blotto,
    "random": random,
    "prisoners-dilemma": prisoners_dilemma,
    "chicken": chicken,
    "stag-hunt": stag_hunt,
    "shapley": shapley,
    "public-goods": PublicGoods,
    "experts": experts,
    "flow": flow,
    **{name: _on_network(make, 100 if name in ("pigou", "braess") else None) for name, make in NETWORKS.items()},
}
for _name, _maker in _MAKERS.items():
    CATALOGUE.setdefault(_name, _maker)  # a user's game that came first keeps its name
