"""Standard units, in which the learners' settings mean the same for any series."""

from typing import NamedTuple

import numpy as np

import macrogrid as mg


class Standard(NamedTuple):
    """One label's training rows and the forecast rows. A constant column is zero in both."""

    x: mg.Array
    y: mg.Array
    new: mg.Array
    mean: float
    scale: float

    @classmethod
    def of(cls, task: mg.Task, label: int) -> "Standard":
        x, y = task.training(label)
        centre, spread = x.mean(axis=0), x.std(axis=0)
        spread[spread <= 1e-11 * np.abs(centre)] = np.inf
        mean, scale = float(y.mean()), float(y.std())
        standard = (y - mean) / (scale or 1)
        return cls((x - centre) / spread, standard, (task.new - centre) / spread, mean, scale)

    def restored(self, forecasts: mg.Array) -> mg.Array:
        """Standardised `forecasts` in the label's units."""
        return self.mean + self.scale * forecasts
