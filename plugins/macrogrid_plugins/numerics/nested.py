"""Least squares for many nested models, from one Cholesky factorisation a chain of them.

A column that earlier ones explain is skipped and gets a slope of zero, so no fit is singular.
"""

from typing import Any

import numba
import numpy as np

import macrogrid as mg

#: A column is collinear if those before it leave less than this share of its sum of squares.
_COLLINEAR = 1e-10
#: numba compiles a function once more for each literal that it is called with.
_ZERO: Any = np.int64(0)


@numba.njit(cache=True, fastmath={"contract"})
def _subtract_rows(work: mg.Array, first: int, stop: int, row: int) -> None:
    """Take the finished rows first..stop-1 of the factor out of `row`, from its diagonal on."""
    target = work[row, row:]
    at = first
    while at + 4 <= stop:
        a, b, c, d = work[at, row:], work[at + 1, row:], work[at + 2, row:], work[at + 3, row:]
        a0, b0, c0, d0 = a[0], b[0], c[0], d[0]
        for column in range(len(target)):
            target[column] -= a0 * a[column] + b0 * b[column] + c0 * c[column] + d0 * d[column]
        at += 4
    for last in range(at, stop):
        a = work[last, row:]
        a0 = a[0]
        for column in range(len(target)):
            target[column] -= a0 * a[column]


@numba.njit(cache=True)
def _factor(work: mg.Array, sizes: mg.Array, first: int, stop: int) -> None:
    """Turn rows first..stop-1 of the upper triangle into rows of its Cholesky factor."""
    for row in range(first, stop):
        _subtract_rows(work, _ZERO, row, row)
        target = work[row, row:]
        scale = 1 / np.sqrt(target[0]) if target[0] > _COLLINEAR * sizes[row] else 0.0
        for column in range(len(target)):
            target[column] *= scale


@numba.njit(cache=True)
def _gathered(
    gram: mg.Array, cross: mg.Array, total: float, columns: mg.Positions
) -> tuple[mg.Array, mg.Array]:
    """The upper triangle of the cross products of `columns` and the label, and its diagonal."""
    width = len(columns)
    work, sizes = np.empty((width + 1, width + 1)), np.empty(width)
    for row in range(width):
        source = gram[columns[row]]
        for column in range(row, width):
            work[row, column] = source[columns[column]]
        work[row, width] = cross[columns[row]]
        sizes[row] = work[row, row]
    work[width, width] = total
    return work, sizes


@numba.njit(cache=True)
def residual_squares(
    gram: mg.Array,
    cross: mg.Array,
    total: float,
    columns: mg.Positions,
    stops: mg.Positions,
    out: mg.Array,
) -> None:
    """Set out[i, j] to the RSS on the first stops[i] of `columns` and j of those after the last stop."""
    work, sizes = _gathered(gram, cross, total, columns)
    head = stops[-1]
    tail = len(columns) - head
    rest = np.empty((tail + 1, tail + 1))
    done = _ZERO
    for at in range(len(stops)):
        _factor(work, sizes, done, stops[at])
        for row in range(tail + 1):
            _subtract_rows(work, done, stops[at], head + row)
            for column in range(row, tail + 1):
                rest[row, column] = work[head + row, head + column]
        done = stops[at]
        _factor(rest, sizes[head:], _ZERO, tail)
        out[at, 0] = rest[tail, tail]
        for row in range(tail):
            out[at, row + 1] = out[at, row] - rest[row, tail] ** 2


@numba.njit(cache=True)
def slopes_on(gram: mg.Array, cross: mg.Array, columns: mg.Positions) -> mg.Array:
    """Least-squares slopes on `columns`, and zeros for the others."""
    width = len(columns)
    work, sizes = _gathered(gram, cross, 0.0, columns)
    _factor(work, sizes, _ZERO, width)
    slopes = np.zeros(len(cross))
    for row in range(width - 1, -1, -1):
        if work[row, row] > 0:
            left = work[row, width]
            for column in range(row + 1, width):
                left -= work[row, column] * slopes[columns[column]]
            slopes[columns[row]] = left / work[row, row]
    return slopes
