"""Combines the forecasts of a finished run, or anybody's table."""

import functools
from collections.abc import Hashable, Iterator
from typing import Any

import attrs
import numpy as np
import pandas as pd

from macrogrid.combining.combiners import combined
from macrogrid.combining.lines import Lines, aim_of, is_revised
from macrogrid.combining.recipes import Names, Recipes
from macrogrid.contracts.base import Positions
from macrogrid.discovery.resolving import resolve
from macrogrid.errors import MacrogridError, notice
from macrogrid.origins.refitting import planned_again
from macrogrid.periods import parse_period, period_index
from macrogrid.planning.cells import Cell
from macrogrid.result import Result
from macrogrid.running.pools import on_one_thread
from macrogrid.scoring.contests import arrange
from macrogrid.scoring.forecast_tables import CELL, read_rows
from macrogrid.storage import tables
from macrogrid.studies import values
from macrogrid.studies.study import scheme_named


def combine(forecasts: Result | pd.DataFrame, combiners: Any, *, late: int = 0) -> pd.DataFrame:
    """A run's forecasts, or a table such as `evaluate` takes, with the combiners' after them.

    `combiners` is one or several, as in a study. A table's `actual` is taken to have been known,
    unrevised, `late` periods after its date. A run knows that for itself; one on vintages or with
    `prepare` reads its data again, to see the outcomes as each origin did.
    """
    chosen = values.labelled(combiners, lambda item: resolve("combiner", item))
    if not chosen:
        raise MacrogridError("Name a combiner, such as mean.")
    if not isinstance(forecasts, Result):
        table, lines = forecasts, lines_of_table(forecasts, values.whole("late", late, 0, 10_000))
    elif late:
        raise MacrogridError("late is for a table: a run knows how late its targets were.")
    else:
        table, lines = forecasts.forecasts, lines_of_run(forecasts)
    recipes = Recipes(lines.cells, lines.outcomes, lines.derived)
    for grid in dict.fromkeys(names.grid for names in lines.cells):
        for one in chosen:
            recipes.add(one.label, one.plugin, grid)
    study = forecasts.study if isinstance(forecasts, Result) else None
    made = on_one_thread(combined, lines, recipes, study)
    for message, count in made["failures"]["message"].to_pandas().value_counts().items():
        notice(f"{count:,} combined forecasts failed: {message}")
    return _appended(table, tables.to_frame(made["forecasts"], lines.freq), lines)


def _names(cells: pd.DataFrame) -> list[Names]:
    return [Names(*row) for row in cells[CELL].to_numpy(dtype=object).tolist()]


def lines_of_table(table: pd.DataFrame, late: int = 0) -> Lines:
    rows = read_rows(table, None)
    freq, *others = {period.freqstr for period in rows.periods}
    # Days that are not periods may stand for weeks, which would misplace the origins.
    if others or (freq == "D" and not isinstance(table["date"].dtype, pd.PeriodDtype)):
        raise MacrogridError(
            "To be combined, dates must be all monthly, quarterly or annual, or pandas periods."
        )
    cell_of = rows.cells.groupby(CELL, sort=False).ngroup().to_numpy()
    cells = _names(rows.cells.drop_duplicates(CELL))
    horizon = rows.cells["horizon"].to_numpy()[rows.cell]
    origin = np.array([period.ordinal for period in rows.periods])[rows.date] - horizon
    if "origin" in table:
        _check_origins(table["origin"], origin, freq)
    return Lines(
        freq=freq,
        cells=cells,
        outcomes=_outcomes(table, cell_of, cells),
        cell=cell_of[rows.cell],
        replication=rows.cells["replication"].to_numpy()[rows.cell],
        origin=origin,
        forecast=np.where(np.isinf(rows.forecast), np.nan, rows.forecast),
        late=np.full(len(origin), late),
        actual=rows.actual.take,
    )


def _check_origins(given: pd.Series, implied: Positions, freq: str) -> None:
    codes, written = pd.factorize(given)
    origins = np.array([parse_period(one, freq, "end").ordinal for one in written], dtype=np.int64)
    if len(origins) and (odd := (codes >= 0) & (origins[codes] != implied)).any():
        raise MacrogridError(
            f"In row {given.index[odd.argmax()]} of the forecasts, the date is not `horizon` "
            "periods after the origin, so what the origin knew is unclear."
        )


def _outcomes(table: pd.DataFrame, cell_of: Positions, cells: list[Names]) -> list[Hashable]:
    """Cells forecast the same outcome if their `actual`s agree and their schemes do not differ."""
    first = np.arange(len(cells))
    for contest in reversed(arrange(table, None, 0)[1]):
        first[cell_of[contest.rows]] = cell_of[contest.rows[0]]
    aim = functools.cache(_aim)
    return [(leader, aim(names.scheme)) for leader, names in zip(first, cells, strict=True)]


def _aim(label: str) -> Hashable:
    """For somebody else's scheme, the outcomes alone decide."""
    scheme = scheme_named(label, None)
    return scheme and aim_of(scheme)


def lines_of_run(result: Result) -> Lines:
    lines = lines_of_table(result.forecasts)
    stored = result.arrow["forecasts"].select(["row", "late"]).sort_by("row")
    derived = np.unique(lines.cell[stored["row"].to_numpy() >= result.manifest["forecasts"]])
    lines = attrs.evolve(lines, late=stored["late"].to_numpy(), derived=derived.tolist())
    outcomes = list(zip(lines.outcomes, _timings(result, lines), strict=True))
    planned = _planned(result)
    revised: dict[Hashable, Cell] = {
        outcome: planned[names]
        for names, outcome in zip(lines.cells, outcomes, strict=True)
        if names in planned and is_revised(planned[names])
    }
    return attrs.evolve(lines, outcomes=outcomes, revised=revised)


def _timings(result: Result, lines: Lines) -> Iterator[Hashable]:
    """For each cell, how its outcomes became known: grids may end with the same by other ways."""
    ways: dict[str, set[tuple[str, ...]]] = {}
    for one in result.manifest["resolved"]:
        for grid in one["grids"]:
            ways.setdefault(grid, set()).add((one["timing"], *one["prepare"]))
    delays = pd.Series(lines.late).groupby(lines.cell).min()
    for names, delay in zip(lines.cells, delays, strict=True):
        on_vintages = any(way[0] == "real-time" for way in ways[names.grid])
        yield frozenset(ways[names.grid]), None if on_vintages else delay


def _planned(result: Result) -> dict[Names, Cell]:
    """The run's cells with their data, if outcomes were revised, as its tables do not say how."""
    if not any(
        one["prepare"] or one["timing"] == "real-time" for one in result.manifest["resolved"]
    ):
        return {}
    try:
        return {Names(*cell.names): cell for cell in planned_again(result)}
    except MacrogridError as error:
        raise MacrogridError(
            "This run's outcomes were revised, so what each origin knew must come from its data. "
            f"Run the study again with combiners, which reuses its fits. ({error})"
        ) from None


def _appended(table: pd.DataFrame, new: pd.DataFrame, lines: Lines) -> pd.DataFrame:
    """One table, in the columns of the first, with periods for dates."""
    horizon = np.array([names.horizon for names in lines.cells])[lines.cell]
    dates = {"origin": lines.origin, "date": lines.origin + horizon}
    table = table.assign(
        **{key: period_index(dates[key], lines.freq) for key in dates if key in table}
    )
    return pd.concat([table, new[new.columns.intersection(table.columns)]], ignore_index=True)
