"""The block `Level`: the series as published."""

from typing import Self

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.numerics.tables import values_of


@attrs.frozen
class Level(mg.Block):
    """The published level of each series, the target's included.

    A hole takes the last published value, or the first where there is none yet, so that a young
    series costs no training rows.
    """

    scope = "target"
    causal = True

    def history(self, year: int) -> int:
        return 0

    def fit(self, inputs: mg.Inputs) -> mg.BlockFunction:
        panel = inputs.shared(Level, lambda: _Published.of(inputs.levels))
        own = None if inputs.target.name in panel.names else _Published.of(_target(inputs))

        def columns(later: mg.Inputs) -> mg.Columns:
            of_panel = later.shared(panel, lambda: panel.columns(later.levels))
            return mg.Columns.joined([of_panel, own.columns(_target(later))]) if own else of_panel

        return columns


def _target(inputs: mg.Inputs) -> pd.DataFrame:
    return pd.DataFrame({inputs.target.name: inputs.target.levels})


@attrs.frozen(eq=False)
class _Published:
    """The series that have a value, and the first of each."""

    names: pd.Index
    first: mg.Array

    @classmethod
    def of(cls, levels: pd.DataFrame) -> Self:
        values = levels.to_numpy(dtype=float)
        first = values[np.isnan(values).argmin(axis=0), np.arange(values.shape[1])]
        return cls(levels.columns[~np.isnan(first)], first[~np.isnan(first)])

    def columns(self, levels: pd.DataFrame) -> mg.Columns:
        carried = values_of(levels.ffill(), self.names)
        series = self.names.tolist()
        names = [f"Level_{name}" for name in series]
        values = np.where(np.isnan(carried), self.first, carried)
        return mg.Columns(values, names, series, [0] * len(series))
