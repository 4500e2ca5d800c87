import attrs

import macrogrid as mg
from macrogrid_plugins.learners.factor_regression import Regression
from macrogrid_plugins.learners.supervised import LagOrder, Mode, Supervised


@attrs.frozen(kw_only=True)
class Ssrf(Supervised):
    """Screen the predictors, scale them by their slopes, take factors, and let the lasso choose.

    Tu and Gao's supervised screening and regularised factors, meant for the features `X(lags=1)`.
    The target's lags are regressors beside the factors. In `mode` "static" each predictor is judged
    and scaled by the regression of the label on it. In "dynamic" that regression has up to `lags`
    of its values, their number chosen by AIC. "hybrid" uses the factors of both.

    `keep` is the share of predictors that pass the screen. `scale=False` leaves them unscaled, and
    `cap` limits their scales to that quantile. `factors` is a number, or a criterion: "ratio",
    "ic1", "ic2" or "ic3". `regression` is "lasso", whose penalty is a `share` of the least one that
    drops everything, or "ols". `keep`, `factors` and `share` are tuned unless given; tuning and
    criteria take at `most` so many factors. `record` keeps the predictors that passed, and the
    numbers of factors, in the result's details.
    """

    mode: Mode = "static"
    keep: mg.Share | None = None
    scale: bool = True
    cap: mg.Share | None = None
    lags: LagOrder = 2
    regression: Regression = "lasso"
