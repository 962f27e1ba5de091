"""A round of a matrix game, in compiled code."""

from __future__ import annotations

from arena.core.compiled import Floats, Matrix, Struct, helper, kernel
from arena.core.compiled.vectors import fill, largest, smallest
from arena.engine.observe import show_play
from arena.engine.state import FULL, MEASURE, PLAY, RESET, MatchState, SeatState

MEASURES = {
    "gap": "Duality gap of the average play",
    "last_gap": "Duality gap of the current play",
    "lower": "What the first seat's average secures",
    "upper": "What the second seat's average concedes",
}
GAP, LAST_GAP, LOWER, UPPER = range(4)


class Payoffs(Struct):
    payoff: Matrix
    transposed: Matrix  # so that sampled play reads a column as it reads a row
    least: float
    constant: float
    by_row: Floats
    by_column: Floats


@helper
def products(rules: Payoffs, x: Floats, y: Floats) -> None:
    """With B = payoff - least, write B y and x'B in one pass. The shift keeps a constant game exact."""
    payoff = rules.payoff
    least = rules.least
    by_row, by_column = rules.by_row, rules.by_column
    rows, columns = payoff.shape
    fill(by_column, 0.0)
    for block in range(rows // 4):
        i = 4 * block
        x0, x1, x2, x3 = x[i], x[i + 1], x[i + 2], x[i + 3]
        sum0 = sum1 = sum2 = sum3 = 0.0
        for j in range(columns):
            b0, b1 = payoff[i, j] - least, payoff[i + 1, j] - least
            b2, b3 = payoff[i + 2, j] - least, payoff[i + 3, j] - least
            sum0, sum1, sum2, sum3 = sum0 + b0 * y[j], sum1 + b1 * y[j], sum2 + b2 * y[j], sum3 + b3 * y[j]
            by_column[j] += b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3
        by_row[i], by_row[i + 1], by_row[i + 2], by_row[i + 3] = sum0, sum1, sum2, sum3
    for i in range(rows - rows % 4, rows):
        x0 = x[i]
        sum0 = 0.0
        for j in range(columns):
            b0 = payoff[i, j] - least
            sum0 += b0 * y[j]
            by_column[j] += b0 * x0
        by_row[i] = sum0


@helper
def affine(out: Floats, offset: float, sign: float, values: Floats) -> None:
    for i in range(len(out)):
        out[i] = offset + sign * values[i]


@helper
def show_opponent(seat: SeatState, opponent: SeatState, sampled: bool) -> None:
    if sampled:
        seat.outcome.opponent = opponent.action
    if len(seat.outcome.context) and seat.role.feedback == FULL:
        show_play(seat.outcome.context, opponent, sampled)


@kernel
def matrix_game(call: int, state: MatchState, rules: Payoffs) -> None:
    """Answer the engine's calls."""
    row, column = state.seats[0], state.seats[1]
    if call == RESET:
        fill(row.outcome.context, 0.0)
        fill(column.outcome.context, 0.0)
        return
    if call == PLAY:
        show_opponent(row, column, state.sampled)
        show_opponent(column, row, state.sampled)
        if state.sampled:
            affine(row.outcome.cost, 0.0, -1.0, rules.transposed[column.action])
            affine(column.outcome.cost, -rules.constant, 1.0, rules.payoff[row.action])
            return
    if call != MEASURE or state.sampled:  # mixed play has just computed these for its round
        products(rules, row.strategy, column.strategy)
    if call == MEASURE:
        measure(state, rules)
    elif call == PLAY:
        affine(row.outcome.cost, -rules.least, -1.0, rules.by_row)
        affine(column.outcome.cost, rules.least - rules.constant, 1.0, rules.by_column)
    elif state.focus == 0:
        affine(row.preview, 0.0, -1.0, rules.by_row)
    else:
        affine(column.preview, 0.0, 1.0, rules.by_column)


@helper
def measure(state: MatchState, rules: Payoffs) -> None:
    """`by_row` and `by_column` are those of the current strategies."""
    row, column = state.seats[0], state.seats[1]
    measures = state.measures
    measures[LAST_GAP] = max(largest(rules.by_row) - smallest(rules.by_column), 0.0)
    products(rules, row.ledger.average, column.ledger.average)
    lower = smallest(rules.by_column) / state.weight
    upper = largest(rules.by_row) / state.weight
    measures[GAP] = max(upper - lower, 0.0)
    measures[LOWER] = rules.least + lower
    measures[UPPER] = rules.least + upper
    for seat in row, column:
        seat.outcome.best = smallest(seat.ledger.total)
