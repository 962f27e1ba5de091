"""Kernels of traffic assignment: path-based gradient projection with Newton steps."""

import math

import numpy as np

from arena.core.compiled import Floats, Indices, Ints, Matrix, Struct, helper, kernel, signed
from arena.core.compiled.vectors import add, assign, dot, fill
from arena.networks.demand import Demand, search_from
from arena.networks.latency import Latency, cost_and_slope

DONE, NO_ROOM, NO_ROUTE = range(3)


class Pool(Struct):
    """Paths in use, grouped by pair. Each sweep copies those that still carry flow into a second pool."""

    first: Indices  # pair k has paths first[k] to first[k + 1]
    start: Indices  # path p has links[start[p]:start[p + 1]], from the destination backwards
    links: Indices
    flow: Floats
    toll: Floats  # what the path's class pays on it beyond the links' common costs


class Assignment(Struct):
    demand: Demand
    latency: Latency
    old: Pool
    new: Pool
    flow: Floats
    cost: Floats
    slope: Floats
    tolls: Matrix  # class, link; empty if all pay the same
    origin_class: Ints
    own_cost: Floats  # the links' costs to the class in hand; without classes, `cost` itself
    mark: Ints
    changed: Indices
    split: Indices  # the pairs with more than one path
    splits: int
    paid: float
    excess: float  # over what the same trips would pay on shortest paths


@helper
def reprice(work: Assignment, link: int) -> None:
    """Bring a link's cost and slope up to date with its flow."""
    work.cost[link], work.slope[link] = cost_and_slope(work.latency, link, work.flow[link])


@helper
def path_cost(pool: Pool, cost: Floats, path: int) -> float:
    """What a path costs its class."""
    links = pool.links
    total = float(pool.toll[path])
    for k in range(pool.start[path], pool.start[path + 1]):
        total += cost[links[k]]
    return total


@helper
def reload_links(work: Assignment) -> None:
    """Sum the links' flows afresh from the paths, so that rounding does not build up, and price them."""
    old = work.old
    fill(work.flow, 0.0)
    for path in range(old.first[len(work.demand.amount)]):
        for k in range(old.start[path], old.start[path + 1]):
            work.flow[old.links[k]] += old.flow[path]
    for link in range(len(work.cost)):
        reprice(work, link)


@helper
def keep_used_paths(work: Assignment, pair: int, shortest: float, paths: int, end: int) -> tuple[int, int, float]:
    """Copy a pair's paths with flow into the new pool, which has that many paths and links, and count their excess.

    Returns the pool's new sizes, and the least cost among those paths.
    """
    old, new, cost = work.old, work.new, work.cost
    known = math.inf
    for path in range(old.first[pair], old.first[pair + 1]):
        if old.flow[path] > 0:
            length = new.toll[paths] = old.toll[path]
            for k in range(old.start[path], old.start[path + 1]):
                new.links[np.uint64(end)] = old.links[k]
                end += 1
                length += cost[old.links[k]]
            new.flow[paths] = old.flow[path]
            new.start[paths + 1] = end
            paths += 1
            work.excess += old.flow[path] * (length - shortest)
            known = min(known, length)
    return paths, end, known


@helper
def add_shortest_path(work: Assignment, origin: int, node: int, amount: float, path: int, end: int) -> int:
    """Write the last search's path to a node into the new pool, with that flow. Returns the end of its links."""
    graph = work.demand.graph
    new = work.new
    new.toll[path] = 0.0
    while node != work.demand.origins[origin]:
        if len(work.tolls):
            new.toll[path] += work.tolls[work.origin_class[origin], graph.via[node]]
        new.links[np.uint64(end)] = graph.via[node]
        end += 1
        work.flow[graph.via[node]] += amount
        node = graph.tail[graph.via[node]]
    new.flow[path] = amount
    new.start[path + 1] = end
    return end


@helper
def search_for_class(work: Assignment, origin: int) -> None:
    """Search from an origin, under the costs of its class."""
    if len(work.tolls):
        assign(work.own_cost, 1.0, work.cost)
        add(work.own_cost, 1.0, work.tolls[work.origin_class[origin]])
    search_from(work.demand, origin, work.own_cost, True)


@kernel
def sweep(loading: int, work: Assignment) -> int:
    """Measure the gap, and add each pair's shortest path. When `loading`, put the demand on it."""
    demand, old, new = work.demand, work.old, work.new
    graph = demand.graph
    reload_links(work)
    paths = end = 0  # the new pool's sizes
    work.splits = 0
    work.paid = dot(work.flow, work.cost) + dot(old.flow[: old.first[len(demand.amount)]], old.toll)
    work.excess = 0.0
    for origin in range(len(demand.origins)):
        search_for_class(work, origin)
        for pair in range(demand.first_pair[origin], demand.first_pair[origin + 1]):
            target = demand.destination[pair]
            shortest = graph.distance[target]
            kept = signed(old.start[old.first[pair + 1]]) - signed(old.start[old.first[pair]])
            if end + kept + len(graph.distance) > len(new.links):
                return NO_ROOM
            if shortest == math.inf:
                return NO_ROUTE
            paths, end, known = keep_used_paths(work, pair, shortest, paths, end)
            if known > shortest * (1 + 1e-14):
                amount = demand.amount[pair] if loading else 0.0
                end = add_shortest_path(work, origin, target, amount, paths, end)
                paths += 1
            new.first[pair + 1] = paths
            if paths > new.first[pair] + 1:
                work.split[work.splits] = pair
                work.splits += 1
        if loading:
            for at in range(1, graph.reached):
                reprice(work, signed(graph.via[graph.order[at]]))
    return DONE


@helper
def shift(work: Assignment, pool: Pool, dear: int, cheap: int) -> float:
    """Move flow to the cheaper path until both cost the same, and return the excess cost that there was."""
    links = pool.links
    mark = work.mark
    changed = work.changed
    cost = work.cost
    slope = work.slope
    for k in range(pool.start[cheap], pool.start[cheap + 1]):
        mark[links[k]] = 1
    for k in range(pool.start[dear], pool.start[dear + 1]):
        mark[links[k]] -= 1
    leaving = count = 0  # `changed` lists the links of the dear path alone, then those of the cheap path alone
    curvature = 0.0
    tolls = difference = pool.toll[dear] - pool.toll[cheap]
    for path in dear, cheap:
        leaving = count
        for k in range(pool.start[path], pool.start[path + 1]):
            link = links[k]
            sign = mark[link]
            mark[link] = 0
            changed[np.uint64(count)] = link
            count += sign != 0  # arithmetic, to avoid a branch
            difference -= sign * cost[link]
            curvature += abs(sign) * slope[link]
    if difference <= 0:
        return 0.0
    excess = difference * pool.flow[dear]
    moved = 0.0
    step = pool.flow[dear] if curvature * pool.flow[dear] <= difference else difference / curvature
    for _ in range(20):
        after = tolls
        for k in range(count):
            sign = -1 if k < leaving else 1
            work.flow[changed[k]] += sign * step
            reprice(work, changed[k])
            after -= sign * cost[changed[k]]
        moved += step
        if after > -0.5 * difference or abs(after) < 1e-13 * cost[changed[0]]:
            break
        step = -moved * min(-after / (difference - after), 0.5)  # far past the crossing, so go back along the secant
    pool.flow[dear] -= moved
    pool.flow[cheap] += moved
    return float(excess)


@kernel
def equalise(passes: int, work: Assignment, enough: float) -> None:
    """Pass over the pairs with a choice, until the excess cost on their known paths is small enough."""
    pool = work.old
    cost = work.cost
    for _ in range(passes):
        excess = 0.0
        for pair in work.split[: work.splits]:
            first, stop = signed(pool.first[pair]), signed(pool.first[pair + 1])
            cheap = first
            least = math.inf
            for path in range(first, stop):
                length = path_cost(pool, cost, path)
                if length < least:
                    cheap = path
                    least = length
            for path in range(first, stop):
                if path != cheap and pool.flow[path] > 0:
                    excess += shift(work, pool, path, cheap)
        if excess <= enough:
            break
