import attrs

import macrogrid as mg
from macrogrid_plugins.learners.supervised import Supervised


@attrs.frozen(kw_only=True)
class Spca(Supervised):
    """Scaled PCA: factors of the predictors, each multiplied by the label's slope on it.

    Huang, Jiang, Li, Tong and Zhou's method, which is `ssrf(keep=1, regression='ols')`. `cap`
    limits the slopes to that quantile of their sizes. The other settings are those of `pcr`.
    """

    cap: mg.Share | None = None

    scale = True
