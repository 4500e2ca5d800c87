"""The learner `lightgbm`."""

from collections.abc import Sequence

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_learners.standard import Standard

TREES = (1, 3, 10, 20, 30, 50, 70, 100, 150, 200)


@attrs.frozen
class LightGbm(mg.Learner):
    """Gradient-boosted trees by the LightGBM library.

    The number of `trees`, up to 200, is tuned unless it is given. Each is added at `rate`, has up
    to `leaves` leaves of at least `leaf` rows, and sees a share `columns` of the columns, each cut
    into at most `bins` bins.
    """

    trees: mg.Count | None = None
    rate: mg.Share = 0.05
    leaves: mg.Count = attrs.field(default=6, validator=attrs.validators.ge(2))
    leaf: mg.Count = 5
    columns: mg.Share = 1 / 3
    bins: mg.Count = attrs.field(default=63, validator=attrs.validators.ge(2))

    def space(self) -> mg.Space:
        return {} if self.trees else {"trees": mg.Choice(TREES, swept=True)}

    def forecast(self, task: mg.Task) -> mg.Array:
        return np.asarray(self._stages(task, [self.trees or 100])[0])

    def sweep(self, task: mg.Task, grid: mg.Grid) -> mg.Array:
        if list(grid) != ["trees"]:
            return super().sweep(task, grid)
        return self._stages(task, grid["trees"])

    def _stages(self, task: mg.Task, trees: Sequence[int]) -> mg.Array:
        """Forecasts after each number of `trees`, as [number, forecast row, label]."""
        import lightgbm

        forecasts = np.empty((len(trees), len(task.new), len(task.labels)))
        for label, seed in enumerate(task.seeds):
            problem = Standard.of(task, label)
            data = lightgbm.Dataset(problem.x, problem.y)
            booster = lightgbm.train(
                self._parameters(seed), data, max(trees), keep_training_booster=True
            )
            for at, count in enumerate(trees):
                standard = booster.predict(problem.new, num_iteration=count, num_threads=1)
                forecasts[at, :, label] = problem.restored(np.asarray(standard))
        return forecasts

    def _parameters(self, seed: int) -> dict[str, object]:
        return {
            "objective": "regression",
            "learning_rate": self.rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.leaf,
            "feature_fraction": self.columns,
            "max_bin": self.bins,
            "seed": seed % 2**31,
            # Left to itself it times two layouts and takes the faster, which can change the sums.
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "verbosity": -1,
        }
