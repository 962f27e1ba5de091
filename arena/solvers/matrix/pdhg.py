"""Rough equilibria by restarted primal-dual hybrid gradient steps with an adaptive step size.

The method is that of Applegate et al., arXiv:2501.07018. The matrix is rounded to 16 bits, and held twice over so that
each product reads only the rows or columns that are in play.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from arena.core.compiled import ArrayOf, Floats, Singles, Struct, helper, kernel
from arena.core.compiled.vectors import add, assign, fill, largest, project, smallest

TILE = 32
LEVELS = 55440  # divisible by 1 to 12, so that games of small whole payoffs are held exactly


class Side(Struct):
    """A player: its strategy, and what that strategy gives each of the opponent's actions."""

    matrix: Annotated[NDArray[np.int16], ArrayOf("int16", 2)]  # own actions by the opponent's
    point: Floats
    product: Floats
    next_point: Floats
    next_product: Floats
    point_sum: Floats
    product_sum: Floats
    buffer: Singles


class Saddle(Struct):
    payoff: Floats
    most: float
    span: float
    row: Side
    column: Side
    step: float
    steps: int
    restarted_at: int
    restart_gap: float
    weight: float
    gap: float
    target: float


@helper
def multiply(side: Side) -> None:
    """next_product = next_point' matrix, four rows in play at a time."""
    matrix = side.matrix
    point = side.next_point
    out = side.buffer
    for j in range(len(out)):
        out[j] = 0.0
    a = b = c = 0  # the last three rows in play
    held = 0  # how many of them are still to be added
    for d in range(len(point)):
        if point[d] > 0:
            if held == 3:
                wa, wb, wc, wd = np.float32(point[a]), np.float32(point[b]), np.float32(point[c]), np.float32(point[d])
                for j in range(len(out)):
                    out[j] += (
                        wa * np.float32(matrix[a, j])
                        + wb * np.float32(matrix[b, j])
                        + wc * np.float32(matrix[c, j])
                        + wd * np.float32(matrix[d, j])
                    )
            a, b, c = b, c, d
            held = (held + 1) % 4
    for left in range(held):
        d = c if left == 0 else b if left == 1 else a
        wd = np.float32(point[d])
        for j in range(len(out)):
            out[j] += wd * np.float32(matrix[d, j])
    for j in range(len(out)):
        side.next_product[j] = out[j] * (1 / LEVELS)


@helper
def accept(side: Side, step: float) -> None:
    """Move to the next point, which counts in the average with the step's size."""
    assign(side.point, 1.0, side.next_point)
    assign(side.product, 1.0, side.next_product)
    add(side.point_sum, step, side.point)
    add(side.product_sum, step, side.product)


@helper
def restart(side: Side, from_average: bool, weight: float) -> None:
    """Begin a new average, from the old one if that is the better point."""
    if from_average:
        assign(side.point, 1 / weight, side.point_sum)
        assign(side.product, 1 / weight, side.product_sum)
    fill(side.point_sum, 0.0)
    fill(side.product_sum, 0.0)


@helper
def convert(saddle: Saddle) -> None:
    """Write the row player's losses, scaled to [-1/2, 1/2] and counted in levels, into both sides."""
    payoff = saddle.payoff
    by_row = saddle.row.matrix
    by_column = saddle.column.matrix
    most = saddle.most
    gain = 1 / saddle.span
    rows, columns = by_row.shape
    for top in range(0, rows, TILE):
        for i in range(top, min(top + TILE, rows)):
            source = payoff[i * columns : (i + 1) * columns]
            row = by_row[i]
            for j in range(columns):
                row[j] = np.int32((most - source[j]) * gain * LEVELS + 0.5) - LEVELS // 2
        for j in range(columns):
            for k in range(np.uint64(top), np.uint64(min(top + TILE, rows))):
                by_column[j, k] = by_row[k, j]


@helper
def try_step(row: Side, column: Side, step: float) -> float:
    """Write each side's next point, and return the largest step for which that move is safe."""
    for side in row, column:
        assign(side.next_point, 1.0, side.point)
    add(row.next_point, -step, column.product)
    project(row.next_point)
    multiply(row)
    add(column.next_point, 2 * step, row.next_product)
    add(column.next_point, -step, row.product)
    project(column.next_point)
    multiply(column)
    moved = coupling = 0.0
    for i in range(len(row.point)):
        moved += (row.next_point[i] - row.point[i]) ** 2
    for j in range(len(column.point)):
        moved += (column.next_point[j] - column.point[j]) ** 2
        coupling += (row.next_product[j] - row.product[j]) * (column.next_point[j] - column.point[j])
    return moved / (2 * abs(coupling)) if coupling else math.inf


@kernel
def iterate(most_steps: int, saddle: Saddle) -> None:
    """Step until the gap is at most the target. The best point is then in each side's `point`."""
    row, column = saddle.row, saddle.column
    if saddle.steps == 0:
        convert(saddle)
        for side in row, column:
            fill(side.next_point, 1 / len(side.point))
            multiply(side)
            accept(side, 0.0)
    while saddle.gap > saddle.target and saddle.steps < most_steps:
        saddle.steps += 1
        step, steps = saddle.step, saddle.steps
        limit = try_step(row, column, step)
        saddle.step = min((1 - (steps + 1) ** -0.3) * limit, (1 + (steps + 1) ** -0.6) * step, 1e6)
        if step > limit:
            continue
        saddle.weight += step
        for side in row, column:
            accept(side, step)
        current = largest(row.product) - smallest(column.product)
        average = (largest(row.product_sum) - smallest(column.product_sum)) / saddle.weight
        saddle.gap = min(current, average)
        if saddle.gap <= max(0.2 * saddle.restart_gap, saddle.target) or steps - saddle.restarted_at >= 0.36 * steps:
            for side in row, column:
                restart(side, average < current, saddle.weight)
            saddle.weight = 0.0
            saddle.restart_gap = saddle.gap
            saddle.restarted_at = steps


def make_saddle(payoff: Floats, most: float, span: float) -> Saddle:
    sides = []
    for own, other in payoff.shape, payoff.shape[::-1]:
        side = Side(matrix=np.empty((own, other), np.int16), buffer=np.zeros(other))
        side.point, side.next_point, side.point_sum = np.zeros((3, own))
        side.product, side.next_product, side.product_sum = np.zeros((3, other))
        sides.append(side)
    step = max(payoff.shape) ** -0.5
    return Saddle(payoff=payoff.ravel(), most=most, span=span, row=sides[0], column=sides[1], step=step, gap=math.inf)
