import numpy as np

from small_panels import panel_of, transformed


def test_it_follows_numpys_quartiles():
    rng = np.random.default_rng(0)
    x = np.where(rng.random((41, 30)) < 0.2, np.nan, rng.standard_cauchy((41, 30)))
    lower, median, upper = np.nanquantile(x, [0.25, 0.5, 0.75], axis=0)
    expected = np.where(np.abs(x - median) > 2 * (upper - lower), np.nan, x)
    np.testing.assert_array_equal(transformed("outliers(limit=2)", panel_of(x)), expected)


def test_nothing_is_flagged_where_the_range_is_zero():
    panel = panel_of({"oil": [0] * 9 + [5], "steady": [*np.diff(np.arange(10) * 0.1), 5]})
    assert transformed("outliers", panel).notna().all().all()


def test_later_rows_meet_the_fitted_limits_by_name():
    early = {"a": [0, 1, 2, 3, 4], "b": [0, 100, 200, 300, 400]}
    later = panel_of({name: early[name] + [50] * 20 for name in "ba"} | {"new": range(25)})
    assert transformed("outliers", panel_of(early), later).count().tolist() == [25, 5, 25]
