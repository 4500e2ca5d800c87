import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

import macrogrid as mg
from macrogrid_plugins.numerics.arma import least_bic_orders
from series_models import inputs_of, path_of


def arma(ar, ma, periods, seed=0):
    shocks = np.random.default_rng(seed).normal(size=periods + 100)
    return lfilter([1, *ma], [1, *-np.array(ar)], shocks)[100:]


@pytest.mark.parametrize(("p", "d", "q"), [(2, 0, 1), (0, 0, 0), (0, 0, 2), (1, 1, 1), (0, 2, 1)])
def test_matches_statsmodels_now_and_with_later_data(p, d, q):
    y = 3 + arma([0.5, -0.4], [0.4], 160)
    for _ in range(d):
        y = (y - 3).cumsum()
    reference = ARIMA(y[:150], order=(p, d, q)).fit()
    path = mg.resolve("learner", "arima", p=p, d=d, q=q).fit(inputs_of(y[:150]))
    np.testing.assert_allclose(path(inputs_of(y[:150]), 6), reference.forecast(6), atol=0.01)
    np.testing.assert_allclose(path(inputs_of(y), 6), reference.apply(y).forecast(6), atol=0.01)


def test_a_seasonal_target_gets_the_airline_model():
    shocks = arma([], np.convolve([1, -0.4], [1, 0, 0, 0, -0.6])[1:], 100)
    y = lfilter([1], [1, 0, 0, 0, -1], shocks) + np.resize([8, -3, 0, -5], 100)
    reference = ARIMA(y, order=(0, 0, 1), seasonal_order=(0, 1, 1, 4)).fit().forecast(6)
    for settings in ("", ", seasonal=[0, 1, 1]"):
        ours = path_of(f"arima(p=0, d=0, q=1{settings})", inputs_of(y, year=4))
        np.testing.assert_allclose(ours, reference, atol=0.01)


@pytest.mark.parametrize(("ar", "ma"), [([], []), ([0.7], []), ([], [0.6]), ([0.5, -0.5], [0.6])])
def test_finds_the_true_orders(ar, ma):
    found = [least_bic_orders(arma(ar, ma, 500, seed), range(4), range(3)) for seed in range(10)]
    assert found.count((len(ar), len(ma))) >= 8


def test_differences_a_wandering_target_and_no_other():
    steady = arma([0.5], [], 300)
    for y, d in ((steady, 0), ((steady + 0.3).cumsum(), 1)):
        inputs = inputs_of(y)
        np.testing.assert_array_equal(path_of("arima", inputs), path_of(f"arima(d={d})", inputs))


def test_says_when_the_orders_are_too_many():
    with pytest.raises(mg.MacrogridError, match="too few changes"):
        path_of("arima(p=8, q=4)", inputs_of(arma([], [], 10)))
    with pytest.raises(mg.MacrogridError, match="three years"):
        path_of("arima(seasonal=True)", inputs_of(arma([], [], 30)))
