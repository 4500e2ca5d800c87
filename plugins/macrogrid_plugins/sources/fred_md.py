from pathlib import Path
from typing import Any

import attrs
import pandas as pd

import macrogrid as mg


@attrs.frozen
class FredMd(mg.Source):
    """FRED-MD, the monthly US panel of McCracken and Ng."""

    data: str

    @classmethod
    def confidence(cls, data: Any) -> float:
        return 0.9 * (
            isinstance(data, Path) and data.is_file() and b"sasdate" in data.read_bytes()[:99]
        )

    def load(self) -> mg.Panel:
        table = pd.read_csv(self.data, index_col=0).dropna(how="all")
        levels = table.iloc[1:]
        periods = pd.to_datetime(levels.index).to_period("M")
        levels = pd.DataFrame(levels.to_numpy(float), periods.rename(None), table.columns)
        return mg.Panel(levels, table.iloc[0].astype(int).to_dict(), format="FRED-MD")
