"""Between the tables that transforms and blocks are handed and the arrays that they work on."""

from collections.abc import Sequence

import pandas as pd

import macrogrid as mg


def values_of(table: pd.DataFrame, names: pd.Index) -> mg.Array:
    """The columns `names`, matched by name. One that a later vintage lacks is all NaN."""
    if not table.columns.equals(names):
        table = table.reindex(columns=names)
    return table.to_numpy(dtype=float)


def like(table: pd.DataFrame, values: mg.Array) -> pd.DataFrame:
    """`values` under the dates and names of `table`."""
    return pd.DataFrame(values, index=table.index, columns=table.columns, copy=False)


def named(panel: mg.Panel, series: Sequence[str] | None) -> list[str]:
    """The series that a transform's `series` setting means: all of them if it is not given."""
    if series is None:
        return list(panel.levels.columns)
    for name in series:
        if name not in panel.levels.columns:
            raise mg.unknown("series", name, panel.levels.columns)
    return list(dict.fromkeys(series))
