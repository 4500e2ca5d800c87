"""Chooses a transformation code from a series' sign, trend and a unit-root test."""

import warnings

import numpy as np

import macrogrid as mg

#: With fewer values nothing is tested, and the series is differenced.
_FEWEST = 8
#: With fewer values the test has little power, so it is run at a looser level.
_SHORT = 40


def suggested_code(values: mg.Array, year: int) -> int:
    """1 if `values` look stationary; otherwise 5 if logs suit them, and 2 if not."""
    positive = len(values) > 0 and values.min() > 0
    if len(values) < _FEWEST or np.ptp(values) == 0:
        return 5 if positive else 2
    tested = np.log(values) if positive else values
    if _trends(tested):
        return 5 if positive else 2
    # A short series that changes sign is far more often a growth rate than a random walk.
    level = 0.05 if len(values) >= _SHORT else 0.25 if values.min() < 0 < values.max() else 0.1
    if _unit_root_p_value(tested, year) < level:
        return 1
    # A rate that wanders this near to zero may yet cross it, and lose its logs.
    return 5 if positive and values.max() < 3 * values.min() else 2


def _trends(values: mg.Array) -> bool:
    """Whether a line explains most of the series, or clearly some, allowing for persistence."""
    time = np.arange(len(values)) - (len(values) - 1) / 2
    line = time * (time @ values) / (time @ time)
    rest = values - values.mean() - line
    explained, unexplained = line @ line, rest @ rest
    if explained > 2 * unexplained:
        return True
    persistence = max(rest[1:] @ rest[:-1] / unexplained, 0.0)
    independent_values = (len(values) - 2) * (1 - persistence) / (1 + persistence)
    return bool(independent_values * explained / unexplained > 3.5**2)


def _unit_root_p_value(values: mg.Array, year: int) -> float:
    """Of the augmented Dickey-Fuller test with a constant, its lags chosen by BIC."""
    from statsmodels.tsa.stattools import adfuller

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Steps and exact cycles make its regressions singular.
        lags = min(year, 12, len(values) // 16)
        return float(adfuller((values - values.mean()) / values.std(), lags, autolag="BIC")[1])
