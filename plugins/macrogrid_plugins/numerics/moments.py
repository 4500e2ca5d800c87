"""Cross products of a label's training rows, from one Gram matrix that all labels share."""

import math
from typing import Self

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_plugins.numerics.components import Scaling

#: Subtraction that leaves a column less than this share of its sum of squares has cost digits.
_LEAST_LEFT = 1e-3


@attrs.frozen(eq=False)
class _AllRows:
    scaling: Scaling
    z: mg.Array
    gram: mg.Array


def _all_rows(x: mg.Array) -> _AllRows:
    scaling = Scaling.of(x)
    z = scaling(x)
    return _AllRows(scaling, z, z.T @ z)


@attrs.frozen(eq=False)
class Moments:
    """A regression's cross products about the training means, each column over its `unit`."""

    rows: int
    #: The columns with each other, the columns with the label, and the label with itself.
    gram: mg.Array
    cross: mg.Array
    total: float
    means: mg.Array
    label_mean: float
    #: Near the column's standard deviation, and infinite if it is constant.
    unit: mg.Array

    @classmethod
    def of(cls, task: mg.Task, label: int) -> Self:
        y = task.y[:, label]
        everything = task.cached(_all_rows)
        moments = cls._without_idle_rows(everything, y)
        if (moments.gram.diagonal() >= _LEAST_LEFT * everything.gram.diagonal()).all():
            return moments
        x, y = task.training(label)
        return cls._without_idle_rows(_all_rows(x), y)

    @classmethod
    def _without_idle_rows(cls, everything: _AllRows, y: mg.Array) -> Self:
        idle = np.isnan(y)
        dropped = everything.z[idle]
        rows = len(y) - len(dropped)
        centred = np.where(idle, 0.0, y)
        label_mean = centred.sum() / rows
        centred -= label_mean
        centred[idle] = 0.0
        # The columns sum to zero over all rows, so the dropped ones give the training means.
        shift = dropped.sum(axis=0) / -rows
        dropped = np.concatenate((dropped, math.sqrt(rows) * shift[None]))
        scaling = everything.scaling
        return cls(
            rows,
            everything.gram - dropped.T @ dropped,
            centred @ everything.z,
            float(centred @ centred),
            scaling.mean + shift * np.where(scaling.varies, scaling.spread, 0.0),
            label_mean,
            scaling.spread,
        )

    def unscaled(self, slopes: mg.Array) -> tuple[float, mg.Array]:
        """The intercept and slopes on the original columns, given slopes on the scaled ones."""
        slopes = slopes / self.unit
        return self.label_mean - float(slopes @ self.means), slopes
