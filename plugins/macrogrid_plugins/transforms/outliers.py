"""The interquartile-range rule for outliers."""

from collections.abc import Callable

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.numerics.components import CONSTANT
from macrogrid_plugins.numerics.tables import like, values_of


@attrs.frozen
class Outliers(mg.Transform):
    """Make values that lie far from their series' median missing.

    A value goes if it is more than `limit` interquartile ranges from the median. A series whose
    interquartile range is zero, such as a price that is seldom changed, keeps all its values.
    Follow it with `em`, which fills the holes.
    """

    limit: mg.Positive = 10.0
    causal = True

    def fit(self, panel: mg.Panel) -> Callable[[mg.Panel], pd.DataFrame]:
        names = panel.levels.columns
        lower, median, upper = _quartiles(panel.levels.to_numpy(dtype=float))
        spread = upper - lower
        reach = np.where(spread > CONSTANT * np.abs(median), self.limit * spread, np.inf)
        limits = pd.DataFrame(np.array([median, reach]), columns=names)

        def blank(later: mg.Panel) -> pd.DataFrame:
            values = later.levels.to_numpy(dtype=float)
            median, reach = values_of(limits, later.levels.columns)
            return like(later.levels, np.where(np.abs(values - median) > reach, np.nan, values))

        return blank


def _quartiles(values: mg.Array) -> mg.Array:
    """`np.nanquantile` at 1/4, 1/2 and 3/4, from one sort where that loops over the columns."""
    ordered = np.sort(values, axis=0)
    last = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    position = np.array([[0.25], [0.5], [0.75]]) * last
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=0)
    quartiles: mg.Array = below + (above - below) * (position % 1)
    return quartiles
