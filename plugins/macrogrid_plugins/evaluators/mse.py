"""Mean squared error, over the dates that a cell has."""

import attrs

import macrogrid as mg


@attrs.frozen
class Mse(mg.Evaluator):
    """Mean squared error, over the dates that a cell has."""

    def score(self, contest: mg.Contest) -> mg.Array:
        return contest.mean_squares
