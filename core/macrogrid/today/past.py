"""The intervals that past forecasts would have been given, for a run or anybody's table."""

import functools
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from macrogrid.combining.afterwards import lines_of_run, lines_of_table
from macrogrid.combining.lines import by_outcome
from macrogrid.contracts.base import Array
from macrogrid.contracts.race import Contest
from macrogrid.discovery.resolving import resolve
from macrogrid.errors import MacrogridError
from macrogrid.result import Result
from macrogrid.scoring.forecast_tables import KEYS, read_rows
from macrogrid.studies.study import Study, scheme_named
from macrogrid.studies.values import items
from macrogrid.today.record import BOUNDS, Errors

ADDED = [*BOUNDS, "pit"]


def intervals(
    forecasts: Result | pd.DataFrame, *, exclude: Any = None, interval: Any = None
) -> pd.DataFrame:
    """A run's forecasts, or a table such as `evaluate` takes, with the intervals of their origins.

    `pit` is the probability that was given to an outcome under the actual one. Errors that touch a
    span in `exclude` shape no interval. That and the method, `interval`, are by default the run's.
    """
    if isinstance(forecasts, Result):
        table, lines, study = forecasts.forecasts, lines_of_run(forecasts), forecasts.study
    else:
        table, lines, study = forecasts, lines_of_table(forecasts), Study({})
    spans = study.exclude if exclude is None else items(exclude)
    method = study.interval if interval is None else resolve("interval", interval)
    scheme = functools.cache(lambda label: scheme_named(label, study))
    wanted, pieces = by_outcome(lines.outcomes), []
    for sheet in lines.sheets(wanted):
        cells = wanted[sheet.outcome]
        errors = Errors.of(sheet, scheme(lines.cells[cells[0]].scheme), spans, lines.freq, method)
        pieces.append(errors.backtest(cells))
    place = pd.DataFrame({key: getattr(lines, key) for key in ("cell", "replication", "origin")})
    found = place.merge(pd.concat(pieces), how="left")
    return table.assign(**{name: found[name].to_numpy() for name in ADDED})


@attrs.frozen(eq=False)
class Bands:
    """A contest's intervals, as matrices like its forecasts that are NaN where there was none.

    They are those of `intervals`, unless the table that is scored has such columns of its own.
    """

    _columns: dict[str, Array]

    @classmethod
    def of(cls, contest: Contest) -> Self:
        source = contest.source
        if source is None:
            raise MacrogridError("Intervals need the table of forecasts that a contest came from.")
        if Bands not in source.memo:
            table = source.forecasts
            if not table.columns.isin(BOUNDS).any():
                table = intervals(source.result or table)
            source.memo[Bands] = _Lookup.of(table)
        return cls(source.memo[Bands].matrices(contest))

    def bounds(self, level: int) -> tuple[Array, Array]:
        """The lower and upper ends of the interval of `level` per cent."""
        return self._column(f"lower_{level}"), self._column(f"upper_{level}")

    @property
    def pit(self) -> Array:
        return self._column("pit")

    def _column(self, name: str) -> Array:
        if name not in self._columns:
            raise MacrogridError(f"The table has intervals of its own, but no column {name}.")
        return self._columns[name]


@attrs.frozen(eq=False)
class _Lookup:
    """Finds a table's lines by cell and date."""

    cells: pd.MultiIndex
    lines: pd.Index
    dates: pd.Index
    columns: dict[str, Array]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        rows = read_rows(table, None)
        dates = pd.Index([period.ordinal for period in rows.periods])
        own = table.filter(ADDED).apply(pd.to_numeric, errors="coerce")
        # The NaN at the end is what a line that is not there, at -1, finds.
        columns = {str(name): np.append(own[name].to_numpy(float), np.nan) for name in own}
        lines = pd.Index(rows.cell * len(dates) + rows.date)
        return cls(pd.MultiIndex.from_frame(rows.cells), lines, dates, columns)

    def matrices(self, contest: Contest) -> dict[str, Array]:
        cells = self.cells.get_indexer(pd.MultiIndex.from_frame(contest.cells[KEYS]))
        wanted = cells[:, None] * len(self.dates) + self.dates.get_indexer(contest.dates.asi8)
        found = self.lines.get_indexer(wanted.ravel()).reshape(wanted.shape)
        found[np.isnan(contest.forecasts)] = -1
        return {name: column[found] for name, column in self.columns.items()}
