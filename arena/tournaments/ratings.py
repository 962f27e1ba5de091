"""Ratings from pairwise results: Bradley-Terry and Nash averaging."""

from typing import Any

import numpy as np
import pandas as pd

from arena.core.arrays import checked_matrix
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.core.labels import matching_order, require_distinct
from arena.solvers.matrix.highs import minimise

MEAN_ELO = 1500.0


def bradley_terry(wins: Floats) -> Floats:
    """Elo ratings from wins[i, j], the times that i beat j. A draw added to each pair keeps them finite."""
    wins = wins * (1 - np.eye(len(wins)))
    wins = wins + 0.5 * (wins + wins.T > 0)
    played, strength = wins + wins.T, np.zeros(len(wins))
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


def nash_average(cross_table: Any) -> pd.DataFrame:
    """Each entrant's `weight` in the maximum-entropy equilibrium of a cross-table, and its `rating` against that mix.

    The table is made antisymmetric first. The best entrants rate 0, and copies of an entrant change no rating. A
    DataFrame's columns are matched to its rows by label.
    """
    if isinstance(cross_table, pd.DataFrame) and cross_table.shape[1] == len(cross_table) + 1:
        first = cross_table.columns[0]
        raise InputError(f"a cross-table must be square; if column {first!r} names the entrants, use set_index on it")
    table = checked_matrix("the cross-table", cross_table)
    if table.shape[0] != table.shape[1]:
        raise InputError(f"a cross-table must be square, not {table.shape}")
    entrants = cross_table.index if isinstance(cross_table, pd.DataFrame) else None
    if entrants is not None:
        require_distinct("the cross-table's rows", entrants)
        require_distinct("the cross-table's columns", cross_table.columns)
        table = table[:, matching_order("the cross-table's columns", cross_table.columns, "its rows", entrants)]
    table = (table - table.T) / 2
    _, first, kind, copies = np.unique(table + 0.0, axis=0, return_index=True, return_inverse=True, return_counts=True)
    distinct = table[np.ix_(first, first)]
    weight = (_widest_equilibrium(distinct / (np.abs(distinct).max() or 1)) / copies)[kind.ravel()]
    rating = table @ weight
    rating[np.abs(rating) < 1e-9 * np.abs(table).max()] = 0.0
    return pd.DataFrame({"weight": weight, "rating": rating}, entrants)


def _widest_equilibrium(table: Floats) -> Floats:
    """An LP finds an equilibrium in which every entrant is either played or strictly worse; entropy is then raised."""
    n = len(table)
    rows = np.block([[table, np.zeros((n, 1))], [table - np.eye(n), np.ones((n, 1))], [np.ones((1, n)), 0]])
    low, high = np.append(np.full(2 * n, -np.inf), 1), np.append(np.zeros(2 * n), 1)
    found = minimise(np.append(np.zeros(n), -1), rows, low, high, np.zeros(n + 1))
    if found is None:
        raise ArithmeticError("HiGHS could not solve the cross-table")
    weight = found[0][:n]
    played = weight > np.maximum(-table @ weight, 0)
    weight = np.where(played, weight, 0.0)
    _, values, vectors = np.linalg.svd(np.vstack([table[np.ix_(played, played)], np.ones(played.sum())]))
    free = vectors[values < 1e-10].T  # the moves that keep the played entrants level
    if free.size:
        from scipy.optimize import LinearConstraint, minimize

        start, others = weight[played], table[np.ix_(~played, played)]

        def negative_entropy(move: Floats) -> tuple[float, Floats]:
            point = np.maximum(start + free @ move, 1e-300)
            return float(point @ np.log(point)), free.T @ np.log(point)

        limits = LinearConstraint(np.vstack([-free, others @ free]), ub=np.append(start * (1 - 1e-9), -others @ start))
        move = minimize(
            negative_entropy, np.zeros(free.shape[1]), jac=True, method="SLSQP", constraints=limits, tol=1e-15
        ).x
        weight[played] = np.maximum(start + free @ move, 0)
    return weight / weight.sum()  # type: ignore[no-any-return]
