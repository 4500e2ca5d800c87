from typing import Any

import attrs
import pandas as pd

import macrogrid as mg


@attrs.frozen(eq=False)
class DataFrame(mg.Source):
    """A pandas DataFrame or Series."""

    data: pd.DataFrame | pd.Series

    @classmethod
    def confidence(cls, data: Any) -> float:
        return float(isinstance(data, pd.DataFrame | pd.Series))

    def load(self) -> mg.Panel:
        frame = pd.DataFrame(self.data)
        if isinstance(frame.index, pd.RangeIndex):
            frame = frame.set_index(frame.columns[0])
        index = frame.index
        if isinstance(index, pd.DatetimeIndex):
            index = next(index.to_period(f) for f in "YQMD" if index.to_period(f).is_unique)
        elif not isinstance(index, pd.PeriodIndex):
            index = pd.PeriodIndex([pd.Period(str(text)) for text in index])
        levels = pd.DataFrame(frame.to_numpy(float), index, frame.columns.map(str))
        return mg.Panel(levels.reindex(pd.period_range(index.min(), index.max())))
