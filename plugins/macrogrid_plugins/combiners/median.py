"""The median combination."""

import attrs
import numpy as np

import macrogrid as mg


@attrs.frozen
class Median(mg.Combiner):
    """The median of the cells' forecasts.

    `of`, `schemes` and `grids` choose the cells, as for `mean`.
    """

    def combine(self, forecasts: mg.Array, record: mg.Record) -> float:
        return float(np.median(forecasts))
