"""What happened: the values that forecasts are scored against."""

import functools

import attrs
import numpy as np

from macrogrid.contracts.base import Array, Positions
from macrogrid.origins.changes import Changes
from macrogrid.origins.moment import Moment
from macrogrid.planning.cells import Cell, Experiment
from macrogrid.planning.history import RealTime

When = tuple[Experiment, int, int | None, str | None]


class Outcomes:
    """Outcomes come from the data as published. Only the `prepare` steps touch them."""

    def __init__(self) -> None:
        self._moment = functools.lru_cache(maxsize=4)(_moment)
        self._changes = functools.lru_cache(maxsize=20_000)(self._changes_in)

    def actual(self, cell: Cell, replication: int, origins: Positions, late: Positions) -> Array:
        """The outcome of each forecast, whose target was `late` periods behind at its origin."""
        history, values = cell.experiment.history, np.full(len(origins), np.nan)
        dates = origins + cell.horizon
        if cell.actual == "first" and isinstance(history, RealTime):
            for release in history.origins[history.origins >= dates.min()].tolist():
                due = np.isnan(values) & (dates <= release)
                if due.any():
                    values[due] = self.known_at(release, cell, replication, origins[due], late[due])
        due = np.isnan(values)
        values[due] = self.known_at(None, cell, replication, origins[due], late[due])
        return values

    def known_at(
        self,
        moment: int | None,
        cell: Cell,
        replication: int,
        origins: Positions,
        late: Positions,
        hidden: str | None = None,
    ) -> Array:
        """The outcomes as the origin `moment` could compute them, or today for None.

        `hidden` is as in `Moment`.
        """
        job, values = cell.job, np.full(len(origins), np.nan)
        start, changes = self._changes(
            (cell.experiment, replication, moment, hidden), job.target, job.change
        )
        for behind in np.unique(late).tolist():
            outcome = changes.label(cell.scheme.outcome(cell.horizon + behind))
            rows = origins - behind - start
            inside = (late == behind) & (rows >= 0) & (rows < len(outcome))
            values[inside] = outcome[rows[inside]]
        return values

    def _changes_in(self, when: When, name: str, change: str) -> tuple[int, Changes]:
        moment = self._moment(*when)
        return moment.start, Changes.of(
            moment.levels(name) if moment.has(name) else np.empty(0), change
        )


def _moment(experiment: Experiment, replication: int, at: int | None, hidden: str | None) -> Moment:
    if at is not None:
        return experiment.moment(at, replication, hidden)
    whole = experiment.history.whole(replication)
    return Moment(attrs.evolve(experiment.treatment, delays={}), whole, int(whole.periods.asi8[-1]))
