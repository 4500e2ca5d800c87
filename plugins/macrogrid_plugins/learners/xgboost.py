from collections.abc import Sequence
from typing import Annotated

import attrs
import numpy as np
from annotated_types import Ge, Le

import macrogrid as mg

TREES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200)


@attrs.frozen
class XGBoost(mg.Learner):
    """Gradient-boosted trees by the XGBoost library.

    `trees` (up to 200) and their `depth` (2 or 4) are tuned unless they are given. Each tree is
    added at `rate`, sees a share `rows` of the rows, and draws a share `columns` of the columns at
    each node. A leaf has at least `leaf` rows, and a ridge penalty of `ridge`.
    """

    trees: mg.Count | None = None
    depth: Annotated[int, Ge(1), Le(30)] | None = None
    rate: mg.Share = 0.1
    columns: mg.Share = 1 / 3
    rows: mg.Share = 1.0
    leaf: mg.Count = 1
    ridge: Annotated[float, Ge(0)] = 1.0

    def space(self) -> mg.Space:
        space = {"depth": mg.Choice((2, 4)), "trees": mg.Choice(TREES, swept=True)}
        return self.unset(space)

    def forecast(self, task: mg.Task) -> mg.Array:
        return np.asarray(self._stages(task, [self.trees or 100])[0])

    def sweep(self, task: mg.Task, grid: mg.Grid) -> mg.Array:
        if list(grid) not in (["trees"], ["depth", "trees"]):
            return super().sweep(task, grid)
        variants = [attrs.evolve(self, depth=depth) for depth in grid.get("depth", [self.depth])]
        stages = np.array([variant._stages(task, grid["trees"]) for variant in variants])
        return stages.reshape(*map(len, grid.values()), *stages.shape[2:])

    def _stages(self, task: mg.Task, trees: Sequence[int]) -> mg.Array:
        """Forecasts after each number of `trees`, as [number, forecast row, label]."""
        import xgboost

        new = xgboost.DMatrix(task.new, nthread=1)
        forecasts = np.empty((len(trees), len(task.new), len(task.labels)))
        for label, seed in enumerate(task.seeds):
            x, y = task.training(label)
            # XGBoost ignores gains under 1e-6, which on monthly growth rates is most of them.
            mean, scale = y.mean(), y.std() or 1.0
            training = xgboost.DMatrix(x, (y - mean) / scale, nthread=1)
            booster = xgboost.train(self._parameters(seed), training, max(trees))
            for at, count in enumerate(trees):
                standard = booster.predict(new, iteration_range=(0, count))
                forecasts[at, :, label] = mean + scale * standard.astype(float)
        return forecasts

    def _parameters(self, seed: int) -> dict[str, float]:
        return {
            "max_depth": self.depth or 3,
            "eta": self.rate,
            "colsample_bynode": self.columns,
            "subsample": self.rows,
            "min_child_weight": self.leaf,
            "lambda": self.ridge,
            "base_score": 0.0,
            "seed": seed % 2**31,
            "nthread": 1,
        }
