"""Supervised factors and general-to-specific search done the obvious way, with other libraries."""

import numpy as np
import statsmodels.api as sm
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler


class ScreenAndScale(TransformerMixin, BaseEstimator):
    def __init__(self, keep=1.0, scale=True, cap=None):
        self.keep, self.scale, self.cap = keep, scale, cap

    def fit(self, z, y):
        slopes = (y - y.mean()) @ z / len(y)
        self.kept_ = np.argsort(-np.abs(slopes))[: int(self.keep * len(slopes) + 0.5)]
        slopes = slopes[self.kept_]
        limit = np.quantile(np.abs(slopes), self.cap or 1)
        self.slopes_ = np.clip(slopes, -limit, limit) if self.scale else 1
        return self

    def transform(self, z):
        return z[:, self.kept_] * self.slopes_


class LassoByShare(RegressorMixin, BaseEstimator):
    def __init__(self, share=0.1, tol=1e-4):
        self.share, self.tol = share, tol

    def fit(self, z, y):
        largest = np.abs((y - y.mean()) @ z).max() / len(y)
        self.lasso_ = Lasso(self.share * largest, tol=self.tol, max_iter=100_000).fit(z, y)
        return self

    def predict(self, z):
        return self.lasso_.predict(z)


def ssrf_pipeline(regression, keep=1.0, factors=3, **scaling):
    steps = {
        "standard": StandardScaler(),
        "screen": ScreenAndScale(keep, **scaling),
        "factors": PCA(factors, svd_solver="covariance_eigh"),
        "unit": StandardScaler(),
        "regression": regression,
    }
    return Pipeline(list(steps.items()))


def ljung_box_passes(residuals):
    """At 2.5% with one lag, for the residuals and for their squares."""
    rows = len(residuals)
    centred = [values - values.mean() for values in (residuals, residuals**2)]
    first = np.array([one[1:] @ one[:-1] / (one @ one) for one in centred])
    return rows * (rows + 2) * first**2 / (rows - 1) <= 5.023886187314888


class RefittingSearch:
    """Every model is fitted by statsmodels, once."""

    def __init__(self, x, y, level):
        self.x, self.y, self.level, self.fits = x, y, level, {}

    def fit(self, members):
        if members not in self.fits:
            regressors = np.column_stack([np.ones(len(self.y)), self.x[:, list(members)]])
            self.fits[members] = sm.OLS(self.y, regressors).fit()
        return self.fits[members]

    def weak(self, members):
        """The insignificant members, the least significant first."""
        p_values = self.fit(members).pvalues[1:]
        return [members[at] for at in np.argsort(-p_values) if p_values[at] > self.level]

    def acceptable(self, members, general):
        fit, whole, drops = self.fit(members), self.fit(general), len(general) - len(members)
        if drops:
            statistic = (fit.ssr - whole.ssr) / drops / whole.mse_resid
            if stats.f.sf(statistic, drops, whole.df_resid) < self.level:
                return False
        return ljung_box_passes(fit.resid)[self.tested].all()

    def path(self, general, first):
        members, locked, next_ones = general, set(), [first]
        while next_ones:
            fewer = tuple(one for one in members if one != next_ones[0])
            if self.acceptable(fewer, general):
                members = fewer
            else:
                locked.add(next_ones[0])
            next_ones = [one for one in self.weak(members) if one not in locked]
        return members

    def select(self):
        general, found = tuple(range(self.x.shape[1])), set()
        self.tested = ljung_box_passes(self.fit(general).resid)
        while True:
            weak = self.weak(general)
            ends = {self.path(general, first) for first in weak}
            ends.add(tuple(one for one in general if one not in weak))
            ends = {members for members in ends if self.acceptable(members, general)}
            found |= ends
            union = tuple(sorted(set().union(*ends)))
            if union == general or not ends:
                return min(found, key=lambda members: self.fit(members).bic)
            general = union
