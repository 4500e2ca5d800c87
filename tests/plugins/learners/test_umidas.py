import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import macrogrid as mg

RNG = np.random.default_rng(0)
MONTHS = pd.period_range("1980-01", periods=360, freq="M")
MONTHLY = pd.DataFrame(RNG.normal(size=(360, 3)), MONTHS, ["ip", "other", "noise"])
#: A quarter's growth weighs its own months of `ip` by 3, 2 and 1, and the month before by 2.
GDP = sum(w * MONTHLY["ip"].shift(lag, fill_value=0) for lag, w in enumerate([1, 2, 3, 2]))[2::3]
GDP = (GDP + 0.1 * RNG.normal(size=120)).rename("gdp").set_axis(MONTHS[2::3].asfreq("Q"))


def nowcast(learner, monthly=MONTHLY, gdp=GDP, **keys):
    source = mg.resolve("source", "join", data=(gdp.to_frame(), monthly), aggregate="months")
    panel = mg.load(source)
    result = mg.run(
        data=mg.Panel(panel.levels, dict.fromkeys(panel.levels, 1)),
        targets=["gdp"],
        learners=[learner],
        **{"horizons": [0], "start": "2009Q4", "end": "2009Q4", "evaluators": [], "jobs": 1} | keys,
    )
    assert result.failures.empty, result.failures["message"].iloc[0]
    return result.forecasts["forecast"].to_numpy()


def by_hand(name, behind):
    """BIC and forecast of the best regression on months that end `behind` before the quarter."""
    months = [MONTHLY[name].shift(behind + lag).to_numpy()[2::3] for lag in range(6)]
    x = sm.add_constant(np.column_stack([GDP.shift(), *months]))
    rows = np.flatnonzero(np.isfinite(x).all(axis=1))[:-1]
    fits = [sm.OLS(GDP.to_numpy()[rows], x[rows, :size]).fit() for size in range(3, 9)]
    best = min(fits, key=lambda fit: fit.bic)
    return best.bic, x[-1, : len(best.params)] @ best.params


def test_matches_regressions_by_hand_and_the_truth():
    fits = sorted(by_hand(name, 0) for name in MONTHLY)
    assert nowcast("umidas(best=2)") == pytest.approx((fits[0][1] + fits[1][1]) / 2)
    assert nowcast("umidas(series=['ip'])") == pytest.approx(GDP.iloc[-1], abs=0.3)


@pytest.mark.parametrize("known", [1, 2])
def test_uses_the_published_months_of_the_quarter_and_no_filled_one(known):
    expected = pytest.approx(by_hand("ip", 3 - known)[1])
    assert nowcast("umidas(series=['ip'])", MONTHLY[: known - 3], GDP[:-1]) == expected
    assert nowcast(f"umidas(series=['ip'], months={known})") == expected


def test_each_indicator_keeps_its_own_delay():
    monthly = MONTHLY.copy()
    monthly.iloc[-1:, 0] = monthly.iloc[-4:, 1] = np.nan
    first = nowcast("umidas(series=['other'])", monthly)
    assert first == pytest.approx(by_hand("other", 4)[1])


def test_unknown_indicators_are_named_and_plain_data_is_noted():
    keys = {"data": "macrodata", "targets": ["realgdp"], "start": "2009Q3", "jobs": 1}
    result = mg.run(**keys, learners=["umidas", "umidas(series=['unem'])"], evaluators=[])
    assert "Did you mean 'unemp'" in result.failures["message"].item()
    assert any("aggregate='months'" in note for note in result.notes)
