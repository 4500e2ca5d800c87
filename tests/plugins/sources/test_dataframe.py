import numpy as np
import pandas as pd
import pytest

import macrogrid as mg
from data_files import assert_levels, frame, refusal

LEVELS = frame("2019Q1", a=[0.1 + 0.2, np.nan, 1e-300, 1 / 3], b=[1.234, 2, 3, 4e20])
FORMS = {
    "periods": LEVELS,
    "newest first": LEVELS[::-1],
    "timestamps": LEVELS.to_timestamp(),
    "ends, with a zone": LEVELS.to_timestamp(how="end").tz_localize("Asia/Shanghai"),
    "text": LEVELS.set_axis(LEVELS.index.astype(str)),
    "a column": LEVELS.reset_index(),
    "nullable": LEVELS.astype("Float64").to_timestamp(),
    "objects": LEVELS.astype(object),
    "two columns": LEVELS.reset_index(drop=True).assign(year=2019.0, quarter=[1.0, 2, 3, 4]),
    "long": LEVELS.reset_index(names="date").melt("date"),
    "stacked": LEVELS.stack(),
    "transposed": LEVELS.T,
}


@pytest.mark.parametrize("data", FORMS.values(), ids=FORMS)
def test_every_form_keeps_every_digit(data):
    panel = mg.load(data)
    assert_levels(panel, LEVELS)
    np.testing.assert_array_equal(panel.levels, LEVELS)


def test_a_series_by_years_with_a_gap():
    panel = mg.load(pd.Series([1, 2, 4], [2000, 2001, 2003], name="y"))
    assert_levels(panel, frame("2000", y=[1, 2, np.nan, 4]))


def test_a_fiscal_calendar_is_kept():
    index = pd.period_range("2019Q1", periods=4, freq="Q-MAR")
    assert mg.load(LEVELS.set_axis(index)).periods.equals(index)


def test_the_panel_does_not_share_the_users_memory():
    mine = LEVELS.copy()
    panel = mg.load(mine)
    mine.iloc[0, 0] = 7
    assert_levels(panel, LEVELS)


def test_bad_frames():
    assert "No column or row of dates" in refusal(LEVELS.reset_index(drop=True))
    assert "empty" in refusal(pd.DataFrame())
    assert "b is infinite in 2019Q2" in refusal(LEVELS.replace(2, np.inf))
    assert "'oops' at row 2, column 3 ('b')" in refusal(LEVELS.astype(object).replace(2, "oops"))
    assert "days to years" in refusal(LEVELS.set_axis(pd.period_range("2019", periods=4, freq="h")))


def test_macrodata_is_what_statsmodels_ships():
    panel = mg.load("macrodata")
    assert repr(panel) == "<Panel: 12 series, 1959Q1..2009Q3>"
    assert panel.levels.loc["2009Q3", ["realgdp", "unemp"]].tolist() == [12990.341, 9.6]
    assert list(panel.tcodes.index) == list(panel.levels)
