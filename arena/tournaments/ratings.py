"""Ratings from pairwise results: Bradley-Terry and Nash averaging."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from arena.core.arrays import checked_matrix
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.core.labels import matching_order, require_distinct
from arena.solvers.matrix.highs import minimise

MEAN_ELO = 1500.0


def bradley_terry(wins: Floats) -> Floats:
    """Elo ratings from wins[i, j], the times that i beat j. A draw added to each pair keeps them finite."""
    wins = wins * (1 - np.eye(len(wins)))
    wins = np.where(wins + wins.T > 0, wins + 0.5, wins)
    played = wins + wins.T
    strength = np.zeros(len(wins))
    for _ in range(200):  # Newton's method on the log-likelihood
        chance = 1 / (1 + np.exp(strength[None] - strength[:, None]))
        curvature = played * chance * (1 - chance)
        hessian = np.diag(curvature.sum(axis=1) + 1e-9) - curvature + 1.0
        step = np.linalg.solve(hessian, (wins - played * chance).sum(axis=1))
        strength += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-11:
            break
    ratings: Floats = MEAN_ELO + (strength - strength.mean()) * 400 / np.log(10)
    return ratings


def fill_cross_table(cross: Floats) -> Floats:
    """Those who never met get 0. Against one who always failed, a cell is the negative of the forfeit.

    Where a forfeit scores 0 that would be a draw, so the cell is then 1, the whole of the game's scale.
    """
    by_forfeit = np.where(cross.T == 0, 1.0, -cross.T)
    return np.nan_to_num(np.where(np.isnan(cross), by_forfeit, cross))


def nash_average(cross_table: pd.DataFrame | ArrayLike) -> pd.DataFrame:
    """Each entrant's `weight` in the maximum-entropy equilibrium of a cross-table, and its `rating` against that mix.

    The table is made antisymmetric first. The best entrants rate 0, and copies of an entrant change no rating. A
    DataFrame's columns are matched to its rows by label.
    """
    table, entrants = _square_table(cross_table)
    table = (table - table.T) / 2
    _, first, kind, copies = np.unique(table + 0.0, axis=0, return_index=True, return_inverse=True, return_counts=True)
    distinct = table[np.ix_(first, first)]
    weight = (_widest_equilibrium(distinct / (np.abs(distinct).max() or 1)) / copies)[kind.ravel()]
    rating = table @ weight
    rating[np.abs(rating) < 1e-9 * np.abs(table).max()] = 0.0
    return pd.DataFrame({"weight": weight, "rating": rating}, entrants)


def _square_table(cross_table: pd.DataFrame | ArrayLike) -> tuple[Floats, pd.Index | None]:
    """Its numbers, with the columns in the order of the rows, and the entrants' labels if it has any."""
    frame = cross_table if isinstance(cross_table, pd.DataFrame) else None
    if frame is not None and frame.shape[1] == len(frame) + 1:
        first = frame.columns[0]
        raise InputError(f"a cross-table must be square; if column {first!r} names the entrants, use set_index on it")
    table = checked_matrix("the cross-table", cross_table)
    if table.shape[0] != table.shape[1]:
        raise InputError(f"a cross-table must be square, not {table.shape}")
    if frame is None:
        return table, None
    require_distinct("the cross-table's rows", frame.index)
    require_distinct("the cross-table's columns", frame.columns)
    return table[:, matching_order("the cross-table's columns", frame.columns, "its rows", frame.index)], frame.index


def _widest_equilibrium(table: Floats) -> Floats:
    """An LP finds an equilibrium in which every entrant is either played or strictly worse; entropy is then raised."""
    n = len(table)
    rows = np.block([[table, np.zeros((n, 1))], [table - np.eye(n), np.ones((n, 1))], [np.ones((1, n)), 0]])
    low = np.append(np.full(2 * n, -np.inf), 1)
    high = np.append(np.zeros(2 * n), 1)
    found = minimise(np.append(np.zeros(n), -1), rows, low, high, np.zeros(n + 1))
    if found is None:
        raise ArithmeticError("HiGHS could not solve the cross-table")
    weight = found[0][:n]
    played = weight > np.maximum(-table @ weight, 0)
    weight = np.where(played, weight, 0.0)
    _, values, vectors = np.linalg.svd(np.vstack([table[np.ix_(played, played)], np.ones(played.sum())]))
    free = vectors[values < 1e-10].T  # the moves that keep the played entrants level
    if free.size:
        weight[played] = _raise_entropy(weight[played], free, table[np.ix_(~played, played)])
    return weight / weight.sum()  # type: ignore[no-any-return]


def _raise_entropy(start: Floats, free: Floats, others: Floats) -> Floats:
    """Move the weights along the columns of `free`, so far as no row of `others` comes to beat them."""
    from scipy.optimize import LinearConstraint, minimize

    def negative_entropy(move: Floats) -> tuple[float, Floats]:
        point = np.maximum(start + free @ move, 1e-300)
        return float(point @ np.log(point)), free.T @ np.log(point)

    limits = LinearConstraint(np.vstack([-free, others @ free]), ub=np.append(start * (1 - 1e-9), -others @ start))
    found = minimize(negative_entropy, np.zeros(free.shape[1]), jac=True, method="SLSQP", constraints=limits, tol=1e-15)
    weight: Floats = np.maximum(start + free @ found.x, 0)
    return weight
