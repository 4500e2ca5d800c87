"""The trimmed mean of forecasts."""

from typing import Annotated

import attrs
import numpy as np
from annotated_types import Ge, Lt

import macrogrid as mg


@attrs.frozen
class TrimmedMean(mg.Combiner):
    """The mean of the cells' forecasts, without the highest and the lowest.

    `trim` is the share that goes from each end, rounded down. Of three or more cells, any `trim`
    above zero takes at least one from each end. `of`, `schemes` and `grids` choose the cells, as
    for `mean`.
    """

    trim: Annotated[float, Ge(0), Lt(0.5)] = 0.1

    def combine(self, forecasts: mg.Array, record: mg.Record) -> float:
        size = len(forecasts)
        # 0.29 * 100 is a shade under 29.
        cut = min(max(int(self.trim * size + 1e-9), self.trim > 0), (size - 1) // 2)
        return float(np.sort(forecasts)[cut : size - cut].mean())
