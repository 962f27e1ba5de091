"""Sparse matrices for the LP solvers: checking what users pass, and products in kernels."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from arena.core.arrays import LARGEST, checked_matrix
from arena.core.compiled import Floats, Indices, Struct, helper
from arena.core.compiled.vectors import fill
from arena.core.errors import InputError

MatrixLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix


class SparseRows(Struct):
    """Row i has entry[first[i]:first[i + 1]], in the columns that stand beside them."""

    first: Indices
    column: Indices
    entry: Floats


def make_rows(matrix: Any) -> SparseRows:
    matrix = sparse.csr_array(matrix)
    return SparseRows(first=matrix.indptr, column=matrix.indices, entry=matrix.data)


@helper
def multiply(rows: SparseRows, vector: Floats, out: Floats) -> None:
    """out = A vector"""
    first, column, entry = rows.first, rows.column, rows.entry
    for i in range(len(out)):
        total = 0.0
        for k in range(first[i], first[i + 1]):
            total += entry[k] * vector[column[k]]
        out[i] = total


@helper
def combine(rows: SparseRows, weights: Floats, out: Floats) -> None:
    """out = weights' A"""
    first, column, entry = rows.first, rows.column, rows.entry
    fill(out, 0.0)
    for i in range(len(weights)):
        for k in range(first[i], first[i + 1]):
            out[column[k]] += entry[k] * weights[i]


def with_row(matrix: Any, row: Floats) -> Any:
    return sparse.vstack([matrix, sparse.csr_array(row[None])], format="csr")


def checked_vector(what: str, values: Any, size: int, infinite: bool = False) -> Floats:
    """That many numbers; one number stands for all."""
    try:
        vector = np.array(
            np.broadcast_to(np.asarray(values, np.float64), size) if np.ndim(values) == 0 else values, np.float64
        )
    except (TypeError, ValueError):
        raise InputError(f"{what} must be numbers, not {values!r:.60}") from None
    if vector.shape != (size,):
        raise InputError(f"{what} must be {size} numbers, not shape {vector.shape}")
    if (bad := ~((np.abs(vector) <= LARGEST) | (infinite & np.isinf(vector)))).any():
        raise InputError(f"{what} has {vector[np.argmax(bad)]} at index {np.argmax(bad)}, and must be finite")
    return vector


def checked_system(A: MatrixLike, b: ArrayLike) -> tuple[sparse.csr_array, Floats]:
    """A as a CSR array without stored zeros, and b."""
    matrix = sparse.csr_array(A if sparse.issparse(A) else checked_matrix("A", A), dtype=np.float64, copy=True)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"A must have two dimensions and at least one column, not shape {matrix.shape}")
    matrix.sum_duplicates()
    checked_vector("A's stored entries", matrix.data, matrix.nnz)
    matrix.eliminate_zeros()
    return matrix, checked_vector("b", b, matrix.shape[0])
