"""Vector autoregressions: by least squares, or under a Minnesota prior."""

from collections.abc import Sequence

import attrs
import numpy as np

import macrogrid as mg

#: Added to the variances of standardised series, so that an exact fit has a finite likelihood.
FLOOR = 1e-10
#: The prior's tightness is sought between these.
_TIGHTNESS = (0.005, 5.0)


@attrs.frozen(eq=False)
class Autoregression:
    """A row is `intercept` plus the rows before it, newest first and end to end, times `slopes`."""

    intercept: mg.Array
    slopes: mg.Array

    @property
    def lags(self) -> int:
        return len(self.slopes) // len(self.intercept)

    def forecast(self, y: mg.Array, steps: int) -> mg.Array:
        """The `steps` rows after `y`."""
        rows = np.vstack([np.empty((steps, y.shape[1])), y[::-1][: self.lags]])
        for at in range(steps - 1, -1, -1):
            rows[at] = self.intercept + rows[at + 1 : at + 1 + self.lags].ravel() @ self.slopes
        return rows[:steps][::-1]


@attrs.frozen(eq=False)
class Lagged:
    """The complete rows of some series, `now`, and their lags, `before`, both centred."""

    now: mg.Array
    before: mg.Array
    now_mean: mg.Array
    before_mean: mg.Array

    @classmethod
    def of(cls, y: mg.Array, lags: int) -> "Lagged":
        rows = max(len(y) - lags, 0)
        both = np.hstack([y[lags - lag :][:rows] for lag in range(lags + 1)])
        both = both[~np.isnan(both).any(axis=1)]
        if len(both) < 3:
            raise mg.MacrogridError("There are too few complete periods for so many lags.")
        mean, width = both.mean(axis=0), y.shape[1]
        both -= mean
        return cls(both[:, :width], both[:, width:], mean[:width], mean[width:])

    def model(self, slopes: mg.Array) -> Autoregression:
        return Autoregression(self.now_mean - self.before_mean[: len(slopes)] @ slopes, slopes)


def least_squares(y: mg.Array, orders: Sequence[int]) -> Autoregression:
    """The order with the least BIC, all on the same rows. `y` is standardised.

    No equation has more parameters than a third of the rows, but the smallest order always stands.
    """
    width, rows = y.shape[1], np.isfinite(y).all(axis=1).sum()
    orders = [lags for lags in orders if 3 * (lags * width + 1) <= rows - lags] or [min(orders)]
    data = Lagged.of(y, max(orders))
    rows, both = len(data.now), np.hstack([data.before, data.now])
    if data.before.shape[1] >= rows:
        raise mg.MacrogridError(
            "There are too few periods for so many series and lags. `bvar` can take more of them."
        )
    # The rows of a Cholesky factor from lag k on hold what the first k lags leave unexplained.
    factor = np.linalg.cholesky(both.T @ both + FLOOR * rows * np.eye(both.shape[1])).T

    def bic(lags: int) -> float:
        left = factor[lags * width :, -width:]
        return float(rows * np.linalg.slogdet(left.T @ left)[1] + lags * width**2 * np.log(rows))

    size = min(orders, key=bic) * width
    return data.model(np.linalg.solve(factor[:size, :size], factor[:size, -width:]))


class Minnesota:
    """The conjugate normal-inverse-Wishart form of the prior, with a flat one on the intercepts.

    The slope on lag l of series j has standard deviation tightness / l ** `decay`, in units of the
    equation's shock over series j's. Its mean is `persistence` on a series' own first lag, else 0.
    """

    def __init__(self, y: mg.Array, lags: int, decay: float, persistence: float | None) -> None:
        self._data = data = Lagged.of(y, lags)
        rows, width = data.now.shape
        own, self.variances = _first_order_fits(data)
        self.means = np.zeros((lags * width, width))
        self.means[:width] = np.diag(
            own.clip(-1, 1) if persistence is None else np.full(width, persistence)
        )
        self._spread = np.outer(np.arange(1.0, lags + 1) ** -decay, self.variances**-0.5).ravel()
        x, left = data.before * self._spread, data.now - data.before[:, :width] @ self.means[:width]
        # One decomposition, of the shorter side, serves every tightness.
        if x.shape[1] <= rows:
            squares, self._axes = np.linalg.eigh(x.T @ x)
        else:
            squares, vectors = np.linalg.eigh(x @ x.T)
            self._axes = x.T @ (vectors / np.sqrt(np.maximum(squares, FLOOR)))
        self._squares, self._cross = np.maximum(squares, 0), self._axes.T @ (x.T @ left)
        self._total = np.diag(self.variances) + left.T @ left

    def log_likelihood(self, tightness: float) -> float:
        """The marginal likelihood, up to a constant. The covariance has width + 2 prior degrees."""
        rows, width = self._data.now.shape
        left = self._total - self._cross.T @ self._shrunk(tightness)
        size = np.log1p(tightness**2 * self._squares).sum()
        return float(-(width * size + (rows + width + 1) * np.linalg.slogdet(left)[1]) / 2)

    def best_tightness(self) -> float:
        from scipy.optimize import minimize_scalar

        found = minimize_scalar(
            lambda log: -self.log_likelihood(np.exp(log)), bounds=np.log(_TIGHTNESS)
        )
        return float(np.exp(found.x))

    def posterior_mean(self, tightness: float) -> Autoregression:
        moved = self._spread[:, None] * (self._axes @ self._shrunk(tightness))
        return self._data.model(self.means + moved)

    def _shrunk(self, tightness: float) -> mg.Array:
        return np.asarray(self._cross / (self._squares + tightness**-2)[:, None])


def _first_order_fits(data: Lagged) -> tuple[mg.Array, mg.Array]:
    """Each series' slope on its own last value, and the variance that this leaves."""
    last = data.before[:, : data.now.shape[1]]
    slopes = (last * data.now).sum(axis=0) / ((last**2).sum(axis=0) + FLOOR)
    return slopes, ((data.now - slopes * last) ** 2).mean(axis=0) + FLOOR
