"""A target's one-period changes, and the labels and outcomes made of them."""

from typing import Self

import attrs
import numpy as np

from macrogrid.contracts.base import Array, Mask
from macrogrid.contracts.scheme import Label


def shifted(values: Array, periods: int) -> Array:
    """`values` moved later by `periods`, or earlier if that is negative, with NaN let in."""
    moved = np.full(len(values), np.nan)
    kept = max(len(values) - abs(periods), 0)
    if periods >= 0:
        moved[len(values) - kept :] = values[:kept]
    else:
        moved[:kept] = values[len(values) - kept :]
    return moved


def scaled(levels: Array, change: str) -> Array:
    """The levels on the scale on which they are differenced. A log of zero or less is missing."""
    return np.log(np.where(levels > 0, levels, np.nan)) if change == "log" else levels


@attrs.frozen(eq=False)
class Changes:
    """The change g in each period. Across a hole it is spread evenly between the neighbours."""

    g: Array
    published: Mask
    differenced: bool

    @classmethod
    def of(cls, levels: Array, change: str) -> Self:
        values = scaled(levels, change)
        published = np.isfinite(values)
        if published.any() and not published.all():
            rows = np.arange(len(values))
            between = np.interp(rows, rows[published], values[published], left=np.nan, right=np.nan)
            values = np.where(published, values, between)
        differenced = change != "none"
        return cls(values - shifted(values, 1) if differenced else values, published, differenced)

    def label(self, label: Label, unusable: Mask | None = None) -> Array:
        """The label of each row; NaN if it needs an unpublished level or an `unusable` change."""
        g = self.g if unusable is None else np.where(unusable, np.nan, self.g)
        width = label.last - label.first + 1
        if label.last >= len(g):
            return np.full(len(g), np.nan)
        if not self.differenced:
            g = np.where(self.published, g, np.nan)
        sums = np.full(len(g), np.nan)
        sums[width - 1 :] = np.convolve(g, np.ones(width), "valid")
        if self.differenced and not self.published.all():
            # A sum of changes needs only the levels at its two ends.
            sums[width:][~(self.published[width:] & self.published[:-width])] = np.nan
        return shifted(sums, -label.last) / label.divisor
