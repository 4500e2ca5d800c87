import attrs

from macrogrid_plugins.learners.supervised import Supervised


@attrs.frozen
class Pcr(Supervised):
    """Regress on the target's lags and on principal components of the other columns.

    Meant for the features `X(lags=1)`. `factors` is a number, or a criterion: "ratio", "ic1", "ic2"
    or "ic3". It is tuned unless given; tuning and criteria take at `most` so many. `regression` is
    "ols" or "lasso", whose penalty is a `share` of the least one that drops everything, tuned
    unless given. `record` keeps the numbers of factors in the result's details.
    """
