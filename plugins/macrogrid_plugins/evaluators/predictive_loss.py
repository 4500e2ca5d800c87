"""Thomakos's coefficient of predictive loss."""

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_plugins.evaluators.predictive_precision import PredictivePrecision


@attrs.frozen
class PredictiveLoss(mg.Evaluator):
    """Thomakos's predictive loss: minus the log of `predictive_precision`, with the same `scale`.

    Dates with an outcome or forecast of zero are counted in `left_out`. It is not a proper loss, as
    a forecast gains by being near zero: read it beside `mse`.
    """

    scale: mg.Positive = 1000.0

    columns = ("left_out",)

    def score(self, contest: mg.Contest) -> dict[str, np.ndarray]:
        precision = PredictivePrecision(self.scale).score(contest)
        return precision | {"value": -np.log(precision["value"])}
