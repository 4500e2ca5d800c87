import attrs
import numpy as np
import pytest
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

from macrogrid_plugins.numerics.dynamic_factors import FactorModel, Observed
from series_models import factor_panel, inputs_of, path_of


@pytest.fixture(scope="module")
def start():
    """Data with holes, and a model of two factors and two lags from a poor guess at them."""
    z, factors, _ = factor_panel(80, 6)
    rng = np.random.default_rng(3)
    z[rng.random(z.shape) < 0.15] = np.nan
    data = Observed.of(z)
    return z, data, FactorModel.of_known_factors(data, factors + rng.normal(size=(80, 2)), 2)


def kalman_smoothed(z, model):
    """The state is the factors and two lags of them."""
    transition, selection = np.eye(6, k=-2), np.eye(6, 2)
    transition[:2, :4] = model.dynamics.slopes.T
    smoother = KalmanSmoother(
        z.shape[1],
        6,
        2,
        design=np.c_[model.loadings, np.zeros((6, 4))],
        obs_cov=np.diag(model.noise),
        transition=transition,
        selection=selection,
        state_cov=model.shocks,
    )
    smoother.bind(z.copy())
    first = transition @ transition.T + selection @ model.shocks @ selection.T
    smoother.initialize_known(np.zeros(6), first)
    return smoother.smooth()


def test_smoothing_matches_statsmodels_kalman_smoother(start):
    z, data, model = start
    ours, reference = model.smoothed(data), kalman_smoothed(z, model)
    np.testing.assert_allclose(ours.means[2:], reference.smoothed_state[:2].T, atol=1e-9)
    constant = data.seen.sum() * np.log(2 * np.pi) / 2
    assert ours.log_likelihood - constant == pytest.approx(reference.llf)


def test_a_round_of_em_matches_the_kalman_smoothers_moments(start):
    z, data, model = start
    reference, ours = kalman_smoothed(z, model), model.improved(data, 1, 1e-9)
    state, seen = reference.smoothed_state, ~np.isnan(z[:, 0])
    squares = reference.smoothed_state_cov + state[:, None] * state
    mean = squares.mean(axis=2)
    np.testing.assert_allclose(ours.dynamics.slopes, np.linalg.solve(mean[2:, 2:], mean[2:, :2]))
    loadings = np.linalg.solve(squares[:2, :2, seen].sum(axis=2), state[:2, seen] @ z[seen, 0])
    np.testing.assert_allclose(ours.loadings[0], loadings)


def test_every_round_raises_the_likelihood(start):
    _, data, model = start
    values = [model.improved(data, n, 1e-12).smoothed(data).log_likelihood for n in range(8)]
    assert (np.diff(values) > 0).all()


@pytest.mark.parametrize("late", [0, 2])
def test_recovers_the_true_forecast(late):
    x, factors, _ = factor_panel(1500, 30, seed=4, noise=0.3)
    truth = np.vstack([factors, factors[-1] * np.array([0.9, 0.6]) ** np.c_[1:7]]).sum(axis=1)
    ours = path_of("dfm(factors=2)", inputs_of(x, late=late))
    assert np.abs(truth[1500:1502]).min() > 1
    np.testing.assert_allclose(ours, truth[1500 - late :][:6], atol=0.3)


def test_a_filled_value_is_a_hole():
    x = factor_panel(100, 8)[0]
    holed = x.copy()
    holed[-1, 3:] = holed[:20, 2] = np.nan
    inputs = inputs_of(holed)
    filled = attrs.evolve(inputs, panel=lambda: inputs.panel.fillna(9.0))
    np.testing.assert_array_equal(path_of("dfm", filled), path_of("dfm", inputs))
