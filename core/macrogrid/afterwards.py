"""Combines the forecasts of a finished run, or anybody's table, and recalls their known errors."""

import functools
from collections.abc import Hashable, Iterator
from typing import Any

import attrs
import numpy as np
import pandas as pd

from macrogrid import tables, values
from macrogrid.cells import Cell
from macrogrid.combining import combined
from macrogrid.contests import arrange
from macrogrid.contracts.base import Positions
from macrogrid.contracts.combiner import Record
from macrogrid.errors import MacrogridError, notice
from macrogrid.forecast_tables import CELL, read_rows
from macrogrid.hindsight import YEAR, Lines, aim_of, is_revised
from macrogrid.periods import parse_period, period_index
from macrogrid.planning import plan_cells
from macrogrid.recipes import Names, Recipes
from macrogrid.resolving import resolve
from macrogrid.result import Result


def combine(forecasts: Result | pd.DataFrame, combiners: Any, *, late: int = 0) -> pd.DataFrame:
    """A run's forecasts, or a table such as `evaluate` takes, with the combiners' after them.

    `combiners` is one or several, as in a study. A table's `actual` is taken to have been known,
    unrevised, `late` periods after its date. A run knows that for itself; one on vintages or with
    `prepare` reads its data again, to see the outcomes as each origin did.
    """
    chosen = values.labelled(combiners, lambda item: resolve("combiner", item))
    if not chosen:
        raise MacrogridError("Name a combiner, such as mean.")
    if isinstance(forecasts, Result):
        table, lines = forecasts.forecasts, _lines_of_run(forecasts)
    else:
        table, lines = forecasts, _lines_of_table(forecasts)
    lines = attrs.evolve(lines, late=lines.late + values.whole("late", late, 0, 10_000))
    if late and isinstance(forecasts, Result):
        raise MacrogridError("late is for a table: a run knows how late its targets were.")
    recipes = Recipes(lines.cells, lines.outcomes, lines.derived)
    for grid in dict.fromkeys(names.grid for names in lines.cells):
        for one in chosen:
            recipes.add(one.label, one.plugin, grid)
    made = combined(lines, recipes)
    for message, count in made["failures"]["message"].to_pandas().value_counts().items():
        notice(f"{count:,} combined forecasts failed: {message}")
    return _appended(table, tables.to_frame(made["forecasts"], lines.freq), lines)


def known_errors(result: Result, cells: pd.DataFrame) -> Iterator[tuple[Names, int, Record]]:
    """For each of `cells`, replication and origin with a forecast: the record known then.

    `cells` holds rows of `result.cells`. A record has the one cell, so its errors are
    `record.errors[0]`, and `record.proven[0]` says whether they are enough to go by.
    """
    lines = _lines_of_run(result)
    number = {names: cell for cell, names in enumerate(lines.cells)}
    wanted: dict[Hashable, list[int]] = {}
    for names in dict.fromkeys(_names(cells)):
        if names in number:
            wanted.setdefault(lines.outcomes[number[names]], []).append(number[names])
    for sheet in lines.sheets(wanted):
        for cell in sheet.columns:
            for _, _, record in sheet.records([cell]):
                yield lines.cells[cell], sheet.replication, record


def _names(cells: pd.DataFrame) -> list[Names]:
    return [Names(*row) for row in cells[CELL].to_numpy(dtype=object).tolist()]


def _lines_of_table(table: pd.DataFrame) -> Lines:
    rows = read_rows(table, None)
    freqs = {period.freqstr for period in rows.periods}
    if len(freqs) > 1 or (freq := freqs.pop())[0] not in YEAR:
        raise MacrogridError("To be combined, forecasts must all be monthly, quarterly or annual.")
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
        late=np.zeros(len(origin), dtype=np.int64),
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


def _aim(scheme: str) -> Hashable:
    try:
        return aim_of(resolve("scheme", scheme.partition("+")[0]))
    except MacrogridError:  # Somebody else's scheme: the outcomes alone decide.
        return None


def _lines_of_run(result: Result) -> Lines:
    lines = _lines_of_table(result.forecasts)
    stored = result._tables["forecasts"].select(["row", "late"]).sort_by("row")
    derived = np.unique(lines.cell[stored["row"].to_numpy() >= result.manifest["forecasts"]])
    planned = _planned(result)
    revised = {
        outcome: planned[names]
        for names, outcome in zip(lines.cells, lines.outcomes, strict=True)
        if names in planned and is_revised(planned[names])
    }
    late = stored["late"].to_numpy()
    return attrs.evolve(lines, late=late, derived=derived.tolist(), revised=revised)


def _planned(result: Result) -> dict[Names, Cell]:
    """The run's cells with their data, if outcomes were revised, as its tables do not say how."""
    manifest = result.manifest
    if not any(one["prepare"] or one["timing"] == "real-time" for one in manifest["resolved"]):
        return {}
    need = "This run's outcomes were revised, so what each origin knew must come from its data"
    try:
        cells = plan_cells(result.study)
    except MacrogridError as error:
        raise MacrogridError(
            f"{need}. Run the study again with combiners, which refits nothing. ({error})"
        ) from None
    histories = dict.fromkeys(cell.experiment.history for cell in cells)
    if {history.digest() for history in histories} != set(manifest["data"]):
        raise MacrogridError(f"{need}, which has changed. Run the study again with combiners.")
    return {Names(*cell.names): cell for cell in cells}


def _appended(table: pd.DataFrame, new: pd.DataFrame, lines: Lines) -> pd.DataFrame:
    """One table, in the columns of the first, with periods for dates."""
    horizon = np.array([names.horizon for names in lines.cells])[lines.cell]
    dates = {"origin": lines.origin, "date": lines.origin + horizon}
    table = table.assign(
        **{key: period_index(dates[key], lines.freq) for key in dates if key in table}
    )
    return pd.concat([table, new[new.columns.intersection(table.columns)]], ignore_index=True)
