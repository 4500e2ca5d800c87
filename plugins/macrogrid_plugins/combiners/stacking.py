"""Stacked regression on past forecasts."""

import attrs
import numpy as np

import macrogrid as mg

#: How many cells join the least-squares problem at a time.
BATCH = 24


@attrs.frozen
class Stacking(mg.Combiner):
    """Weigh the cells by non-negative least squares of past outcomes on past forecasts.

    The weights add up to one, unless `sum_to_one` is false. `window` counts only that many of the
    newest dates. A forecast that a cell once failed to make counts as the mean of the others'.
    Weights are equal until a year of errors, and at least 8, is known. `of`, `schemes` and `grids`
    choose the cells, as for `mean`.
    """

    window: mg.Count | None = None
    sum_to_one: bool = True

    def combine(self, forecasts: mg.Array, record: mg.Record) -> float:
        proven, first = record.proven, -(self.window or 0)
        past, actual = record.forecasts[:, first:], record.actual[first:]
        if not proven.all():
            past = past[proven]
        if (record.counts[proven] < len(record.dates)).any() or not proven.any():
            past, actual = _filled(past, actual)
        if not len(actual):
            return float(forecasts.mean())
        weights = _convex(past, actual) if self.sum_to_one else _non_negative(past, actual)
        return float((weights * forecasts[proven]).sum())


def _filled(past: mg.Array, actual: mg.Array) -> tuple[mg.Array, mg.Array]:
    dates = ~np.isnan(past).all(axis=0)
    past = past[:, dates]
    return np.where(np.isnan(past), np.nanmean(past, axis=0), past), actual[dates]


def _convex(past: mg.Array, actual: mg.Array) -> mg.Array:
    """The u >= 0 that minimises |errors' u|^2 + c^2 (sum u - 1)^2 is a multiple of the answer."""
    rows = np.empty((len(actual) + 1, len(past)))
    errors = np.subtract(past.T, actual[:, None], out=rows[:-1])
    # Any c will do. The best cell's size keeps the problem well scaled.
    rows[-1] = np.sqrt(np.einsum("dc,dc->c", errors, errors).min()) or 1.0
    weights = _non_negative(rows.T, np.append(np.zeros(len(actual)), rows[-1, 0]))
    return weights / weights.sum()


def _non_negative(past: mg.Array, actual: mg.Array) -> mg.Array:
    """Few cells get any weight, so solve for some and let in those that would improve the fit."""
    from scipy.optimize import nnls

    weights, scale = np.zeros(len(past)), np.abs(actual).max() or 1.0
    residual, least = actual, np.inf
    while True:
        slopes = np.where(weights > 0, 0, past @ residual)
        joining = np.flatnonzero(slopes > 1e-12 * scale**2)
        if len(joining) > BATCH:
            joining = joining[np.argpartition(-slopes[joining], BATCH)[:BATCH]]
        if not len(joining):
            return weights
        some = np.append(np.flatnonzero(weights), joining)
        chosen = past[some].T
        weights[some], size = nnls(chosen / scale, actual / scale, maxiter=50 * len(some))
        if size >= least:  # Rounding alone made them look useful.
            return weights
        residual, least = actual - chosen @ weights[some], size
