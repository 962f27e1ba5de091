"""The tables of a crowd's match as it stands: its links, routes and classes."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from arena.core.compiled import Floats
from arena.games.routes.crowd_setup import classes_of
from arena.games.routes.references import Reference
from arena.games.routes.roads import CongestionState, UserClass
from arena.networks.classes import DriverClass
from arena.networks.network import Network
from arena.networks.routes import links_of, route_table


def crowd_tables(
    reference: Reference, classes: Sequence[DriverClass], roads: CongestionState, weight: float
) -> dict[str, Callable[[], pd.DataFrame]]:
    """`reference` is of the last day's period, whose rounds have that weight. The numbers are copied at once."""
    network = reference.network
    time = roads.time.copy()
    flows = {"flow": roads.flow.copy(), "average_flow": roads.flow_total / weight}
    members = classes_of(roads)
    by_class = [users.flow.copy() for users in members]
    class_flows = {f"flow_{each.name}": flow for each, flow in zip(classes, by_class, strict=False)}
    parts = [_route_maker(network, users, weight) for users in members]
    tables: dict[str, Callable[[], pd.DataFrame]] = {
        "nodes": network.node_table,
        "links": lambda: network.link_table(**flows, time=time, **class_flows),
        "routes": functools.partial(_routes, parts, classes),
    }
    if classes:
        tables["classes"] = functools.partial(_classes, reference, classes, by_class, time)
    return tables


def _route_maker(network: Network, users: UserClass, weight: float) -> Callable[[], pd.DataFrame]:
    routes = users.routes
    cost = users.cost.copy()
    used = np.flatnonzero(routes.total[: routes.size] > 0)
    flows = {"flow": routes.flow[used], "average_flow": routes.total[used] / weight}

    def table() -> pd.DataFrame:
        links, starts = links_of(routes, used)
        return route_table(network, links, starts, **flows, cost=np.add.reduceat(cost[links], starts[:-1]))

    return table


def _routes(parts: Sequence[Callable[[], pd.DataFrame]], classes: Sequence[DriverClass]) -> pd.DataFrame:
    tables = [part() for part in parts]
    for each, table in zip(classes, tables, strict=False):
        table.insert(2, "class", each.name)
    return pd.concat(tables).sort_values(["origin", "destination"], kind="stable", ignore_index=True)


def _classes(
    reference: Reference, classes: Sequence[DriverClass], flows: Sequence[Floats], time: Floats
) -> pd.DataFrame:
    """Each class's mean trip on the last day, beside its cost at the equilibrium."""
    network = reference.network
    rows = []
    for each, trips, flow, least in zip(classes, reference.classes, flows, reference.selfish_costs, strict=True):
        demand = trips.trips(network).demand
        trip_time = flow[flow > 0] @ time[flow > 0] / demand.sum()
        toll = flow @ network.costs.toll / demand.sum()
        rows.append(
            {
                "class": each.name,
                "share": demand.sum() / reference.demand,
                "value_of_time": each.value_of_time,
                "trip_time": trip_time,
                "toll": toll,
                "trip_cost": trip_time + toll / each.value_of_time,
                "equilibrium_trip_cost": np.average(least, weights=demand),
            }
        )
    return pd.DataFrame(rows)
