"""One label's training rows in standard units, laid out for the linear solvers."""

from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

import macrogrid as mg

#: Either precision: tuning runs in single, and forecasts in double.
Floats = NDArray[np.floating[Any]]

#: Values whose spread is under this share of their mean differ by rounding alone.
CONSTANT = 1e-12


@attrs.frozen(eq=False)
class Standardised:
    """Centred columns and a centred label, each of length 1, so that products are correlations.

    Constant columns are left out. The others come in order of their correlation with the label,
    so that no solver's answer depends on the order in which they were given.
    """

    #: [column, row]
    columns: Floats
    label: Floats
    correlations: mg.Array
    #: Where each of `columns` stood among the `width` given, with its mean and length.
    kept: mg.Positions
    width: int
    means: mg.Array
    lengths: mg.Array
    label_mean: float
    label_length: float

    @classmethod
    def of(cls, x: mg.Array, y: mg.Array, dtype: type = np.float64) -> Self:
        """From [row, column] and [row]. Rows where `y` is NaN are left out."""
        trains = ~np.isnan(y)
        x, y = x[trains], y[trains]
        means, label_mean = x.mean(axis=0), float(y.mean())
        x, y = x - means, y - label_mean
        lengths, label_length = np.sqrt(np.einsum("ij,ij->j", x, x)), float(np.linalg.norm(y))
        floor = CONSTANT * np.sqrt(len(y))
        varies = label_length > floor * abs(label_mean)
        kept = np.flatnonzero((lengths > floor * np.abs(means)) & varies)
        y = y / label_length if varies else 0 * y
        correlations = (y @ x)[kept] / lengths[kept]
        order = np.argsort(-np.abs(correlations), kind="stable")
        kept = kept[order]
        columns = np.ascontiguousarray(x.T[kept] / lengths[kept, None], dtype)
        return cls(
            columns,
            y.astype(dtype),
            correlations[order],
            kept,
            x.shape[1],
            means[kept],
            lengths[kept],
            label_mean,
            label_length,
        )

    @property
    def label_deviation(self) -> float:
        return float(self.label_length / np.sqrt(len(self.label)))

    @property
    def wide(self) -> bool:
        return len(self.kept) >= len(self.label)

    @cached_property
    def small_gram(self) -> mg.Array:
        """Products of the rows with each other if the problem is `wide`, else of the columns."""
        side = np.asarray(self.columns.T if self.wide else self.columns, np.float64)
        return side @ side.T

    def rows(self, new: mg.Array) -> Floats:
        """Other rows as [column, row], scaled so that standard slopes give the label's units."""
        scaled = (new[:, self.kept] - self.means) * (self.label_length / self.lengths)
        return np.ascontiguousarray(scaled.T, self.columns.dtype)

    def coefficients(self, standard: Floats) -> tuple[float, mg.Array]:
        """The intercept and slopes on the columns as given, from slopes in standard units."""
        slopes = np.zeros(self.width)
        slopes[self.kept] = standard * self.label_length / self.lengths
        return self.label_mean - float(slopes[self.kept] @ self.means), slopes
