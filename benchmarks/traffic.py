"""Traffic equilibria, and days of route choice."""

import contextlib
import io
import logging

import numpy as np
import pandas as pd
import pytraf
from aequilibrae import matrix, routing, traffic

import arena
from benchmarks.timing import Row, network, per_unit, timed

NETWORKS = ("SiouxFalls", "Anaheim", "Barcelona", "Chicago-Sketch")
GAP = 1e-6


def bpr(roads):
    """Free-flow time, capacity, b and power, as the peers take them."""
    free, coefficient, power, reference, *_ = roads.costs
    return np.maximum(free, 1e-12), reference, coefficient[:, 0] / np.maximum(free, 1e-12), power[:, 0]


def with_pytraf(roads):
    count, trips = len(roads.nodes), roads.trips
    peer = pytraf.Network(
        count, roads.tail, roads.head, *bpr(roads), is_centroid=roads.through == 0, allow_u_turns=True
    )
    demand = pytraf.TrafficClass(
        pytraf.Demand(count, trips.origin, trips.destination, trips.demand), extra_link_cost=roads.costs.toll
    )
    return lambda: peer.assign(demand, gap=GAP, threads=1).link_flow


def with_aequilibrae(roads):
    trips, columns = roads.trips, dict(zip(("time", "capacity", "b", "power"), bpr(roads), strict=True))
    links = pd.DataFrame({"a_node": roads.tail + 1, "b_node": roads.head + 1, "toll": roads.costs.toll, **columns})
    links = links.assign(link_id=np.arange(len(links)) + 1, direction=1, modes="c")
    zones = np.unique(np.concatenate([trips.origin, trips.destination, np.flatnonzero(roads.through == 0)]))
    table = np.zeros((len(zones), len(zones)))
    table[np.searchsorted(zones, trips.origin), np.searchsorted(zones, trips.destination)] = trips.demand
    peer = routing.Network(links, modes="c", centroids=zones + 1)
    options = {"block_centroid_flows": not roads.through.all()}
    demand = matrix.from_dict({"trips": table}, zones + 1)

    def assign():
        cars = traffic.TrafficClass(
            mode="c", cost="time", demand=demand, fixed_cost_field="toll", graph_options=options
        )
        assignment = traffic.TrafficAssignment(
            network=peer,
            classes=[cars],
            time_field="time",
            capacity_field="capacity",
            vdf=traffic.vdf.bpr,
            algorithm="bfw",
            name_mapping={"alpha": "b", "beta": "power"},
        )
        with contextlib.redirect_stderr(io.StringIO()):  # its progress bars
            result = assignment.execute(rgap=GAP, max_iterations=5000, cores=1)
        return result["PCE_tot"].to_numpy(), len(assignment.report())

    return assign


def network_rows(name):
    roads = network(name)
    seconds, ours = timed(lambda: arena.wardrop(roads, gap=GAP).flows, 9)
    (rust, flows), (frank_wolfe, (more_flows, iterations)) = (
        timed(with_pytraf(roads), 9),
        timed(with_aequilibrae(roads), 1),
    )
    assert all(abs(roads.total_time(other) / roads.total_time(ours) - 1) < 1e-3 for other in (flows, more_flows))
    peer = ("pytraf", rust) if rust < frank_wolfe else ("AequilibraE", frank_wolfe)
    yield Row(f"Wardrop equilibrium to 1e-6, {name}", seconds, *peer, 4)
    if name == "Chicago-Sketch":
        game, days = arena.RouteChoice(roads), 2000
        seconds, log = timed(lambda: arena.play(game, "hedge", days, seed=0).rounds, 0)
        assert log["last_gap"].iloc[-1] < 1e-4
        yield Row(
            f"A day of {name}'s populations, over 2,000",
            seconds / days,
            "An AequilibraE iteration",
            frank_wolfe / iterations,
            0.5,
        )


def driver_row(name, roads, drivers, seat):
    game = arena.RouteChoice(roads, drivers=drivers)
    seconds = timed(lambda: arena.play(game, "hedge", 300, seed=0).rounds, 1)[0] / 300 / drivers
    return Row(
        f"A driver's day among {drivers:,}, {name}, every day logged", seconds, "A seat in arena's 3x3 game", seat, 0.1
    )


def rows():
    logging.disable(logging.WARNING)
    for name in NETWORKS:
        yield from network_rows(name)
    seat = per_unit(lambda rounds: arena.play("random:rows=3", "hedge", rounds, seed=0))[0] / 2
    for name, roads in ("Braess", arena.load_network("braess")), ("Sioux Falls", network("SiouxFalls")):
        for drivers in 1000, 10_000, 100_000:
            yield driver_row(name, roads, drivers, seat)
