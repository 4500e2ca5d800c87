"""A balanced panel, by dropping series."""

from collections.abc import Callable

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg


@attrs.frozen
class Balanced(mg.Transform):
    """Drop the series that have holes, and say which.

    A period in which every series is missing, such as an excluded one, counts against none.
    """

    causal = True

    def fit(self, panel: mg.Panel) -> Callable[[mg.Panel], pd.DataFrame]:
        names, holes = panel.levels.columns, np.isnan(panel.levels.to_numpy(dtype=float))
        complete = ~holes[~holes.all(axis=1)].any(axis=0)
        if not complete.all():
            if not complete.any():
                raise mg.MacrogridError(
                    "Every series has holes, so `balanced` leaves none. "
                    "Use `em`, or a later `sample_start`."
                )
            mg.notice(f"balanced dropped incomplete series: {mg.listing(names[~complete], 60)}.")
        return lambda later: later.levels.reindex(columns=names[complete])
