import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway

import macrogrid as mg
from helpers import made_panel


def applied(transform, panel, **settings):
    return mg.resolve("transform", transform, **settings).fit(panel)(panel)


def with_season(size):
    panel = made_panel(periods=43, series=3, freq="Q")
    levels = panel.levels.assign(flat=1.0, steady=1.01 ** np.arange(43))
    levels["s1"] *= np.exp(size * (levels.index.quarter == 4))
    return panel.with_levels(levels)


@pytest.mark.filterwarnings("ignore::macrogrid.Notice")
def test_only_the_seasonal_series_is_adjusted():
    panel = with_season(0.1)
    with pytest.warns(mg.Notice, match="s1"):
        adjusted = applied("if_seasonal", panel)
    pd.testing.assert_frame_equal(adjusted, applied("stl", panel, series=["s1"]))


@pytest.mark.filterwarnings("ignore::macrogrid.Notice")
def test_the_test_is_a_one_way_analysis_of_variance():
    panel = with_season(0.01)
    changes = np.log(panel.levels["s1"]).diff().dropna()
    p_value = f_oneway(*(some for _, some in changes.groupby(changes.index.quarter))).pvalue
    for factor, same in ((0.999, True), (1.001, False)):
        adjusted = applied("if_seasonal", panel, level=float(factor * p_value))
        assert adjusted["s1"].equals(panel.levels["s1"]) == same


@pytest.mark.parametrize(("periods", "freq"), [(1, "Q"), (9, "Q"), (40, "Y")])
def test_short_and_annual_data_is_left_alone(periods, freq):
    panel = made_panel(periods=periods, series=2, freq=freq)
    pd.testing.assert_frame_equal(applied("if_seasonal", panel, level=1.0), panel.levels)
