import itertools
from typing import Annotated

import attrs
import numpy as np
from annotated_types import Gt, Lt

import macrogrid as mg
from macrogrid_plugins.sources.simulated import Observations, Predictors, simulated_panel

Correlation = Annotated[float, Gt(-1), Lt(1)]


@attrs.frozen(kw_only=True)
class KhanDgp(mg.Simulation):
    """A simulated sparse regression, with collinear predictors and troublesome errors.

    The designs of Khan and others. The target `y` is the sum of the first `active` predictors, plus
    an error, all of the same period: use horizon 0. The predictors `x1`, `x2`, ... are standard
    normal, and i and j correlate by `correlation` to the power |i - j|. They are in the groups
    "active" and "inactive". The error is an AR(1) with the coefficient `autocorrelation`, whose
    shocks have the two `variances` in the two halves of the `observations`.
    """

    observations: Observations = 100
    predictors: Predictors = 50
    active: mg.Whole = 15
    correlation: Correlation = 0.25
    autocorrelation: Correlation = 0.0
    variances: tuple[mg.Positive, mg.Positive] = (1.0, 1.0)

    def __attrs_post_init__(self) -> None:
        if self.active > self.predictors:
            raise ValueError(
                f"active is {self.active}, but there are {self.predictors} predictors."
            )

    def draw(self, rng: np.random.Generator) -> mg.Panel:
        rows = self.observations
        shocks = rng.standard_normal((self.predictors, rows))
        x = _autoregression(shocks, self.correlation).T * np.sqrt(1 - self.correlation**2)
        deviations = np.repeat(np.sqrt(self.variances), [rows // 2, rows - rows // 2])
        errors = _autoregression(deviations * rng.standard_normal(rows), self.autocorrelation)
        groups = ["active"] * self.active + ["inactive"] * (self.predictors - self.active)
        return simulated_panel(x[:, : self.active].sum(axis=1) + errors, x, groups)


def _autoregression(shocks: mg.Array, coefficient: float) -> mg.Array:
    """An AR(1) down the first axis, stationary from its start."""
    if not coefficient:
        return shocks
    first = shocks[0] / np.sqrt(1 - coefficient**2)
    path = itertools.accumulate(
        shocks[1:], lambda last, new: coefficient * last + new, initial=first
    )
    return np.array(list(path))
