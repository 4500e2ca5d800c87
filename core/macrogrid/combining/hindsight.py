"""What each origin knew of how earlier forecasts had turned out."""

import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from macrogrid.combining.recipes import Names
from macrogrid.contracts.base import Array, Mask, Positions
from macrogrid.contracts.combiner import Record
from macrogrid.contracts.scheme import Label, Scheme
from macrogrid.origins.outcomes import Outcomes
from macrogrid.panel import PERIODS_A_YEAR
from macrogrid.periods import parse_span
from macrogrid.planning.cells import Cell
from macrogrid.planning.history import RealTime
from macrogrid.running.ledger import runs

Wholes = NDArray[Any]


@attrs.frozen(eq=False, kw_only=True)
class Sheet:
    """The forecasts of one outcome in one replication. Matrices are [origin, cell]."""

    outcome: Hashable
    replication: int
    horizon: int
    year: int
    #: The column of each cell.
    columns: dict[int, int]
    origins: Positions
    #: Where a forecast was asked for, whether or not it could be made.
    asked: Mask
    forecasts: Array
    #: For each origin, how late the target was, and the outcome that is scored.
    late: Positions
    actual: Array
    #: Where outcomes are revised: those of some origins, as one moment could compute them.
    as_of: Callable[[int, Positions, Positions], Array] | None

    def known(self, at: int) -> Array:
        """The outcomes of the origins before the one at `at`, as it knew them, or else NaN."""
        origin, earlier = int(self.origins[at]), self.origins[:at]
        due = earlier + self.horizon <= origin - self.late[at]
        values = self.as_of(origin, earlier, self.late[:at]) if self.as_of else self.actual[:at]
        return np.where(due, values, np.nan)

    def outcome_labels(self, scheme: Scheme | None) -> tuple[Positions, Positions]:
        """How many periods each origin's outcome spans, and what their sum is divided by.

        Without a `scheme`, the outcome is taken to be a mean over the whole horizon.
        """
        steps, at = np.unique(np.maximum(self.horizon + self.late, 1), return_inverse=True)
        labels = [scheme.outcome(n) if scheme else Label(1, n, n) for n in steps.tolist()]
        width = np.array([label.last - label.first + 1 for label in labels])
        return width[at], np.array([label.divisor for label in labels])[at]

    def clear_of(self, exclude: Iterable[str], scheme: Scheme | None, freq: str) -> Mask:
        """The origins whose outcomes touch none of the excluded episodes."""
        dates, width = self.origins + self.horizon, self.outcome_labels(scheme)[0]
        clear = np.ones(len(dates), dtype=bool)
        for first, last in (parse_span(span, freq) for span in exclude):
            clear &= (dates < first.ordinal) | (dates - width >= last.ordinal)
        return clear

    def counting(self, counted: Mask) -> "Sheet":
        """The same forecasts, as if no origin had learnt the outcomes that do not count."""

        def as_of(moment: int, earlier: Positions, late: Positions) -> Array:
            values = self.as_of(moment, earlier, late) if self.as_of else self.actual[: len(late)]
            return np.where(counted[: len(late)], values, np.nan)

        return self if counted.all() else attrs.evolve(self, as_of=as_of)

    def records(self, cells: Sequence[int]) -> Iterator[tuple[int, Mask, Record]]:
        """For each origin at which any of `cells` has a forecast: its place, those, their record.

        A forecast is copied into a record's memory only once its outcome is known.
        """
        forecasts = self.forecasts[:, [self.columns[cell] for cell in cells]]
        made = ~np.isnan(forecasts)
        some, diary = made.sum(axis=1) > 0, _Diary(forecasts.shape)
        for at in np.flatnonzero(some).tolist():
            outcomes = self.known(at)
            rows = np.flatnonzero(~np.isnan(outcomes) & some[:at])
            actual = outcomes[rows]
            if not diary.leads_to(rows, actual):
                diary = _Diary(forecasts.shape)
            diary.extend(rows, actual, forecasts)
            live = slice(None) if made[at].all() else np.flatnonzero(made[at])
            record = Record(
                origin=int(self.origins[at]),
                horizon=self.horizon,
                year=self.year,
                dates=_frozen(self.origins[rows] + self.horizon),
                actual=_frozen(actual),
                counts=_frozen(diary.counts[live]),
                past=_frozen(diary.past[: len(rows)]),
                rows=live,
                terms=diary.terms,
            )
            yield at, made[at], record


class _Diary:
    """The past as one origin knew it. Later origins add to it, until one revises it."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.rows: Positions = np.empty(0, dtype=np.int64)
        self.actual: Array = np.empty(0)
        self.past = np.zeros(shape)
        self.counts = np.zeros(shape[1], dtype=np.int64)
        self.terms: dict[Any, Any] = {}

    def leads_to(self, rows: Positions, actual: Array) -> bool:
        size = len(self.rows)
        return np.array_equal(rows[:size], self.rows) and np.array_equal(actual[:size], self.actual)

    def extend(self, rows: Positions, actual: Array, forecasts: Array) -> None:
        new = forecasts[rows[len(self.rows) :]]
        self.past[len(self.rows) : len(rows)] = new
        self.counts = self.counts + np.count_nonzero(~np.isnan(new), axis=0)
        self.rows, self.actual = rows, actual


def _frozen(values: Any) -> Any:
    values.flags.writeable = False
    return values


@attrs.frozen(eq=False, kw_only=True)
class Lines:
    """Forecasts, one a line, from a run in progress, a finished one or a table."""

    freq: str
    cells: Sequence[Names]
    #: For each cell, a value that is the same for cells that forecast the same outcome.
    outcomes: Sequence[Hashable]
    #: The cells that are the work of combiners.
    derived: Sequence[int] = ()
    cell: Wholes
    replication: Wholes
    origin: Positions
    #: NaN where it failed.
    forecast: Array
    late: Wholes
    #: The outcome that is scored, for some of the lines.
    actual: Callable[[Positions], Array]
    #: For each outcome that is revised, a planned cell that can compute it at any origin.
    revised: dict[Hashable, Cell] = attrs.field(factory=dict)
    _computed: Outcomes = attrs.field(factory=Outcomes)

    def sheets(self, wanted: dict[Hashable, list[int]]) -> Iterator[Sheet]:
        """For each outcome and replication, a sheet of these cells. New ones are left blank."""
        outcomes, number = list(wanted), np.full(len(self.cells), -1)
        column = np.zeros(len(self.cells), dtype=np.int64)
        for at, cells in enumerate(map(np.array, wanted.values())):
            old = np.flatnonzero(cells < len(self.cells))
            number[cells[old]], column[cells[old]] = at, old
        lines = np.flatnonzero(number[self.cell] >= 0)
        lines = lines[np.lexsort((number[self.cell[lines]], self.replication[lines]))]
        for draw in runs(self.replication[lines]):
            drawn = lines[draw]
            parts = [drawn[stretch] for stretch in runs(number[self.cell[drawn]])]
            lines_by_outcome = {outcomes[number[self.cell[some[0]]]]: some for some in parts}
            self._read_ahead(lines_by_outcome, int(self.replication[drawn[0]]))
            for outcome, some in lines_by_outcome.items():
                yield self._sheet(outcome, wanted[outcome], some, column[self.cell[some]])

    def _read_ahead(self, lines: dict[Hashable, Positions], replication: int) -> None:
        """Have each vintage read and prepared once, not once for each target."""
        visits = [
            (origin, self.revised[outcome])
            for outcome, some in lines.items()
            if outcome in self.revised
            for origin in np.unique(self.origin[some][~np.isnan(self.forecast[some])]).tolist()
        ]
        none = np.empty(0, dtype=np.int64)
        for origin, planned in sorted(visits, key=lambda visit: visit[0]):
            self._as_of(planned, replication, origin, none, none)

    def _as_of(
        self, planned: Cell, replication: int, moment: int, origins: Positions, late: Positions
    ) -> Array:
        hidden = planned.job.target if planned.horizon == 0 else None
        return self._computed.known_at(moment, planned, replication, origins, late, hidden)

    def _sheet(
        self, outcome: Hashable, cells: list[int], lines: Positions, column: Positions
    ) -> Sheet:
        row, origins = pd.factorize(self.origin[lines], sort=True)
        asked = np.zeros((len(origins), len(cells)), dtype=bool)
        forecasts = np.full(asked.shape, np.nan)
        asked[row, column], forecasts[row, column] = True, self.forecast[lines]
        # Only a forecast that was made says how late the target was.
        witness, made = np.empty(len(origins), dtype=np.int64), ~np.isnan(self.forecast[lines])
        witness[row] = lines
        witness[row[made]] = lines[made]
        draw, planned = int(self.replication[lines[0]]), self.revised.get(outcome)
        return Sheet(
            outcome=outcome,
            replication=draw,
            horizon=self.cells[self.cell[lines[0]]].horizon,
            year=PERIODS_A_YEAR.get(self.freq[0], 1),
            columns={cell: at for at, cell in enumerate(cells)},
            origins=origins,
            asked=asked,
            forecasts=forecasts,
            late=self.late[witness],
            actual=self.actual(witness),
            as_of=functools.partial(self._as_of, planned, draw) if planned else None,
        )


def by_outcome(outcomes: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    """The numbers of the cells that forecast each outcome."""
    cells: dict[Hashable, list[int]] = {}
    for cell, outcome in enumerate(outcomes):
        cells.setdefault(outcome, []).append(cell)
    return cells


def is_revised(cell: Cell) -> bool:
    """Whether an origin may have known a past outcome as other than it is known today."""
    experiment = cell.experiment
    return isinstance(experiment.history, RealTime) or bool(experiment.treatment.prepare)


def outcome_of(cell: Cell) -> Hashable:
    """The same for cells, of whichever grid, that forecast the same thing."""
    job, treatment = cell.job, cell.experiment.treatment
    data = (cell.experiment.history, treatment.prepare, treatment.delays.get(job.target, 0))
    code = treatment.given_codes.get(job.target) if treatment.prepare else None
    return job.target, job.change, code, cell.horizon, cell.actual, *data, aim_of(cell.scheme)


def aim_of(scheme: Scheme) -> Hashable:
    """The same for schemes that share their outcomes, and not at one step alone."""
    return scheme.outcome(1), scheme.outcome(2), scheme.outcome(3)
