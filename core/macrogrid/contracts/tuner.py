"""Tuners: from a learner's search space to settings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from macrogrid.contracts.base import Array, Mask, Plugin, Positions
from macrogrid.contracts.learner import Learner
from macrogrid.contracts.space import Grid, Settings
from macrogrid.contracts.task import MIN_TRAINING_ROWS, Task
from macrogrid.hookspecs import hookimpl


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

    def losses(self, folds: Sequence[Fold], grid: Grid, labels: Sequence[int]) -> Array:
        """Mean squared test errors, as [*the axes of `grid`, label]; infinite where there are none.

        A fold that leaves a label too few rows to train on, or none to test, is skipped for it.
        """
        total = np.zeros((*map(len, grid.values()), len(labels)))
        tested = np.zeros(len(labels))
        for fold in folds:
            y = np.where(fold.train, self.task.y, np.nan)
            held_out = self.task.y[np.ix_(fold.test, labels)]
            trainable = np.isfinite(y[:, labels]).sum(axis=0) >= MIN_TRAINING_ROWS
            for_labels = np.flatnonzero(trainable & np.isfinite(held_out).any(axis=0))
            if len(for_labels):
                task = self._fold_task(y, fold.test).only([labels[at] for at in for_labels])
                forecasts = self.learner.sweep(task, grid)
                for column, at in enumerate(for_labels):
                    known = np.isfinite(held_out[:, at])
                    errors = forecasts[..., known, column] - held_out[known, at]
                    total[..., at] += (errors**2).sum(axis=-1)
                    tested[at] += known.sum()
        return np.where((tested > 0) & np.isfinite(total), total / np.maximum(tested, 1), np.inf)

    def _fold_task(self, y: Array, test: Positions) -> Task:
        task = self.rebuild(y) if self.rebuild else self.task
        return attrs.evolve(task, y=y, new=task.x[test], new_periods=task.periods[test], facts=[])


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
