"""Resamples as a matrix of counts, so that a metric sorts once and then only adds rows."""

from collections.abc import Iterator
from itertools import pairwise
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Counts = NDArray[np.uint8]
"""How often each item (a row) was drawn in each resample (a column).

Where whole groups are drawn, the resamples differ in size: see `sizes`.
"""
Values = NDArray[np.float64]
"""A metric in each resample. NaN where it is undefined."""
Indices = NDArray[np.intp]

# Blocks of this size keep their temporary arrays in the CPU's cache, and their memory is reused.
_CELLS_AT_ONCE = 100_000
_FEW_GROUPS = 64


def sizes(counts: Counts) -> NDArray[np.int32]:
    """Return how many items each resample has, repeats included."""
    totals: NDArray[np.int32] = counts.sum(axis=0, dtype=np.int32)
    return totals


def column_blocks(counts: Counts, rows: int) -> Iterator[Counts]:
    """Yield a few resamples at a time, for work that makes `rows` numbers for each."""
    width = max(_CELLS_AT_ONCE // max(rows, 1), 32)
    for start in range(0, counts.shape[1], width):
        yield np.ascontiguousarray(counts[:, start : start + width])


def tie_groups(values: ArrayLike) -> tuple[Indices, Indices, Indices]:
    """Return the ascending order, each value's group of ties, and where each group ends."""
    _, group, ties = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
    return np.argsort(group, kind="stable"), group, np.cumsum(ties)


def running_totals(rows: NDArray[Any], ends: Indices, dtype: type = np.int32) -> NDArray[Any]:
    """Return the sum of the rows before each end. `np.cumsum` is many times slower at this."""
    if len(ends) <= _FEW_GROUPS or not len(rows):
        parts = [rows[a:b].sum(axis=0, dtype=dtype) for a, b in pairwise([0, *ends])]
        return np.cumsum(parts, axis=0, dtype=dtype)
    # The rows go down the columns of a square, after a row of zeros. All columns are then summed
    # at once, and each gets the total of those before it.
    side = isqrt(len(rows)) + 1
    places = np.arange(-1, side * side - 1).reshape(side, side).T
    square: NDArray[Any] = rows.take(places, axis=0, mode="clip").astype(dtype, copy=False)
    square[0, 0] = 0
    for above, line in pairwise(square):
        line += above
    square[:, 1:] += np.cumsum(square[-1, :-1], axis=0, dtype=dtype)
    columns, lines = np.divmod(ends, side)
    totals: NDArray[Any] = square.reshape(side * side, -1).take(lines * side + columns, axis=0)
    return totals


def steps(totals: NDArray[Any]) -> NDArray[Any]:
    """Return what each row of running totals added to the row before."""
    added = totals.copy()
    added[1:] -= totals[:-1]
    return added


def resampled_mean(values: ArrayLike, counts: Counts) -> Values:
    sums: Values = np.einsum("i,ir->r", np.asarray(values, dtype=float), counts)
    return sums / sizes(counts)


def ratio(above: NDArray[Any], below: NDArray[Any]) -> Values:
    """Divide elementwise, giving NaN where `below` is zero."""
    quotients: Values = np.divide(above, below, out=np.full(above.shape, np.nan), where=below != 0)
    return quotients
