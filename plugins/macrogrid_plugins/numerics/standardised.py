"""One label's training rows in standard units, laid out for the linear solvers."""

from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

import macrogrid as mg
from macrogrid_plugins.numerics.compiling import compiled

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
        x, rows = np.ascontiguousarray(x, np.float64), np.flatnonzero(~np.isnan(y))
        label_mean = float(y[rows].mean())
        label = y[rows] - label_mean
        label_length = float(np.linalg.norm(label))
        floor = CONSTANT * np.sqrt(len(rows))
        varies = label_length > floor * abs(label_mean)
        label = label / label_length if varies else 0 * label
        means, lengths, products = _moments(x, rows, label)
        kept = np.flatnonzero((lengths > floor * np.abs(means)) & varies)
        kept = kept[np.argsort(-np.abs(products[kept] / lengths[kept]), kind="stable")]
        means, lengths = means[kept], lengths[kept]
        columns: Floats = np.empty((len(kept), len(rows)), dtype)
        _transpose(x, rows, kept, np.argsort(kept), means, 1 / lengths, columns)
        return cls(
            columns,
            label.astype(dtype),
            products[kept] / lengths,
            kept,
            x.shape[1],
            means,
            lengths,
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


def _moments(x: mg.Array, rows: mg.Positions, label: mg.Array) -> tuple[mg.Array, ...]:
    """Each column's mean, its length once centred, and its product with the centred label."""
    sums, squares, products = np.zeros((3, x.shape[1]))
    _accumulate(x, rows, label, sums, squares, products)
    shifts = sums / len(rows)
    lengths = np.sqrt(np.maximum(squares - sums * shifts, 0))
    return x[rows[0]] + shifts, lengths, products - shifts * label.sum()


@compiled()
def _accumulate(
    x: mg.Array,
    rows: mg.Positions,
    label: mg.Array,
    sums: mg.Array,
    squares: mg.Array,
    products: mg.Array,
) -> None:
    # Measured from the first row, one pass is accurate however large a column's mean is.
    first = x[rows[0]]
    for i in range(len(rows)):
        row, weight = x[rows[i]], label[i]
        for j in range(len(row)):
            value = row[j] - first[j]
            sums[j] += value
            squares[j] += value * value
            products[j] += value * weight


@compiled()
def _transpose(
    x: mg.Array,
    rows: mg.Positions,
    kept: mg.Positions,
    visits: mg.Positions,
    means: mg.Array,
    scales: mg.Array,
    columns: Floats,
) -> None:
    # Visiting the columns in the order of `x` reads each cache line once.
    for at in visits:
        source, mean, scale, column = x[:, kept[at]], means[at], scales[at], columns[at]
        for i in range(len(rows)):
            column[i] = (source[np.uint64(rows[i])] - mean) * scale
