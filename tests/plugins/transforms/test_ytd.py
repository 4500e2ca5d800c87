import numpy as np
import pytest

import macrogrid as mg
from small_panels import panel_of, transformed

NAN = np.nan
AMOUNTS = np.arange(1.0, 37)
TOTALS = AMOUNTS.reshape(3, 12).cumsum(axis=1).ravel()


@pytest.mark.parametrize("written", ["ytd(['a'])", "ytd(['a'], spread=True)"])
def test_totals_become_amounts_from_any_starting_month(written):
    answer = transformed(written, panel_of({"a": TOTALS[4:-2], "b": TOTALS[4:-2]}, start="2000-05"))
    np.testing.assert_array_equal(answer.a, [NAN, *AMOUNTS[5:-2]])
    np.testing.assert_array_equal(answer.b, TOTALS[4:-2])


def test_quarters():
    answer = transformed("ytd", panel_of({"a": [1, 3, 6, 10, 2]}, freq="Q"))
    assert answer.a.tolist() == [1, 2, 3, 4, 2]


def test_a_missing_january_is_a_hole_unless_spread():
    panel = panel_of({"a": np.where(np.arange(36) % 12, TOTALS, NAN)})
    np.testing.assert_array_equal(transformed("ytd", panel).a[11:15], [12, NAN, NAN, 15])
    spread = transformed("ytd(spread=True)", panel).a
    np.testing.assert_array_equal(
        spread.iloc[[0, 1, 11, 12, 13, 14]], [1.5, 1.5, 12, 13.5, 13.5, 15]
    )


def test_a_series_that_is_not_cumulative_is_pointed_out():
    with pytest.warns(mg.Notice, match="applied to prices,"):
        transformed("ytd", panel_of({"sales": TOTALS, "prices": 100 + AMOUNTS}))


def test_bad_input():
    with pytest.raises(mg.MacrogridError, match="monthly or quarterly"):
        transformed("ytd", panel_of({"a": [1, 2]}, freq="Y"))
    with pytest.raises(mg.MacrogridError, match="Did you mean 'sales'"):
        transformed("ytd(['sale'])", panel_of({"sales": TOTALS}))
