"""Tuners: from a learner's search space to settings."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np

from macrogrid.contracts.base import Array, Mask, Plugin, Positions
from macrogrid.contracts.learner import Learner
from macrogrid.contracts.space import Grid, Settings
from macrogrid.contracts.task import MIN_TRAINING_ROWS, Task
from macrogrid.hookspecs import hookimpl

#: A learner is handed labels in batches that keep a sweep under this many forecasts (64 MB).
MOST_FORECASTS = 2**23


@attrs.frozen(eq=False)
class Fold:
    """Rows of a task: `train` as a [row, label] mask, and the positions of the `test` rows."""

    train: Mask
    test: Positions


@attrs.frozen(eq=False)
class Search:
    """One tuning: a learner, and the task that it faced at the tuning origin."""

    learner: Learner
    task: Task
    #: Given a fold's labels, builds the task again. Only blocks that learn from labels need it.
    rebuild: Callable[[Array], Task] | None = None
    _tasks: dict[Fold, Task] = attrs.field(factory=dict, init=False)

    def losses(
        self,
        folds: Sequence[Fold],
        grid: Grid,
        labels: Sequence[int],
        settings: Sequence[Settings] | None = None,
    ) -> Array:
        """Mean squared test errors, as [*the axes of `grid`, label]; infinite where there are none.

        `settings` gives each of `labels` its own values of what `grid` leaves out. A fold that
        leaves a label too few rows to train on, or none to test, is skipped for it.
        """
        shape = tuple(map(len, grid.values()))
        total = np.zeros((*shape, len(labels)))
        tested = np.zeros(len(labels))
        for fold in folds:
            for batch in self._batches(fold, labels, math.prod(shape)):
                task = self._fold_task(fold).only([labels[at] for at in batch])
                if settings is None:
                    forecasts = self.learner.sweep(task, grid)
                else:
                    forecasts = self.learner.sweep_tuned(task, [settings[at] for at in batch], grid)
                for column, at in enumerate(batch):
                    held_out = self.task.y[fold.test, labels[at]]
                    known = ~np.isnan(held_out)
                    errors = np.compress(known, forecasts[..., column], axis=-1) - held_out[known]
                    with np.errstate(over="ignore", invalid="ignore"):
                        total[..., at] += np.square(errors, out=errors).sum(axis=-1)
                    tested[at] += known.sum()
        return np.where((tested > 0) & np.isfinite(total), total / np.maximum(tested, 1), np.inf)

    def _batches(self, fold: Fold, labels: Sequence[int], points: int) -> Iterator[list[int]]:
        """Positions in `labels` of those that the fold can score."""
        known = ~np.isnan(self.task.y)
        usable = ((known & fold.train).sum(axis=0) >= MIN_TRAINING_ROWS) & known[fold.test].any(0)
        scored = [at for at, label in enumerate(labels) if usable[label]]
        size = max(1, MOST_FORECASTS // max(1, points * len(fold.test)))
        return (scored[start : start + size] for start in range(0, len(scored), size))

    def _fold_task(self, fold: Fold) -> Task:
        if fold not in self._tasks:
            y = np.where(fold.train, self.task.y, np.nan)
            task = self.rebuild(y) if self.rebuild else self.task
            self._tasks[fold] = attrs.evolve(
                task, y=y, new=task.x[fold.test], new_periods=task.periods[fold.test], facts=[]
            )
        return self._tasks[fold]


class Tuner(Plugin, ABC):
    """Chooses settings. A label's choice must not depend on which other labels share the task."""

    kind = "tuner"

    @classmethod
    @hookimpl
    def macrogrid_tuner(cls) -> type:
        return cls

    @abstractmethod
    def tune(self, search: Search) -> Sequence[Settings]:
        """For each label, a plain JSON value for every setting in `search.learner.space()`."""
