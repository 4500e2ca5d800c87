"""`ets`, `theta` and `ucsv`."""

import numpy as np
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.forecasting.theta import ThetaModel

from macrogrid_plugins.learners.ucsv import START_SPREAD
from series_models import inputs_of, path_of

RNG = np.random.default_rng(0)
LEVELS = 50 + (0.1 + 0.5 * RNG.normal(size=200)).cumsum() + RNG.normal(size=200)


def as_levels(learner, **later):
    return LEVELS[-1] + path_of(learner, inputs_of(np.diff(LEVELS)), **later).cumsum()


@pytest.mark.parametrize(
    ("trend", "settings"), [("none", {}), ("linear", {"trend": "add"})], ids=["none", "linear"]
)
def test_ets_matches_statsmodels_on_the_levels(trend, settings):
    reference = ETSModel(LEVELS, **settings).fit(disp=False).forecast(6)
    np.testing.assert_allclose(as_levels(f"ets(trend='{trend}')"), reference, atol=0.01)
    as_they_are = path_of(f"ets(trend='{trend}')", inputs_of(LEVELS, differenced=False))
    np.testing.assert_allclose(as_they_are, reference, atol=0.01)


def test_ets_recovers_a_damped_trend_and_follows_it_in_a_fixed_window():
    shocks, slope, changes = np.random.default_rng(1).normal(size=1000), 0.0, []
    for shock, before in zip(shocks[1:], shocks, strict=False):
        changes.append(0.85 * slope + shock - 0.2 * before)  # The level's weight is 0.8.
        slope = 0.85 * slope + 0.5 * shock
    truth = slope * 0.85 ** np.arange(1, 7) - [0.2 * shocks[-1], 0, 0, 0, 0, 0]
    ours = path_of("ets", inputs_of(changes[:900]), later=inputs_of(changes))
    assert abs(truth[0]) > 0.5
    np.testing.assert_allclose(ours, truth, atol=0.12)


@pytest.mark.parametrize("theta", [2, 3])
def test_theta_matches_statsmodels(theta):
    reference = ThetaModel(LEVELS, deseasonalize=False).fit().forecast(6, theta=theta)
    np.testing.assert_allclose(as_levels(f"theta(theta={theta})"), reference, atol=0.002)
    of_changes = path_of(f"theta(theta={theta}, levels=False)", inputs_of(LEVELS))
    np.testing.assert_allclose(of_changes, reference, atol=0.002)


@pytest.mark.parametrize("name", ["arima", "ets", "theta", "theta(levels=False)"])
def test_seasons_are_found_and_stay_in_step(name):
    truth = np.resize([4.0, -1, 0, -3], 88)
    changes = truth[:82] + 0.1 * np.random.default_rng(0).normal(size=82)
    ours = path_of(name, inputs_of(changes[:79], year=4), later=inputs_of(changes, year=4))
    np.testing.assert_allclose(ours, truth[82:], atol=0.25)


def test_ucsv_matches_averaging_over_draws_from_the_prior():
    y, draws = np.array([1.0, 1.4, 0.7, 1.1, 3.0, 3.6, 2.9]), 40_000
    rng = np.random.default_rng(0)
    steps = np.r_[START_SPREAD, np.full(6, 0.5)] * rng.normal(size=(2, draws, 7))
    noise, shock = np.exp(steps.cumsum(axis=2)) * np.mean(np.diff(y) ** 2) / 3
    # The differences are jointly normal given the variances, and predict the last noise.
    difference = np.diff(np.eye(7), axis=0)
    covariance = (difference * noise[:, None]) @ difference.T + shock[:, 1:, None] * np.eye(6)
    solved = np.linalg.solve(covariance, np.diff(y))
    weights = np.exp(-(solved @ np.diff(y) + np.linalg.slogdet(covariance)[1]) / 2)
    reference = np.average(y[-1] - noise[:, -1] * solved[:, -1], weights=weights)
    ours = path_of("ucsv(gamma=0.5, particles=50000)", inputs_of(y, year=4))
    np.testing.assert_allclose(ours, reference, atol=0.005)


def test_ucsv_follows_a_trend_only_while_it_moves():
    rng = np.random.default_rng(0)
    wandering, noisy = rng.normal(size=120).cumsum(), rng.normal(size=120)

    def response(y):
        high, low = (path_of("ucsv", inputs_of(np.r_[y, y[-1] + s], year=4))[0] for s in (1, -1))
        return (high - low) / 2

    assert response(np.r_[noisy, wandering]) > 0.7
    assert response(np.r_[wandering, wandering[-1] + noisy]) < 0.35
