import attrs

import macrogrid as mg
from macrogrid_plugins.learners.supervised import Supervised


@attrs.frozen(kw_only=True)
class Srpca(Supervised):
    """Screened PCA: factors of the predictors that correlate most with the label.

    It is `ssrf(scale=False, regression='ols')`. `keep` is the share of predictors that pass, tuned
    unless given. The other settings are those of `pcr`.
    """

    keep: mg.Share | None = None
