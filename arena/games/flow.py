"""Max flow as a zero-sum game between a path and an edge."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

import arena
from arena.agent.base import Agent
from arena.agent.setting import Setting
from arena.core.compiled import Floats, Kernel, Struct, helper, kernel
from arena.core.compiled.vectors import fill, largest, smallest
from arena.core.errors import InputError
from arena.engine.game import Game, LossRange, PlayRound, TraceRow
from arena.engine.stage import Layout, Stage
from arena.engine.state import FORESEE, MEASURE, PLAY, RESET, MatchState
from arena.games.matrix_rounds import GAP, LAST_GAP, LOWER, MEASURES, UPPER
from arena.games.routes.base import as_network
from arena.networks.demand import make_demand, require_routes
from arena.networks.network import Network
from arena.networks.paths import Paths, make_paths, path_graph, path_space
from arena.networks.routes import route_table
from arena.networks.search import search
from arena.solvers.flows.decompose import BestFlow


class PathsAndPrices(Struct):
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
def flow_game(call: int, state: MatchState, rules: PathsAndPrices) -> None:
    """Answer the engine's calls."""
    path, edge = state.seats[0], state.seats[1]
    price = rules.price
    if call == RESET:
        edge.outcome.voids_bound = False
    elif call == FORESEE and state.focus == 0:
        priced(path.preview, 1.0, price, edge.strategy)
    elif call == FORESEE:
        priced(edge.preview, -1.0, price, path.strategy)
    elif call == PLAY:
        priced(edge.outcome.cost, -1.0, price, path.path if state.sampled else path.strategy)
        if smallest(edge.outcome.cost) < edge.role.low * (1 + 1e-12):  # a walk may use a link twice
            edge.outcome.voids_bound = True
        if state.sampled:
            fill(path.outcome.cost, 0.0)
            path.outcome.cost[edge.action] = price[edge.action]
        else:
            priced(path.outcome.cost, 1.0, price, edge.strategy)
    elif call == MEASURE:
        lower, upper = secured(rules, 1.0, path.strategy, edge.strategy)
        state.measures[LAST_GAP] = max(upper - lower, 0.0)
        lower, upper = secured(rules, 1 / state.weight, path.ledger.average, edge.ledger.average)
        state.measures[GAP] = max(upper - lower, 0.0)
        state.measures[LOWER] = lower
        state.measures[UPPER] = upper
        path.outcome.best = distance(rules.paths, path.ledger.total)
        edge.outcome.best = smallest(edge.ledger.total)


@helper
def secured(rules: PathsAndPrices, share: float, flow: Floats, picks: Floats) -> tuple[float, float]:
    """What that share of the picks secures for the edge's seat, and what that share of the flow concedes to it."""
    priced(rules.scratch, share, rules.price, picks)
    lower = distance(rules.paths, rules.scratch)
    priced(rules.scratch, share, rules.price, flow)
    return lower, largest(rules.scratch)


def is_only_for_flow(network: Network) -> bool:
    """Whether it has capacities, and no costs or demand for route choice."""
    costs = network.costs
    has_costs = network._time_fault is not None or np.isfinite(costs.free).any()
    has_demand = network.trips.demand.tolist() not in ([], [1.0])
    return not (has_costs or has_demand or np.isnan(costs.capacity).all())


class FlowGame(Game):
    """One seat picks a path from source to target, the other an edge. If the edge is on the path, the path's seat pays
    it 1 / capacity. The edge's value is 1 / (max flow). A link with no capacity given has capacity 1.

    The network is anything that `max_flow` takes.
    """

    kind = "flow_game"
    seats = ("path_0", "edge_0")
    measures = MEASURES | {"lower": "What the edge's average secures", "upper": "What the path's average concedes"}
    preview = "losses"
    unlisted = (0,)

    def __init__(self, network: Any, source: Hashable = None, target: Hashable = None) -> None:
        if isinstance(network, str | os.PathLike):  # the readers of files build games, so they cannot be imported here
            network = arena.load_network(network, source=source, target=target)
        self.network = network = as_network(network, None, source, target)
        self.name = f"flow on {network.name}"
        if len(network.trips.demand) != 1:
            raise InputError(f"the flow game is between two nodes of {network.name}; give a source and a target")
        capacity = np.nan_to_num(network.costs.open_capacity, nan=1.0, posinf=np.inf)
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

    def loss_range(self, stage: Stage) -> LossRange:
        span = float(self._price.max()) or 1.0
        return LossRange((0.0, -span), span, clip=(math.inf, 1.0))

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        trips = self.network.trips
        paths = make_paths(self.network.graph(self._links), trips.origin, trips.destination)
        stage.seats.bind("space", path_space, 0)
        stage.seats.bind("paths", paths, 0)
        return flow_game, PathsAndPrices(paths=paths, price=self._price, scratch=np.zeros(len(self._price)))

    def standard_field(self, seat: int, mode: str) -> list[Any]:
        return ["best-response"] if seat else super().standard_field(seat, mode)

    def outcome(self, stage: Stage) -> dict[str, Callable[[], pd.DataFrame]]:
        flow, picked = (stage.vector("average", seat) / stage.state.weight for seat in (0, 1))
        return {
            "nodes": self.network.node_table,
            "links": partial(self.network.link_table, average_flow=flow, picked=picked),
            "paths": partial(self._path_table, flow),
        }

    def _path_table(self, average_flow: Floats) -> pd.DataFrame:
        """The average unit of flow, taken apart into paths, and scaled until the fullest link is just full."""
        network = self.network
        unit = network._replace(costs=network.costs._replace(capacity=np.ones(len(average_flow))))
        found = BestFlow(unit, make_demand(network, self._links), concurrent=True)
        found.offer(np.append(average_flow, 1.0))
        share = found.flow / found.flow.sum()
        fullest = (found.by_link * self._price).max() / found.flow.sum()
        flow = share / fullest if fullest else np.full(len(share), np.inf)
        table = route_table(network, found.links, found.starts, share=share, flow=flow)
        return table.sort_values("flow", ascending=False, kind="stable", ignore_index=True)

    def trace_round(self, stage: Stage, play: PlayRound) -> list[TraceRow]:
        path, edge = play()
        links = self.network.link_names
        row: TraceRow = {"weight": dict(zip(links, edge.strategy, strict=True))}
        used = stage.vector("path", 0) if stage.state.sampled else path.strategy
        if stage.state.sampled or np.isin(used, (0, 1)).all():
            row["path"] = self._spelt_path(used)
        else:
            row["flow"] = dict(zip(links, used, strict=True))
        if edge.action >= 0:
            row["edge"] = links[edge.action]
        bounds = dict(zip(self.measures, stage.state.measures, strict=True))
        return [row | {"paid": path.paid, "lower": bounds["lower"], "upper": bounds["upper"]}]

    def _spelt_path(self, used: Floats) -> str:
        network = self.network
        onward = dict(zip(network.tail[used > 0].tolist(), network.head[used > 0].tolist(), strict=True))
        nodes = [network.trips.origin.item()]
        while nodes[-1] in onward:
            nodes.append(onward.pop(nodes[-1]))
        return ">".join(str(network.nodes[node]) for node in nodes)

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        return {"name": self.network.name}, self.network.store()

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        return cls(Network.restore(options["name"], 0.0, tables))
