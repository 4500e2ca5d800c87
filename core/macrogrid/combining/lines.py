"""Forecasts from a run or a table, sorted into a sheet for each outcome."""

import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from macrogrid.combining.hindsight import Sheet
from macrogrid.combining.recipes import Names
from macrogrid.contracts.base import Array, Positions
from macrogrid.contracts.scheme import Scheme
from macrogrid.origins.outcomes import Outcomes
from macrogrid.panel import PERIODS_A_YEAR
from macrogrid.planning.cells import Cell
from macrogrid.planning.history import RealTime
from macrogrid.running.ledger import runs

Wholes = NDArray[Any]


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
