"""Intercept correction."""

import attrs
import numpy as np

import macrogrid as mg


@attrs.frozen
class InterceptCorrection(mg.Combiner):
    """Add to each cell's forecast its newest known error at the same horizon.

    It gives a cell for each cell, named as in `intercept_correction[ar]`. `window` adds the mean of
    that many of the newest errors. A forecast stands as it is until an error is known. It helps
    after a break, and can double the mean squared error where there is none. `of`, `schemes` and
    `grids` choose the cells, as for `mean`.
    """

    window: mg.Count = 1

    per_cell = True

    def combine(self, forecasts: mg.Array, record: mg.Record) -> mg.Array:
        past = record.forecasts
        errors = record.actual[-self.window :] - past[:, -self.window :]
        totals = errors.sum(axis=1)
        for cell in np.flatnonzero(np.isnan(totals)):  # It failed lately: look further back.
            own = record.actual - past[cell]
            totals[cell] = own[~np.isnan(own)][-self.window :].sum()
        return forecasts + totals / record.counts.clip(1, self.window)
