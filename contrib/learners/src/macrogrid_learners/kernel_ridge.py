"""The learner `kernel_ridge`."""

from collections.abc import Sequence

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_learners.standard import Standard


@attrs.frozen
class KernelRidge(mg.Learner):
    """Kernel ridge regression with a Gaussian kernel, on standardised columns.

    The kernel is exp(-`gamma` times the mean squared difference of two rows), and `penalty` is
    added to its diagonal. Both are tuned unless they are given. Far from every training row, the
    forecast is the mean label.
    """

    penalty: mg.Positive | None = None
    gamma: mg.Positive | None = None

    def space(self) -> mg.Space:
        space: mg.Space = {
            "gamma": mg.Interval(1 / 32, 2, log=True, points=4),
            "penalty": mg.Choice((30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03)),
        }
        return self.unset(space)

    def forecast(self, task: mg.Task) -> mg.Array:
        return self.sweep(task, {})

    def sweep(self, task: mg.Task, grid: mg.Grid) -> mg.Array:
        if list(grid) == ["penalty", "gamma"]:
            return self.sweep(task, dict(reversed(list(grid.items())))).swapaxes(0, 1)
        gammas = grid.get("gamma", [self.gamma or 0.5])
        penalties = grid.get("penalty", [self.penalty or 1.0])
        problems = (Standard.of(task, label) for label in range(len(task.labels)))
        forecasts = np.stack([_forecasts(one, gammas, penalties) for one in problems], axis=-1)
        return forecasts.reshape(*map(len, grid.values()), *forecasts.shape[2:])


def _forecasts(problem: Standard, gammas: Sequence[float], penalties: Sequence[float]) -> mg.Array:
    """[gamma, penalty, forecast row]. The distances are shared by all of them."""
    from scipy.linalg import cho_factor, cho_solve

    x, new = problem.x, problem.new
    squares, width = np.vecdot(x, x), max(x.shape[1], 1)
    among = (squares[:, None] + squares - 2 * (x @ x.T)) / width
    # `vecdot`, unlike a matrix product, rounds a row alike however many others come with it.
    to_new = (np.vecdot(new, new)[:, None] + squares - 2 * np.vecdot(new[:, None], x)) / width
    forecasts = np.empty((len(gammas), len(penalties), len(new)))
    for gamma, by_penalty in zip(gammas, forecasts, strict=True):
        kernel, similar = np.exp(-gamma * among), np.exp(-gamma * to_new)
        for at, penalty in enumerate(penalties):
            np.fill_diagonal(kernel, 1 + max(penalty, 1e-10))
            factor = cho_factor(kernel.T, lower=True, check_finite=False)
            by_penalty[at] = np.vecdot(similar, cho_solve(factor, problem.y, check_finite=False))
    return problem.restored(forecasts)
