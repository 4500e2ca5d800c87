"""Gaussian ARMA models: their orders by regression, and their exact likelihood from statsmodels."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_plugins.numerics.dots import dots

#: Partial autocorrelations stay this far inside the unit interval, where the likelihood exists.
_LARGEST = 0.999


class Orders(NamedTuple):
    ar: int
    ma: int
    seasonal_ar: int = 0
    seasonal_ma: int = 0


@attrs.frozen(eq=False)
class Arma:
    """`ar`(L) (y - `mean`) = `ma`(L) e, with polynomials that start at 1."""

    ar: mg.Array
    ma: mg.Array
    mean: float = 0.0

    @classmethod
    def fitted(cls, y: mg.Array, orders: Orders, season: int, *, mean: bool) -> Self:
        """By exact maximum likelihood, from Hannan and Rissanen's estimates."""
        from scipy.optimize import leastsq

        scale = y.std() or 1.0
        centre = y.mean() if mean else 0.0
        z = (y - centre) / scale

        def errors(free: mg.Array) -> mg.Array:
            return _whitened(z, *_polynomials(free, orders, season), mean=mean)[0]

        free = _first_guess(z, orders)
        if len(free):
            free = leastsq(errors, free, ftol=1e-7, factor=1, full_output=True)[0]
        ar, ma = _polynomials(free, orders, season)
        return cls(ar, ma, centre + scale * _whitened(z, ar, ma, mean=mean)[1])

    def forecast(self, y: mg.Array, steps: int) -> mg.Array:
        """The best linear forecasts, given all of `y` and nothing before it."""
        from scipy.linalg import solve_toeplitz
        from statsmodels.tsa.arima_process import arma_acovf

        covariances = arma_acovf(self.ar, self.ma, nobs=len(y) + steps)
        weights = solve_toeplitz(covariances[: len(y)], y - self.mean)[::-1]
        ahead = np.lib.stride_tricks.sliding_window_view(covariances[1:], len(y))
        return self.mean + dots(ahead, weights[None])[:, 0]


def least_bic_orders(y: mg.Array, ars: Sequence[int], mas: Sequence[int]) -> tuple[int, int]:
    """Hannan and Rissanen's choice: lagged errors of a long autoregression stand in for shocks.

    No candidate has more parameters than a third of the values, but the smallest always stands.
    """
    smallest = min(ars), min(mas)
    pairs = [pair for pair in itertools.product(ars, mas) if 3 * (sum(pair) + 1) <= len(y)]
    if len(pairs) < 2:
        return smallest
    z = (y - y.mean()) / (y.std() or 1.0)
    own, shocks = _regressors(z, max(p for p, _ in pairs), max(q for _, q in pairs))

    def bic(pair: tuple[int, int]) -> float:
        errors = _recursive_errors(z, *_regressed(z, own[:, : pair[0]], shocks[:, : pair[1]]))
        errors = errors[own.shape[1] :]
        fit = np.log(max(float(errors @ errors), 1e-12))
        return float(len(errors) * fit + sum(pair) * np.log(len(errors)))

    return min(pairs, key=bic)


def _lags(values: mg.Array, count: int) -> mg.Array:
    """Lags 1..count, with zeros before the first value."""
    padded = np.r_[np.zeros(count), values]
    return np.lib.stride_tricks.sliding_window_view(padded, count + 1)[:, :count][:, ::-1]


def _regressors(z: mg.Array, ar: int, ma: int) -> tuple[mg.Array, mg.Array]:
    long = _lags(z, min(max(int(np.log(len(z)) ** 2) // 2, 2 * max(ar, ma)), len(z) // 3))
    return _lags(z, ar), _lags(z - long @ np.linalg.lstsq(long, z)[0], ma)


def _regressed(z: mg.Array, own: mg.Array, shocks: mg.Array) -> tuple[mg.Array, mg.Array]:
    """The two polynomials, from a regression of `z` on its lags and on lagged shocks."""
    order = own.shape[1]
    slopes = np.linalg.lstsq(np.hstack([own, shocks])[order:], z[order:])[0]
    return np.r_[1, -slopes[:order]], np.r_[1, slopes[order:]]


def _recursive_errors(z: mg.Array, ar: mg.Array, ma: mg.Array) -> mg.Array:
    """The errors that the model itself implies. A regression's own would flatter its MA part."""
    from scipy.signal import lfilter

    return np.asarray(lfilter(ar, _polynomial(_partials(ma)), z))


def _first_guess(z: mg.Array, orders: Orders) -> mg.Array:
    ar, ma = _regressed(z, *_regressors(z, orders.ar, orders.ma))
    seasonal = np.r_[np.zeros(orders.seasonal_ar), np.full(orders.seasonal_ma, -0.5)]
    return np.arctanh(np.r_[_partials(ar), _partials(ma), seasonal])


def _polynomial(partials: mg.Array) -> mg.Array:
    """Levinson's recursion: any `partials` inside (-1, 1) give roots outside the unit circle."""
    polynomial = np.zeros(len(partials) + 1)
    polynomial[0] = 1
    for order, partial in enumerate(partials, 1):
        polynomial[1 : order + 1] += partial * polynomial[order - 1 :: -1]
    return polynomial


def _partials(polynomial: mg.Array) -> mg.Array:
    """The inverse of `_polynomial`, pulling a root that is too near the unit circle away."""
    partials = np.empty(len(polynomial) - 1)
    for order in range(len(partials), 0, -1):
        partials[order - 1] = last = np.clip(polynomial[order], -0.98, 0.98)
        polynomial = (polynomial - last * polynomial[::-1])[:order] / (1 - last**2)
    return partials


def _polynomials(free: mg.Array, orders: Orders, season: int) -> tuple[mg.Array, mg.Array]:
    """A stationary and invertible model from any numbers."""
    parts = np.split(_LARGEST * np.tanh(free), np.cumsum(orders)[:-1])
    ar, ma, seasonal_ar, seasonal_ma = map(_polynomial, parts)
    return times_seasonal(ar, seasonal_ar, season), times_seasonal(ma, seasonal_ma, season)


def times_seasonal(polynomial: mg.Array, seasonal: mg.Array, season: int) -> mg.Array:
    """`polynomial`(L) times `seasonal`(L ** `season`)."""
    spread = np.zeros((len(seasonal) - 1) * season + 1)
    spread[::season] = seasonal
    return np.convolve(polynomial, spread)


def _whitened(z: mg.Array, ar: mg.Array, ma: mg.Array, *, mean: bool) -> tuple[mg.Array, float]:
    """Errors whose least sum of squares is the greatest likelihood, and the mean that suits them.

    The variance and the mean are concentrated out, so the search is over the polynomials alone.
    """
    from statsmodels.tsa.innovations.arma_innovations import arma_innovations

    columns = np.column_stack([z, np.ones(len(z))][: 1 + mean])
    try:
        white, variances = arma_innovations(columns, -ar[1:], ma[1:], normalize=True)
    except ValueError:  # Several roots so near 1 that the covariances are lost to rounding.
        return np.full(len(z), 1e3), 0.0
    level = white[:, 0] @ white[:, 1] / (white[:, 1] @ white[:, 1]) if mean else 0.0
    return (white[:, 0] - level * white[:, -1]) * np.exp(np.log(variances).mean() / 2), level
