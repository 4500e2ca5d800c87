"""The errors that each origin knew, and the intervals that they gave it."""

from collections.abc import Iterable, Sequence
from typing import Self

import attrs
import numpy as np
import pandas as pd

from macrogrid.combining.hindsight import Sheet
from macrogrid.contracts.base import Array, Mask, Positions
from macrogrid.contracts.interval import LEVELS, IntervalMethod, Spread
from macrogrid.contracts.scheme import Scheme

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
    method: IntervalMethod

    @classmethod
    def of(
        cls,
        sheet: Sheet,
        scheme: Scheme | None,
        exclude: Iterable[str],
        freq: str,
        method: IntervalMethod,
    ) -> Self:
        width, divisor = sheet.outcome_labels(scheme)
        return cls(sheet, sheet.clear_of(exclude, scheme, freq), np.sqrt(width) / divisor, method)

    @property
    def without_excluded(self) -> Sheet:
        return self.sheet.counting(self.counted)

    def known(self, at: int, columns: Positions) -> tuple[Positions, Array]:
        """The places of the errors known at the origin in place `at`, and them as [date, cell]."""
        outcomes = self.sheet.known(at)
        rows = np.flatnonzero(np.isfinite(outcomes) & self.counted[:at])
        return rows, outcomes[rows, None] - self.sheet.forecasts[rows[:, None], columns]

    def spread(self, places: Positions, columns: Positions) -> Spread:
        """Of the forecasts in `columns` at some origins, origin by origin."""
        sheet, most = self.sheet, self.method.memory(self.sheet.year)
        past = np.full((len(places), len(columns), most), np.nan)
        for at, window in zip(places.tolist(), past, strict=True):
            rows, errors = self.known(at, columns)
            rows, errors = rows[-most:], errors[-most:]
            window[:, most - len(rows) :] = errors.T * (self.scale[at] / self.scale[rows])
        steps = np.maximum(sheet.horizon + sheet.late[places], 1).repeat(len(columns))
        return self.method.spread(past.reshape(-1, most), steps, sheet.year)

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
            reach[:, places] = spread.half_widths(LEVELS).T.reshape(len(LEVELS), *errors.shape)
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
