"""The built-in networks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from arena.core.checks import flag, number, whole, within_limit
from arena.networks.network import MAX_NODES, Network


def pigou(power: int = 1, toll: float = 0.0, demand: float = 1.0) -> Network:
    """A wide road of time 1 beside a narrow one whose time is its flow (to a power)."""
    narrow = {"name": "narrow", "polynomial": [0] * whole("power", power, 1, 20) + [1], "toll": number("toll", toll)}
    links = [{"from": "s", "to": "t", "name": "wide", "cost": 1}, {"from": "s", "to": "t", **narrow}]
    return Network(links, demand=demand, positions={"s": (0, 0), "t": (1, 0)}, name="pigou")


def braess(shortcut: bool = True, demand: float = 1.0) -> Network:
    """Two routes that take 1.5 in equilibrium, and a free shortcut that makes every trip take 2."""
    links = [("s", "a", 0, 1), ("a", "t", 1, 0), ("s", "b", 1, 0), ("b", "t", 0, 1)]
    if flag("shortcut", shortcut):
        links.append(("a", "b", 0, 0))
    table = pd.DataFrame(links, columns=["from", "to", "cost", "slope"])
    return Network(table, demand=demand, positions={"s": (0, 0), "a": (1, 1), "b": (1, -1), "t": (2, 0)}, name="braess")


def grid(
    rows: int = 4, columns: int | None = None, seed: int = 0, two_way: bool = False, demand: float = 1.0
) -> Network:
    """From one corner of a grid to the opposite one, on links with random affine times."""
    links, places = _lattice(rows, rows if columns is None else columns, flag("two_way", two_way))
    random = np.random.default_rng(whole("seed", seed, 0))
    links["cost"] = random.uniform(0.5, 1.5, len(links))
    links["slope"] = random.uniform(0.5, 1.5, len(links))
    return Network(links, source=0, target=len(places) - 1, demand=demand, nodes=places, positions=places, name="grid")


def city(size: int = 10, zones: int = 16, seed: int = 0, demand: float = 1.0) -> Network:
    """Two-way BPR streets with a faster road every third block, and trips between all zones."""
    links, places = _lattice(size, size, True)
    random = np.random.default_rng(whole("seed", seed, 0))
    size = int(size)
    tail, head = links["from"].to_numpy(), links["to"].to_numpy()
    main = np.where(tail // size == head // size, tail // size, tail % size) % 3 == 1
    links["free_flow_time"] = random.uniform(0.8, 1.2, len(links)) * np.where(main, 1.0, 2.0)
    links["capacity"] = np.where(main, 1800.0, 600.0)
    centres = random.choice(len(places), min(whole("zones", zones, 2, 2000), len(places)), replace=False)
    people = random.lognormal(0, 0.5, len(centres))
    gravity = np.outer(people, people) * (1 - np.eye(len(centres)))
    amounts = gravity.ravel() * (2000 * size * number("demand", demand, strict=True) / gravity.sum())
    trips = {"origin": np.repeat(centres, len(centres)), "destination": np.tile(centres, len(centres))}
    return Network(links, pd.DataFrame({**trips, "demand": amounts}), nodes=places, positions=places, name="city")


def _lattice(rows: Any, columns: Any, two_way: bool) -> tuple[pd.DataFrame, dict[int, tuple[int, int]]]:
    rows, columns = whole("rows", rows, 2), whole("columns", columns, 2)
    within_limit("nodes", rows * columns, MAX_NODES)
    node = np.arange(rows * columns).reshape(rows, columns)
    ends = np.concatenate([[node[:, :-1].ravel(), node[:, 1:].ravel()], [node[:-1].ravel(), node[1:].ravel()]], axis=1)
    tail, head = np.concatenate([ends, ends[::-1]], axis=1) if two_way else ends
    return pd.DataFrame({"from": tail, "to": head}), {k: (k % columns, -(k // columns)) for k in range(node.size)}


NETWORKS: dict[str, Callable[..., Network]] = {"pigou": pigou, "braess": braess, "grid": grid, "city": city}
