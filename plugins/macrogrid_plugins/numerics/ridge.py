"""Ridge regression in closed form, from the smaller of the two Gram matrices."""

import numpy as np

import macrogrid as mg
from macrogrid_plugins.numerics.standardised import Standardised

#: Below this a penalty is lost in the rounding of the Gram matrix.
LEAST = 1e-12


def largest_ridge(problem: Standardised) -> float:
    """A penalty that leaves under 1% of any fit, as no eigenvalue is over the number of columns."""
    return 100.0 * len(problem.kept)


def ridge_slopes(problem: Standardised, l2: float) -> mg.Array:
    """Standard slopes at one penalty."""
    system = problem.small_gram + max(l2, LEAST) * np.eye(len(problem.small_gram))
    if problem.wide:
        return np.asarray(problem.columns @ np.linalg.solve(system, problem.label), np.float64)
    return np.asarray(np.linalg.solve(system, problem.correlations), np.float64)


def ridge_forecasts(problem: Standardised, l2: mg.Array, new: mg.Array) -> mg.Array:
    """Forecasts at many penalties from one factorisation, as [penalty, forecast row]."""
    values, vectors = np.linalg.eigh(problem.small_gram)
    rows = problem.rows(new)
    if problem.wide:
        rows = problem.columns.T @ rows
    pull = (problem.label if problem.wide else problem.correlations) @ vectors
    shrunk = pull / (np.maximum(values, 0) + np.maximum(l2, LEAST)[:, None])
    return np.asarray(problem.label_mean + shrunk @ (vectors.T @ rows))
