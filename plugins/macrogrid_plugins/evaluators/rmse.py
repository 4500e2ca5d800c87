"""Root mean squared error, over the dates that a cell has."""

import attrs
import numpy as np

import macrogrid as mg


@attrs.frozen
class Rmse(mg.Evaluator):
    """Root mean squared error, over the dates that a cell has."""

    def score(self, contest: mg.Contest) -> mg.Array:
        return np.sqrt(contest.mean_squares)
