"""Max flow as a zero-sum game between a path and an edge."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from arena.engine.board import FORESEE, MEASURE, PLAY, Board
from arena.engine.game import Game, Layout
from arena.engine.match import Match
from arena.games.routes.base import as_network
from arena.networks.demand import make_demand, require_routes
from arena.networks.network import Network
from arena.networks.paths import Paths, make_paths, path_graph, path_space
from arena.networks.search import search
from arena_agents.core.agent import Agent, Setting
from arena_agents.core.errors import InputError
from arena_agents.core.native import Floats, Kernel, Struct, helper, kernel
from arena_agents.core.numerics import fill, largest, smallest


class Cuts(Struct):
    paths: Paths
    price: Floats  # 1 / capacity
    scratch: Floats


@helper
def priced(out: Floats, factor: float, price: Floats, amounts: Floats) -> None:
    for i in range(len(out)):
        out[i] = factor * price[i] * amounts[i]


@helper
def distance(paths: Paths, lengths: Floats) -> float:
    search(paths.graph, lengths, paths.source, paths.tree, False)
    return float(paths.graph.distance[paths.target])


@kernel
def flow_game(call: int, board: Board, rules: Cuts) -> None:
    path, edge = board.seats[0], board.seats[1]
    price, scratch = rules.price, rules.scratch
    if call == FORESEE:
        seat, other = (edge, path) if board.focus else (path, edge)
        priced(seat.signal, 1.0 - 2 * board.focus, price, other.strategy)
    elif call == PLAY:
        priced(edge.loss, -1.0, price, path.played if board.sampled else path.strategy)
        edge.bounded = edge.bounded and smallest(edge.loss) >= edge.low * (1 + 1e-12)  # a walk may use a link twice
        if board.sampled:
            fill(path.loss, 0.0)
            path.loss[edge.action] = price[edge.action]
        else:
            priced(path.loss, 1.0, price, edge.strategy)
    elif call == MEASURE:
        for averages in range(2):
            share = 1 / board.weight if averages else 1.0
            priced(scratch, share, price, edge.average if averages else edge.strategy)
            lower = distance(rules.paths, scratch)
            priced(scratch, share, price, path.average if averages else path.strategy)
            upper = largest(scratch)
            board.measures[1 - averages], board.measures[2], board.measures[3] = max(upper - lower, 0.0), lower, upper
        path.best, edge.best = distance(rules.paths, path.total), smallest(edge.total)


class FlowGame(Game):
    """One seat picks a path from source to target, the other an edge. If the edge is on the path, the path's seat pays
    it 1 / capacity. The edge's value is 1 / (max flow). A link with no capacity given has capacity 1.
    """

    kind = "flow_game"
    seats = ("path_0", "edge_0")
    measures = ("gap", "last_gap", "lower", "upper")
    preview = "losses"
    unlisted = (0,)

    def __init__(self, network: Any, *, source: Hashable = None, target: Hashable = None) -> None:
        self.network = network = as_network(network, None, source, target)
        self.name = f"flow on {network.name}"
        if len(network.trips.demand) != 1:
            raise InputError(f"the flow game is between two nodes of {network.name}; give a source and a target")
        capacity = np.nan_to_num(network.costs.capacity, nan=1.0, posinf=np.inf)
        self._links = np.flatnonzero(capacity > 1e-100)
        self._price = np.zeros(len(capacity))
        self._price[self._links] = 1 / capacity[self._links]
        require_routes(network, make_demand(network, self._links))
        self._graph = path_graph(network, self._links, network.trips.origin.item(), network.trips.destination.item())

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        links = self.network.link_names
        return Layout(
            [Setting(len(links), rounds, links, graph=self._graph), Setting(len(links), rounds, links)], [0, 0]
        )

    def install(self, match: Match) -> tuple[Kernel, Struct]:
        trips, span = self.network.trips, float(self._price.max()) or 1.0
        paths = make_paths(self.network.graph(self._links), trips.origin, trips.destination)
        match.seats.bind("space", path_space, 0)
        match.seats.bind("paths", paths, 0)
        match.seats.set(low=(0.0, -span), span=span)
        return flow_game, Cuts(paths=paths, price=self._price, scratch=np.zeros(len(self._price)))

    def outcome(self, match: Match) -> dict[str, Callable[[], pd.DataFrame]]:
        flow, picked = (match.vector("average", seat) / match.board.weight for seat in (0, 1))
        return {
            "nodes": self.network.node_table,
            "links": partial(self.network.link_table, average_flow=flow, picked=picked),
        }

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        return {"name": self.network.name}, self.network.store()

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        return cls(Network.restore(options["name"], 0.0, tables))
