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
from macrogrid.today.conformal import LEVELS, Spread, memory

BOUNDS = [f"{side}_{level}" for level in LEVELS for side in ("lower", "upper")]
FORECASTS_AT_ONCE = 64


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

    @property
    def without_excluded(self) -> Sheet:
        """The same forecasts, as if no origin had learnt the outcomes that do not count."""
        sheet = self.sheet

        def as_of(moment: int, earlier: Positions, late: Positions) -> Array:
            values = (
                sheet.as_of(moment, earlier, late) if sheet.as_of else sheet.actual[: len(late)]
            )
            return np.where(self.counted[: len(late)], values, np.nan)

        return sheet if self.counted.all() else attrs.evolve(sheet, as_of=as_of)

    def known(self, at: int, columns: Positions) -> tuple[Positions, Array]:
        """The places of the errors known at the origin in place `at`, and them as [date, cell]."""
        outcomes = self.sheet.known(at)
        rows = np.flatnonzero(np.isfinite(outcomes) & self.counted[:at])
        return rows, outcomes[rows, None] - self.sheet.forecasts[rows[:, None], columns]

    def spread(self, places: Positions, columns: Positions) -> Spread:
        """Of the forecasts in `columns` at some origins, origin by origin."""
        sheet, most = self.sheet, memory(self.sheet.year)
        past = np.full((len(places), len(columns), most), np.nan)
        for at, window in zip(places.tolist(), past, strict=True):
            rows, errors = self.known(at, columns)
            rows, errors = rows[-most:], errors[-most:]
            window[:, most - len(rows) :] = errors.T * (self.scale[at] / self.scale[rows])
        steps = np.maximum(sheet.horizon + sheet.late[places], 1).repeat(len(columns))
        return Spread.of(past.reshape(-1, most), steps, sheet.year)

    def backtest(self, cells: Sequence[int]) -> pd.DataFrame:
        """Each forecast of `cells` with the intervals that its origin gave it, and its PIT."""
        sheet = self.sheet
        columns = np.array([sheet.columns[cell] for cell in cells])
        forecasts = sheet.forecasts[:, columns]
        reach, pit = np.empty((len(LEVELS), *forecasts.shape)), np.empty(forecasts.shape)
        batches = min(1 + forecasts.size // FORECASTS_AT_ONCE, len(forecasts))
        for places in np.array_split(np.arange(len(forecasts)), batches):
            spread, errors = (
                self.spread(places, columns),
                sheet.actual[places, None] - forecasts[places],
            )
            reach[:, places] = spread.half_widths().T.reshape(len(LEVELS), *errors.shape)
            pit[places] = spread.pit(errors.ravel()).reshape(errors.shape)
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
