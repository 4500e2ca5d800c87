"""Kernels of general-to-specific search. Dropping a regressor updates the fit; nothing is refitted.

Columns and label are centred and of length 1, and columns are laid out as [column, row].
"""

import numpy as np
from numpy.typing import NDArray

import macrogrid as mg
from macrogrid_plugins.numerics.compiling import compiled

#: A column is collinear if those before it leave less than this share of its sum of squares.
COLLINEAR = 1e-9
#: A residual sum of squares is taken to be at least this, so that rounding is never significant.
EXACT_FIT = 1e-18

Keys = NDArray[np.uint64]


@compiled(fastmath={"contract"})
def _eliminate(matrix: mg.Array, size: int, pivot: int) -> None:
    """Take the pivot's row out of the other rows of the leading `size` by `size` block."""
    source = matrix[pivot]
    for row in range(size):
        if row != pivot:
            target = matrix[row]
            ratio = target[pivot] / source[pivot]
            for column in range(size):
                target[column] -= ratio * source[column]
            target[pivot] = ratio


@compiled()
def invert(gram: mg.Array) -> mg.Mask:
    """Sweep `gram` in place, passing over collinear columns. Gives the others.

    Their block is then minus its inverse.
    """
    size = len(gram)
    independent = np.zeros(size, np.bool_)
    for pivot in range(size):
        left = gram[pivot, pivot]
        if left > COLLINEAR:
            independent[pivot] = True
            _eliminate(gram, size, pivot)
            for column in range(size):
                gram[pivot, column] /= left
            gram[pivot, pivot] = -1 / left
    return independent


@compiled(fastmath=True)
def ljung_box(residuals: mg.Array, lags: int, squared: bool) -> float:
    """The statistic of the residuals or of their squares, and 0 if these do not vary."""
    rows = len(residuals)
    centred, mean = np.empty(rows), 0.0
    for row in range(rows):
        centred[row] = residuals[row] ** 2 if squared else residuals[row]
        mean += centred[row] / rows
    total = 0.0
    for row in range(rows):
        centred[row] -= mean
        total += centred[row] ** 2
    if total <= (COLLINEAR * mean**2 + EXACT_FIT**2 if squared else EXACT_FIT):
        return 0.0
    statistic = 0.0
    for lag in range(1, lags + 1):
        later, product = centred[lag:], 0.0
        for row in range(rows - lag):
            product += centred[row] * later[row]
        statistic += (product / total) ** 2 / (rows - lag)
    return rows * (rows + 2) * statistic


@compiled()
def passes(residuals: mg.Array, lags: int, limits: mg.Array) -> bool:
    """Whether the statistics of the residuals and of their squares are within their `limits`."""
    for test in range(2):
        if limits[test] < np.inf and ljung_box(residuals, lags, test == 1) > limits[test]:
            return False
    return True


@compiled(fastmath={"contract"})
def _residuals_without(
    at: int,
    step: float,
    inverse: mg.Array,
    members: mg.Positions,
    columns: mg.Array,
    residuals: mg.Array,
) -> mg.Array:
    changed = residuals.copy()
    for member in range(len(members)):
        column, weight = columns[members[member]], step * inverse[at, member]
        for row in range(len(changed)):
            changed[row] += weight * column[row]
    return changed


@compiled()
def _drop(at: int, size: int, inverse: mg.Array, slopes: mg.Array, members: mg.Positions) -> None:
    """Take a member out of the fit, and move the last one into its place."""
    step, last = slopes[at] / inverse[at, at], size - 1
    for member in range(size):
        slopes[member] -= step * inverse[at, member]
    _eliminate(inverse, size, at)
    slopes[at], members[at] = slopes[last], members[last]
    for member in range(size):
        inverse[at, member] = inverse[last, member]
    for member in range(size):
        inverse[member, at] = inverse[member, last]


@compiled()
def _weakest(inverse: mg.Array, slopes: mg.Array, members: mg.Positions, free: mg.Mask) -> int:
    """The place of the free member whose loss would cost least, or -1 if none is free."""
    weakest, least = -1, np.inf
    for at in range(len(members)):
        if free[members[at]] and slopes[at] ** 2 < least * inverse[at, at]:
            weakest, least = at, slopes[at] ** 2 / inverse[at, at]
    return weakest


@compiled()
def follow_path(
    first: int,
    columns: mg.Array,
    inverse: mg.Array,
    slopes: mg.Array,
    residuals: mg.Array,
    free: mg.Mask,
    squared_t: mg.Array,
    most_squares: mg.Array,
    lags: int,
    limits: mg.Array,
    keys: Keys,
    trail: Keys,
    path: int,
) -> tuple[mg.Positions, float]:
    """The members and RSS at the end of the path that opens at `first`. It changes only `trail`.

    `squared_t` has the critical value for each number of members, and `most_squares` the RSS at
    which the Wald test rejects, for each number of drops. `trail` has a hash of where each path
    stood at each step: one that meets an earlier path would end as that did, and gives RSS -1.
    """
    inverse, slopes, free = inverse.copy(), slopes.copy(), free.copy()
    members, size, at, squares = np.arange(len(slopes)), len(slopes), first, 0.0
    for residual in residuals:
        squares += residual**2
    state = np.uint64(0)
    for step in range(len(slopes)):
        member, move = members[at], slopes[at] / inverse[at, at]
        cost, free[member], dropped = slopes[at] * move, False, 0
        if cost * (len(residuals) - 1 - size) >= squared_t[size] * max(squares, EXACT_FIT):
            break
        if squares + cost <= most_squares[len(slopes) - size + 1]:
            changed = _residuals_without(at, move, inverse, members[:size], columns, residuals)
            if passes(changed, lags, limits):
                _drop(at, size, inverse, slopes, members)
                residuals, squares, size, dropped = changed, squares + cost, size - 1, 1
        state ^= keys[member, dropped]
        trail[step, path] = state
        for earlier in range(path):
            if trail[step, earlier] == state:
                return members[:size], -1.0
        at = _weakest(inverse, slopes, members[:size], free)
        if at < 0:
            break
    return members[:size], squares
