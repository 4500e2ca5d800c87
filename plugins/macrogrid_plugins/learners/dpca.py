import attrs

import macrogrid as mg
from macrogrid_plugins.learners.supervised import LagOrder, Supervised


@attrs.frozen(kw_only=True)
class Dpca(Supervised):
    """Dynamic scaled PCA: factors of the label's fits on each predictor and its lags.

    It is `ssrf(mode='dynamic', keep=1, regression='ols')`. Each fit has up to `lags` values of its
    predictor, their number chosen by AIC. The other settings are those of `spca`.
    """

    lags: LagOrder = 2
    cap: mg.Share | None = None

    mode = "dynamic"
    scale = True
