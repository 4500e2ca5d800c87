"""The errors that each origin knew, and the intervals that they gave it."""

from collections.abc import Iterable, Sequence
from typing import Self

import attrs
import numpy as np
import pandas as pd

from macrogrid.contracts.base import Array, Mask, Positions
from macrogrid.contracts.scheme import Label, Scheme
from macrogrid.hindsight import Sheet
from macrogrid.periods import parse_span
from macrogrid.today.conformal import LEVELS, Spread

BOUNDS = [f"{side}_{level}" for level in LEVELS for side in ("lower", "upper")]


@attrs.frozen(eq=False)
class Errors:
    """A sheet's errors. Arrays have a value for each of its origins."""

    sheet: Sheet
    #: Whether the outcome stays clear of the excluded episodes.
    counted: Mask
    #: How large errors are, all else equal. It differs where the target was later at one origin
    #: than at another, as the outcome then spans more periods.
    scale: Array

    @classmethod
    def of(cls, sheet: Sheet, scheme: Scheme | None, exclude: Iterable[str], freq: str) -> Self:
        """Without a `scheme`, the outcome is taken to be a mean over the whole horizon."""
        steps, at = np.unique(np.maximum(sheet.horizon + sheet.late, 1), return_inverse=True)
        labels = [scheme.outcome(n) if scheme else Label(1, n, n) for n in steps.tolist()]
        width = np.array([label.last - label.first + 1 for label in labels])[at]
        divisor = np.array([label.divisor for label in labels])[at]
        dates, counted = sheet.origins + sheet.horizon, np.ones(len(at), dtype=bool)
        for first, last in (parse_span(span, freq) for span in exclude):
            counted &= (dates < first.ordinal) | (dates - width >= last.ordinal)
        return cls(sheet, counted, np.sqrt(width) / divisor)

    def known(self, at: int, columns: Positions) -> tuple[Positions, Array]:
        """The places of the errors known at the origin in place `at`, and them as [date, cell]."""
        outcomes = self.sheet.known(at)
        rows = np.flatnonzero(np.isfinite(outcomes) & self.counted[:at])
        return rows, outcomes[rows, None] - self.sheet.forecasts[rows[:, None], columns]

    def spread(self, at: int, columns: Positions) -> Spread:
        sheet, (rows, errors) = self.sheet, self.known(at, columns)
        alike = errors * (self.scale[at] / self.scale[rows, None])
        return Spread.of(alike, max(sheet.horizon + int(sheet.late[at]), 1), sheet.year)

    def backtest(self, cells: Sequence[int]) -> pd.DataFrame:
        """Each forecast of `cells` with the intervals that its origin gave it, and its PIT."""
        sheet = self.sheet
        columns = np.array([sheet.columns[cell] for cell in cells])
        forecasts = sheet.forecasts[:, columns]
        reach, pit = np.empty((len(LEVELS), *forecasts.shape)), np.empty(forecasts.shape)
        for at in range(len(forecasts)):
            spread = self.spread(at, columns)
            reach[:, at] = [spread.half_width(level) for level in LEVELS]
            pit[at] = spread.pit(sheet.actual[at] - forecasts[at])
        column, row = np.nonzero(~np.isnan(forecasts.T))
        made = forecasts[row, column]
        bounds = (made + sign * half[row, column] for half in reach for sign in (-1, 1))
        return pd.DataFrame(
            {
                "cell": np.array(cells)[column],
                "replication": sheet.replication,
                "origin": sheet.origins[row],
                "forecast": made,
                "actual": sheet.actual[row],
                **dict(zip(BOUNDS, bounds, strict=True)),
                "pit": pit[row, column],
            }
        )
