"""Runs a study's combiners over its forecasts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from macrogrid.combining.hindsight import Sheet
from macrogrid.combining.lines import Lines, is_revised, outcome_of
from macrogrid.combining.recipes import Names, Recipe, Recipes
from macrogrid.contracts.base import Array
from macrogrid.contracts.combiner import Combiner, Record
from macrogrid.errors import MacrogridError, message_of
from macrogrid.running.ledger import Ledger
from macrogrid.running.pools import on_one_thread
from macrogrid.scoring.forecast_tables import CELL
from macrogrid.storage import tables
from macrogrid.storage.tables import Tables
from macrogrid.studies.study import Study, scheme_named

NOTHING_TO_COMBINE = "There is no forecast to combine at this origin."


def check_combiners(study: Study, ledger: Ledger) -> pd.DataFrame:
    """Refuse a combiner that has nothing to combine. Gives the keys of all cells, its own too."""
    if not any(grid.combiners for grid in study.grids):
        return ledger.names
    recipes = recipes_of(study, lines_of(ledger))
    new = pd.DataFrame([recipes.cells[cell] for cell in recipes.shown], columns=CELL)
    return pd.concat([ledger.names, new], ignore_index=True)


def combine(study: Study, ledger: Ledger) -> tuple[list[list[Any]], Tables]:
    """The combiners' cells, and their forecasts and failures."""
    if not any(grid.combiners for grid in study.grids):
        return [], {}
    lines = lines_of(ledger)
    recipes = recipes_of(study, lines)
    cells = [list(recipes.cells[cell]) for cell in recipes.shown]
    return cells, on_one_thread(combined, lines, recipes, study, len(ledger))


def lines_of(ledger: Ledger) -> Lines:
    numbers: dict[object, int] = {}
    outcomes = [numbers.setdefault(outcome_of(cell), len(numbers)) for cell in ledger.cells]
    return Lines(
        freq=ledger.freq,
        cells=[Names(*cell.names) for cell in ledger.cells],
        outcomes=outcomes,
        cell=ledger.cell,
        replication=ledger.replication,
        origin=ledger.origin,
        forecast=ledger.forecast,
        late=ledger.late,
        actual=ledger.actual,
        revised={key: c for key, c in zip(outcomes, ledger.cells, strict=True) if is_revised(c)},
        computed=ledger.outcomes,
    )


def recipes_of(study: Study, lines: Lines) -> Recipes:
    recipes = Recipes(lines.cells, lines.outcomes)
    # Grids without names are one grid to a combiner, which they may all have from the study.
    asked = {
        (one.label, one.plugin, grid.name): 0 for grid in study.grids for one in grid.combiners
    }
    for name, combiner, grid in asked:
        recipes.add(name, combiner, grid)
    return recipes


def combined(lines: Lines, recipes: Recipes, study: Study | None, first_row: int = 0) -> Tables:
    """The forecasts and failures of the cells that `recipes` shows.

    Errors in the episodes that `study` excludes shape no combination.
    """
    wanted = {
        outcome: sorted({cell for step in steps for cell in (*step.inputs, *step.outputs)})
        for outcome, steps in recipes.steps.items()
    }
    shown = np.isin(np.arange(len(recipes.cells)), recipes.shown)
    pieces = []
    for sheet in lines.sheets(wanted):
        messages = np.full(sheet.asked.shape, NOTHING_TO_COMBINE, dtype=object)
        learning = _without_episodes(sheet, lines, study) if study and study.exclude else sheet
        for step in recipes.steps[sheet.outcome]:
            follow(step, learning, messages)
        cells = np.array(list(sheet.columns))
        at, column = np.nonzero(sheet.asked & shown[cells])
        pieces.append(
            {
                "cell": cells[column],
                "replication": np.full(len(at), sheet.replication, dtype=np.int32),
                "origin": sheet.origins[at],
                "forecast": sheet.forecasts[at, column],
                "actual": sheet.actual[at],
                "late": sheet.late[at].astype(np.int32),
                "message": messages[at, column],
            }
        )
    if not pieces:
        return {name: tables.joined(name, []) for name in ("forecasts", "failures")}
    made = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    return dict(_tabulated(made, recipes, lines.freq, first_row))


def _without_episodes(sheet: Sheet, lines: Lines, study: Study) -> Sheet:
    scheme = scheme_named(lines.cells[min(sheet.columns)].scheme, study)
    return sheet.counting(sheet.clear_of(study.exclude, scheme, lines.freq))


def follow(step: Recipe, sheet: Sheet, messages: np.ndarray) -> None:
    """Fill in the columns of a recipe's outputs."""
    combiner = step.combiner
    inputs = np.array([sheet.columns[cell] for cell in step.inputs])
    outputs = np.array([sheet.columns[cell] for cell in step.outputs])
    asked = sheet.asked[:, inputs]
    sheet.asked[:, outputs] = asked if combiner.per_cell else asked.any(axis=1, keepdims=True)
    for at, live, record in sheet.records(step.inputs):
        columns = outputs[live] if combiner.per_cell else outputs
        try:
            values = _answer(combiner, sheet.forecasts[at, inputs[live]], record)
        except Exception as error:
            messages[at, columns] = message_of(error)
            continue
        finite = np.isfinite(values)
        sheet.forecasts[at, columns[finite]] = values[finite]
        messages[at, columns[~finite]] = "The combiner gave no finite forecast."


def _answer(combiner: Combiner, forecasts: Array, record: Record) -> Array:
    values = np.asarray(combiner.combine(forecasts, record), dtype=float).ravel()
    expected = len(forecasts) if combiner.per_cell else 1
    if len(values) != expected:
        raise MacrogridError(f"The combiner gave {len(values)} forecasts, not {expected}.")
    return values


def _tabulated(
    made: dict[str, np.ndarray], recipes: Recipes, freq: str, first_row: int
) -> Iterator[tuple[str, Any]]:
    """The two tables, with their rows cell by cell, as the ledger's are."""
    order = np.lexsort((made["origin"], made["replication"], made["cell"]))
    failed = np.isnan(made["forecast"][order])
    key_columns = tables.KeyColumns(pd.DataFrame(recipes.cells, columns=CELL), freq)
    for name, rows in (
        ("forecasts", np.flatnonzero(~failed)),
        ("failures", np.flatnonzero(failed)),
    ):
        own = {key: values[order[rows]] for key, values in made.items()}
        keys = key_columns.of(own["cell"], own["origin"])
        place = {"row": first_row + rows, "work": np.zeros(len(rows), dtype=np.int64)}
        yield name, tables.make(name, own | keys | place)
