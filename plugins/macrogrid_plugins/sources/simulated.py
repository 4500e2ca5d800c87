"""What the simulated sources share."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Ge, Le

import macrogrid as mg

Observations = Annotated[int, Ge(10), Le(10_000)]
Predictors = Annotated[int, Ge(1), Le(5000)]

FIRST_PERIOD = pd.Period("2000-01", "M")


def periods_of(rows: mg.Array) -> pd.PeriodIndex:
    return pd.period_range(FIRST_PERIOD, periods=len(rows))


def simulated_panel(y: mg.Array, x: mg.Array, groups: Sequence[str]) -> mg.Panel:
    """The target `y` and the predictors `x1`, `x2`, ..., monthly and stationary as they stand."""
    names = ["y", *(f"x{number}" for number in range(1, x.shape[1] + 1))]
    levels = pd.DataFrame(np.column_stack([y, x]), periods_of(y), names, copy=False)
    codes = pd.Series(1, levels.columns)
    return mg.Panel(levels, codes, dict(zip(names, ["target", *groups], strict=True)))
