import numpy as np
import pandas as pd
import pytest

import macrogrid as mg

#: Each cell's grid, label and steady error. The benchmark's is 2, so a relative MSE is e^2 / 4.
CELLS = [
    ("", "ar_bic", 2),
    ("", "ic[ar_bic]", 0.1),
    ("nbp", "fdi_01", 3),
    ("bp", "ic[fdi_01]", 2),
    ("bp_lag2", "fdi_02", 1),
    ("nbp_pre", "fdi_03", 0.5),
    ("", "pooled", 4),
    ("", "pooled_ic", 6),
    ("", "pooled_lag2", 8),
    ("", "real_time", 5),
    ("", "real_time_plain", 7),
    ("", "real_time_pre", 9),
]
TABLE = pd.DataFrame(
    [
        {"grid": grid, "learner": learner, "date": date, "forecast": error}
        for grid, learner, error in CELLS
        for date in ("2020Q1", "2020Q2")
    ]
).assign(target="gdp", horizon=1, actual=0.0)


def row(number):
    return mg.evaluate(TABLE, f"imad_table({number})").iloc[0].tolist()[3:]


def test_the_tables_by_hand():
    assert row(1) == ["bp_lag2 fdi_02", 1 / 4, 25 / 4, 4, 9, 2]
    np.testing.assert_array_equal(row(2), [4, np.nan, 16, np.nan])
    assert row(3) == ["bp ic[fdi_01]", 1, 49 / 4, "nbp_pre fdi_03", 1 / 16, 81 / 4]


def test_another_studys_forecasts_are_refused():
    with pytest.raises(mg.MacrogridError, match="imad2008"):
        mg.evaluate(TABLE.head(4), "imad_table")
