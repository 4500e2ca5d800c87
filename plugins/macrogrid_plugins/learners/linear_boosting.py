import functools
from collections.abc import Sequence
from typing import Annotated

import attrs
import numba
import numpy as np
from annotated_types import Ge, Le

import macrogrid as mg
from macrogrid_plugins.numerics.linear import LinearLearner
from macrogrid_plugins.numerics.standardised import Floats, Standardised

Steps = Annotated[int, Ge(1), Le(10_000)]


@attrs.frozen
class LinearBoosting(LinearLearner):
    """Componentwise L2 boosting: many small steps, each on the one column that fits best.

    A step draws a share `columns` of the columns, at most `candidates` of them, regresses the
    residuals on each, and takes `rate` times the best fit. `steps` (up to `most_steps`) and `rate`
    (0.01 to 1) are tuned unless they are given. `columns=1, candidates=None` is mboost's glmboost.
    """

    steps: Steps | None = None
    rate: mg.Share | None = None
    columns: mg.Share = 1 / 3
    candidates: mg.Count | None = 200
    most_steps: Steps = 500

    def space(self) -> mg.Space:
        space: mg.Space = {
            "rate": mg.Interval(0.01, 1, log=True),
            "steps": mg.Choice(range(1, self.most_steps + 1), swept=True),
        }
        return {name: values for name, values in space.items() if getattr(self, name) is None}

    def coefficients(
        self, task: mg.Task, settings: Sequence[mg.Settings]
    ) -> tuple[mg.Array, mg.Array]:
        intercepts, slopes = np.empty(len(settings)), np.empty((len(settings), task.x.shape[1]))
        for label, chosen in enumerate(settings):
            tuned, problem = self.with_settings(chosen), Standardised.of(task.x, task.y[:, label])
            picks, moves = tuned._run(problem, tuned.steps or 100, task.seeds[label])
            standard = np.bincount(picks, moves, minlength=len(problem.kept)).astype(float)
            intercepts[label], slopes[label] = problem.coefficients(standard)
        return intercepts, slopes

    def sweep(self, task: mg.Task, grid: mg.Grid) -> mg.Array:
        if list(grid) not in (["steps"], ["rate", "steps"]):
            return super().sweep(task, grid)
        steps, rates = np.array(grid["steps"]), grid.get("rate", [self.rate])
        forecasts = np.empty((len(task.labels), len(rates), len(steps), len(task.new)))
        for y, seed, by_rate in zip(task.y.T, task.seeds, forecasts, strict=True):
            problem = Standardised.of(task.x, y, np.float32)
            by_rate[:], rows = problem.label_mean, problem.rows(task.new)
            for rate, by_steps in zip(rates, by_rate, strict=True):
                picks, moves = attrs.evolve(self, rate=rate)._run(problem, steps.max(), seed)
                if len(picks):
                    by_steps += np.cumsum(moves[:, None] * rows[picks], axis=0)[steps - 1]
        return np.moveaxis(forecasts, 0, -1).reshape(*map(len, grid.values()), len(task.new), -1)

    def _run(self, problem: Standardised, steps: int, seed: int) -> tuple[mg.Positions, mg.Array]:
        """The column that each step picks, and how far it moves that column's standard slope."""
        width = len(problem.kept)
        count = min(max(1, int(width * self.columns + 1e-9)), self.candidates or width)
        picks, moves = np.empty(steps if width else 0, np.int64), np.empty(steps if width else 0)
        if count < width:
            draws = np.random.default_rng(seed).random((steps, count))
            _boost_drawn(
                problem.columns, problem.label.copy(), draws, self.rate or 0.1, picks, moves
            )
        else:
            _boost_all(problem, self.rate or 0.1, picks, moves)
        return picks, moves


def _boost_all(problem: Standardised, rate: float, picks: mg.Positions, moves: mg.Array) -> None:
    """Few columns are ever picked, so their correlations with the rest update every slope."""
    correlations = functools.cache(lambda pick: problem.columns @ problem.columns[pick])
    slopes = problem.correlations.copy()
    for step in range(len(picks)):
        pick = picks[step] = np.abs(slopes).argmax()
        move = moves[step] = rate * slopes[pick]
        slopes -= move * correlations(pick)


@numba.njit(cache=True, fastmath=True)
def _boost_drawn(
    columns: Floats,
    residuals: Floats,
    draws: mg.Array,
    rate: float,
    picks: mg.Positions,
    moves: mg.Array,
) -> None:
    width, rows = columns.shape
    pool = np.arange(width)
    for step in range(len(picks)):
        for at in range(draws.shape[1]):
            other = at + int(draws[step, at] * (width - at))
            pool[at], pool[other] = pool[other], pool[at]
        pick, best = pool[0], 0.0
        for j in pool[: draws.shape[1]]:
            slope = columns.dtype.type(0)
            for i in range(rows):
                slope += columns[j, i] * residuals[i]
            if abs(slope) > abs(best):
                pick, best = j, float(slope)
        picks[step], moves[step] = pick, rate * best
        for i in range(rows):
            residuals[i] -= moves[step] * columns[pick, i]
