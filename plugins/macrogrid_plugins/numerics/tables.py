"""Between the tables that transforms and blocks are handed and the arrays that they work on."""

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
