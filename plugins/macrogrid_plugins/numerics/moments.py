"""Cross products of a label's training rows, from one Gram matrix that all labels share."""

from typing import NamedTuple

import numpy as np

import macrogrid as mg
from macrogrid_plugins.numerics.components import Scaling

#: Subtraction that leaves a column less than this share of its sum of squares has cost digits.
_LEAST_LEFT = 1e-3


class Moments(NamedTuple):
    """A regression's cross products about the training means, with columns scaled by `scaling`."""

    rows: int
    #: The columns with each other, the columns with the label, and the label with itself.
    gram: mg.Array
    cross: mg.Array
    total: float
    means: mg.Array
    label_mean: float
    scaling: Scaling

    @staticmethod
    def of(task: mg.Task, label: int) -> "Moments":
        moments, left = task.cached(_AllRows).training(task.y[:, label])
        if left < _LEAST_LEFT:
            x, y = task.training(label)
            moments, _ = _AllRows(x).training(y)
        return moments

    def unscaled(self, scaled: mg.Array) -> tuple[float, mg.Array]:
        """The intercept and slopes on the original columns, given slopes on the scaled ones."""
        slopes = scaled / self.scaling.spread
        return self.label_mean - scaled.dot(self.means) - slopes.dot(self.scaling.mean), slopes


class _AllRows:
    def __init__(self, x: mg.Array) -> None:
        self._scaling, z = Scaling.fitted(x)
        self._z = np.ascontiguousarray(z)
        self._gram = self._z.T @ self._z

    def training(self, y: mg.Array) -> tuple[Moments, float]:
        """The moments where `y` is known, and the least share left of a column's sum of squares."""
        from macrogrid_plugins.numerics.nested import training_moments

        gram, cross, means = self._gram.copy(), np.zeros(len(self._gram)), np.zeros(len(self._gram))
        rows, mean, total, left = training_moments(
            self._z, self._gram, y.astype(float), gram, cross, means
        )
        return Moments(rows, gram, cross, total, means, mean, self._scaling), left
