"""Chooses how many target lags, factor lags and factors to regress on, by BIC."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import MinLen

import macrogrid as mg
from macrogrid_plugins.numerics.linear import LinearLearner
from macrogrid_plugins.numerics.moments import Moments

#: Settings that list the candidates. A single number fixes the choice.
Wholes = Annotated[tuple[mg.Whole, ...], MinLen(1)]
Counts = Annotated[tuple[mg.Count, ...], MinLen(1)]

#: An RSS under this share of the label's own is an exact fit, of which the smallest should win.
_EXACT = 1e-12


class Candidates:
    """Every combination of the counts given, each cut to the columns that exist.

    `own` holds the columns of the target's lags, and `grid` those of the factors as [lag, factor].
    """

    def __init__(
        self,
        own: mg.Positions,
        grid: mg.Positions,
        target_lags: Sequence[int],
        factor_lags: Sequence[int],
        factors: Sequence[int],
    ) -> None:
        self._own, self._grid = own, grid
        self._target_lags = np.unique(np.minimum(target_lags, len(own)))
        lags = np.unique(np.minimum(factor_lags, grid.shape[0]))
        counts = np.unique(np.minimum(factors, grid.shape[1]))
        # For one number of factors the models are nested: lag after lag, then the target's lags.
        self._chains = [
            (np.concatenate((grid[: lags[-1], :count].ravel(), own)), lags * count)
            for count in counts
        ]
        self._shape = (len(counts), len(lags), len(own) + 1)
        mesh = np.meshgrid(counts, lags, self._target_lags, indexing="ij")
        self._models = np.column_stack([axis.ravel() for axis in mesh])
        self._sizes = 1 + self._models[:, 0] * self._models[:, 1] + self._models[:, 2]

    def best(self, moments: Moments) -> tuple[int, int, int]:
        """The winner's numbers of factors, factor lags and target lags."""
        from macrogrid_plugins.numerics.nested import residual_squares

        squares, rows = np.empty(self._shape), moments.rows
        for (columns, stops), out in zip(self._chains, squares, strict=True):
            residual_squares(moments.gram, moments.cross, moments.total, columns, stops, out)
        floor = _EXACT * moments.total or 1.0
        fit = np.log(np.maximum(squares[:, :, self._target_lags].ravel(), floor))
        bic = rows * fit + math.log(rows) * self._sizes
        # If all are too large, this leaves the first, which is the least.
        bic[self._sizes > rows / 3] = np.inf
        factors, factor_lags, target_lags = self._models[bic.argmin()].tolist()
        return factors, factor_lags, target_lags

    def columns(self, factors: int, factor_lags: int, target_lags: int) -> mg.Positions:
        return np.concatenate((self._own[:target_lags], self._grid[:factor_lags, :factors].ravel()))


class BicRegression(LinearLearner):
    """Least squares on the candidate with the least BIC, all of them fitted on the same rows."""

    record: bool

    @abstractmethod
    def candidates(self, task: mg.Task) -> Candidates: ...

    @abstractmethod
    def facts(self, factors: int, factor_lags: int, target_lags: int) -> dict[str, int]:
        """What to record of the winner."""

    def coefficients(
        self, task: mg.Task, settings: Sequence[mg.Settings]
    ) -> tuple[mg.Array, mg.Array]:
        from macrogrid_plugins.numerics.nested import slopes_on

        candidates, labels = self.candidates(task), len(task.labels)
        intercepts, slopes = np.empty(labels), np.empty((labels, task.x.shape[1]))
        for label in range(labels):
            moments = Moments.of(task, label)
            winner = candidates.best(moments)
            scaled = slopes_on(moments.gram, moments.cross, candidates.columns(*winner))
            intercepts[label], slopes[label] = moments.unscaled(scaled)
            if self.record:
                task.record(label, **self.facts(*winner))
        return intercepts, slopes


def listed(setting: int | tuple[int, ...] | None, default: Sequence[int]) -> Sequence[int]:
    """The candidates that a setting stands for."""
    if setting is None:
        return default
    return (setting,) if isinstance(setting, int) else setting
