import numpy as np
import pandas as pd
import pytest

import macrogrid as mg
from data_files import assert_levels, frame, refusal

NAN = np.nan
MONTHLY = frame("2019-02", x=[9, 9, 0.1, 0.2, 0.6, 0.3, NAN, 0.5, 0.1, 0.2, 0.3, 0.7])


def daily(first, last):
    days = pd.bdate_range(first, last)
    return pd.Series(np.random.default_rng(0).normal(0, 0.01, len(days)), days, name="r")


@pytest.mark.parametrize(
    ("method", "reference"),
    [
        ("mean", np.mean),
        ("sum", np.sum),
        ("last", lambda r: r.iloc[-1]),
        ("compound", lambda r: (1 + r).prod() - 1),
        ("compound_percent", lambda r: 100 * ((1 + r / 100).prod() - 1)),
        ("volatility", lambda r: np.sqrt((r**2).sum())),
    ],
)
def test_daily_to_monthly_leaves_out_the_unfinished_month(method, reference):
    returns = daily("2019-01-02", "2019-04-29")
    expected = returns.groupby(returns.index.to_period("M")).apply(reference)[:3]
    assert_levels(mg.load(returns, frequency="M", aggregate=method), expected.to_frame())


def test_a_month_is_finished_on_its_last_weekday_and_not_begun_halfway():
    periods = mg.load(daily("2019-01-15", "2019-03-29"), frequency="M").periods
    assert list(map(str, periods)) == ["2019-02", "2019-03"]


def test_each_series_has_its_own_edge():
    both = pd.DataFrame({"a": daily("2019-01", "2019-02-28"), "b": daily("2019-01", "2019-02-20")})
    assert mg.load(both, frequency="M").levels.iloc[-1].isna().tolist() == [False, True]


def test_weeks_belong_to_the_month_in_which_they_end():
    weeks = pd.Series(range(10), pd.date_range("2020-01-04", periods=10, freq="7D"), name="w")
    assert_levels(mg.load(weeks, frequency="M"), frame("2020-01", w=[1.5, 6]))


def test_a_quarter_needs_all_its_months():
    assert_levels(mg.load(MONTHLY, frequency="Q"), frame("2019Q2", x=[0.3, NAN, 0.2]))
    last = mg.load(MONTHLY, frequency="Q", aggregate="last")
    assert_levels(last, frame("2019Q1", x=[9, 0.6, 0.5, 0.3]))


def test_months_keeps_those_of_an_unfinished_quarter():
    expected = frame(
        "2019Q1",
        x_m1=[NAN, 0.1, 0.3, 0.1, 0.7],
        x_m2=[9, 0.2, NAN, 0.2, NAN],
        x_m3=[9, 0.6, 0.5, 0.3, NAN],
    )
    assert_levels(mg.load(MONTHLY, frequency="Q", aggregate="months"), expected)


def test_a_quarterly_series_in_a_monthly_file():
    mixed = frame("2019-01", m=range(12), q=[NAN, NAN, 5] * 4)
    assert_levels(mg.load(mixed, frequency="Q"), frame("2019Q1", m=[1, 4, 7, 10], q=[5] * 4))


def test_codes_stay_only_where_the_meaning_does():
    panel = mg.Panel(frame("2019-01", x=[0.1] * 6), {"x": 2}, {"x": "rates"})
    made = mg.load(panel, frequency="Q", aggregate={"v": "volatility(x)"})
    assert made.tcodes.to_dict() == {"x": 2}
    assert made.groups == {"x": "rates", "v": "rates"}


def test_formulas():
    levels = frame("2019", a=[1, 2, 4], **{"S&P 500": [2, 0, -1], "NY.GDP": [1, 1, 2]})
    derive = {"b": "a / 'S&P 500'", "c": "-diff(log(A)) + lag(NY.GDP, 2) ** 2", "d": "b * 2"}
    expected = frame("2019", c=[NAN, NAN, 1 - np.log(2)], d=[1, NAN, -8])
    assert_levels(mg.load(levels, derive=derive, series=["c", "d"]), expected)


@pytest.mark.parametrize(
    "formula", ["open('ran', 'w')", "x.sum()", "lag(x, -1)", "x ^ 2", "[x]", "x +", "(" * 999]
)
def test_a_formula_is_never_run_and_never_looks_ahead(formula, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Cannot read the formula" in refusal(MONTHLY, derive={"y": formula})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"frequency": "Q", "aggregate": "meen"}, "Did you mean 'mean'"),
        ({"frequency": "Q", "aggregate": {"y": "sum"}}, "Unknown series 'y'"),
        ({"aggregate": "sum"}, "monthly already"),
        ({"derive": {"y": "xx + 1"}}, "Did you mean 'x'"),
        ({"series": "y"}, "Unknown series 'y'"),
        ({"derive": {"y": "x"}, "rename": {"y": "x"}}, "named twice"),
        ({"derive": {"y": "-x"}, "frequency": "Y"}, "no numbers"),
    ],
)
def test_bad_settings(settings, expected):
    assert expected in refusal(MONTHLY, **settings)


def test_percent_returns_are_not_compounded_as_fractions():
    assert "compound_percent" in refusal(-MONTHLY, frequency="Q", aggregate="compound")


def test_data_is_never_made_finer():
    assert "cannot be made monthly" in refusal(frame("2019Q1", x=[1, 2]), frequency="M")
