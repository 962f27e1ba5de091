"""Flows and programs by multiplicative weights, beside exact solvers."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.csgraph import maximum_flow

import arena
from arena.formats.mps import load_program
from benchmarks.timing import DATA, Row, network, timed

METHODS = {"HiGHS simplex": "highs-ds", "HiGHS interior point": "highs-ipm"}
PATIENCE = 120  # seconds; a method that needs more is not the best one


def best_of_highs(**program):
    times = {
        name: timed(lambda method=method: linprog(**program, method=method, options={"time_limit": PATIENCE}), 0)
        for name, method in METHODS.items()
    }
    name = min((name for name in times if times[name][1].success), key=lambda name: times[name][0])
    return name, times[name][0], times[name][1].fun


def concurrent_program(roads):
    """A flow for each origin and link, and last the multiple of the demand."""
    links, nodes, trips = len(roads.tail), len(roads.nodes), roads.trips
    origins, commodity = np.unique(trips.origin, return_inverse=True)
    ends = np.concatenate([roads.head, roads.tail]), np.tile(np.arange(links), 2)
    incidence = sparse.csr_array((np.repeat([1.0, -1.0], links), ends), shape=(nodes, links))
    supply = np.zeros((len(origins), nodes))
    np.add.at(supply, (commodity, trips.destination), -trips.demand)
    np.add.at(supply, (commodity, trips.origin), trips.demand)
    balance = sparse.hstack([sparse.kron(sparse.eye_array(len(origins)), incidence), supply.reshape(-1, 1)])
    sharing = sparse.hstack([sparse.eye_array(links)] * len(origins) + [np.zeros((links, 1))])
    objective = np.append(np.zeros(len(origins) * links), -1)
    return {
        "c": objective,
        "A_ub": sharing,
        "b_ub": roads.costs.capacity,
        "A_eq": balance,
        "b_eq": np.zeros(supply.size),
    }


def concurrent_row(name, target):
    roads = network(name)
    seconds, flow = timed(lambda: arena.concurrent_flow(roads, epsilon=0.01))
    peer, theirs, value = best_of_highs(**concurrent_program(roads))
    assert flow.status == "solved" and flow.lower <= -value * (1 + 1e-7) and -value <= flow.upper
    return Row(f"Concurrent flow to 1%, {name}", seconds, f"{peer}, exact", theirs, target)


def max_flow_row(file):
    roads = arena.load_network(DATA / "flows" / file)
    graph = sparse.csr_array(
        (roads.costs.capacity.astype(np.int32), (roads.tail, roads.head)), shape=(len(roads.nodes),) * 2
    )
    theirs, value = timed(lambda: maximum_flow(graph, roads.trips.origin[0], roads.trips.destination[0]).flow_value)
    seconds, flow = timed(lambda: arena.max_flow(roads))
    assert flow.lower <= value <= flow.upper
    return Row(
        f"Max flow to 5%, {file} ({flow.status.replace('_', ' ')})", seconds, "SciPy `maximum_flow`, exact", theirs
    )


def program_row(name, solve, objective, matrix, limit):
    seconds, answer = timed(solve)
    peer, theirs, value = best_of_highs(c=objective, A_ub=matrix, b_ub=limit)
    sign = 1 if answer.summary["sense"] == "min" else -1
    assert answer.lower <= sign * value <= answer.upper
    assert answer.optimum is None or np.isclose(answer.optimum, sign * value)
    return Row(f"LP to 5%, {name} ({answer.status.replace('_', ' ')})", seconds, f"{peer}, exact", theirs)


def rows():
    yield from map(max_flow_row, ("boost_max_flow8.max", "ak-4102.max"))
    for file in "afiro.mps", "scp41.mps":
        program = load_program(DATA / "programs" / file)
        yield program_row(file, lambda program=program: arena.solve_program(program), *program[:3])
    matrix = sparse.random_array((3000, 6000), density=0.01, rng=np.random.default_rng(0), format="csr")
    c, b = np.ones(6000), np.ones(3000)
    yield program_row("random packing 3000x6000", lambda: arena.maximize(c, matrix, b), -c, matrix, b)
    yield concurrent_row("SiouxFalls", None)
    yield concurrent_row("Chicago-Sketch", 30)
