import numpy as np
import pytest
from scipy.fft import dct

from macrogrid_plugins.numerics.long_run import bartlett_variance, cosine_terms, mean_of


def test_the_bartlett_variance_is_never_negative():
    assert bartlett_variance(np.array([[3.0, -1] * 4]), lags=1) == pytest.approx([0.5])


def test_the_bartlett_variance_is_newey_and_wests():
    from statsmodels.stats.sandwich_covariance import S_hac_simple

    series = np.random.default_rng(0).normal(size=50).cumsum()
    expected = S_hac_simple(series - series.mean(), nlags=5).item() / 50
    assert bartlett_variance(series[None], 5) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("size", "horizon", "terms"), [(456, 1, 23), (456, 24, 9), (1000, 0, 40), (10, 12, 1)]
)
def test_cosine_terms(size, horizon, terms):
    assert cosine_terms(size, horizon) == terms


def test_each_row_is_taken_on_its_own_dates():
    series = np.random.default_rng(0).normal(size=(4, 100))
    series[1, :30], series[2, 1:], series[3] = np.nan, np.nan, np.nan
    mean = mean_of(series, 1)
    assert mean.n.tolist() == [100, 70, 1, 0]
    for row, size, terms in [(0, 100, 8), (1, 70, 6)]:
        transforms = dct(series[row, -size:], norm="ortho")[1 : terms + 1]
        assert mean.error[row] == pytest.approx(np.sqrt(np.mean(transforms**2) / size))
    assert np.isnan(mean.error[2:]).all()
