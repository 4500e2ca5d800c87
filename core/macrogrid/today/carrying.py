"""Carries a study's backtest on to the newest origin."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from macrogrid.contracts.base import Positions
from macrogrid.origins.refitting import planned_again
from macrogrid.periods import parse_period, period
from macrogrid.planning.cells import Cell, Job
from macrogrid.planning.dates import Dates
from macrogrid.planning.planner import Planner
from macrogrid.result import Result
from macrogrid.running.ledger import Ledger
from macrogrid.running.runner import run_ledger
from macrogrid.studies.grid import StudyGrid
from macrogrid.studies.study import Study

#: Periods past the data, so that no `start` is after the end.
BEYOND = 1000


class Onward(Planner):
    """Plans every origin from `start` that has the history, and the newest whatever `start` is."""

    def cells(self, grid: StudyGrid) -> Iterator[Cell]:
        history = self.history(grid)
        end = period(history.origins[-1] + max(grid.horizons) + BEYOND, history.freq)
        return super().cells(attrs.evolve(grid, end=end))

    def origins(self, dates: Dates, jobs: Sequence[Job], horizon: int) -> Positions:
        known = dates.history.origins
        newest = int(known[-1])
        attrs.evolve(dates, start=newest + horizon).check_history(jobs, horizon, newest)
        first = min(dates.start - horizon, newest)
        return known[(known >= first) & dates.suffices(jobs, horizon, known)]


def without_store(study: Study) -> Study:
    return Study(study.keys | {"out": None})


def one_origin_more(result: Result) -> tuple[Ledger, Result] | None:
    """A finished run's ledger with the newest origin added, and the run of that origin alone.

    None if the study ends before its data does, as its track record would be out of date.
    """
    cells = planned_again(result)
    ends = [grid.end for grid in result.study.grids if grid.end is not None]
    newest_origin = max(cell.experiment.history.origins[-1] for cell in cells)
    freq = result.manifest["frequency"]
    if any(parse_period(end, freq, "end").ordinal < newest_origin for end in ends):
        return None
    whole = Ledger([_with_newest(cell, cell.origins) for cell in cells])
    whole.adopt(result.arrow)
    # A fixed window is estimated at its first origin.
    newest = Ledger([_with_newest(cell, cell.origins[: int(cell.fixed)]) for cell in cells])
    newest.adopt(result.arrow)
    newest.tuned = whole.tuned
    added = run_ledger(without_store(result.study), newest, [])
    whole.adopt(added.arrow)
    return whole, added


def _with_newest(cell: Cell, origins: Positions) -> Cell:
    return attrs.evolve(cell, origins=np.union1d(origins, cell.experiment.history.origins[-1:]))
