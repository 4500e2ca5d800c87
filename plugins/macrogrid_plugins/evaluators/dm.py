"""The Diebold-Mariano test."""

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_plugins.numerics.long_run import Variance, mean_of
from macrogrid_plugins.numerics.losses import Loss, loss_differences


@attrs.frozen
class DieboldMariano(mg.Evaluator):
    """Diebold-Mariano test that a cell and the benchmark are equally accurate.

    The value is the t statistic, negative where the cell is better, and the p-value is two-sided.
    Equal losses give neither. `loss` is squared or absolute. `variance='cosine'` averages squared
    cosine transforms, which holds the test's size when errors overlap; `'bartlett'` is the
    textbook test, with h-1 lags and the Harvey-Leybourne-Newbold correction.
    """

    loss: Loss = "squared"
    variance: Variance = "cosine"

    better = None
    columns = ("p_value",)

    def score(self, contest: mg.Contest) -> dict[str, np.ndarray]:
        return mean_of(loss_differences(contest, self.loss), contest.horizon, self.variance).test()
