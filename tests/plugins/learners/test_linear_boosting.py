import numpy as np
import pytest

import macrogrid as mg

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 15)) * RNG.uniform(0.1, 10, 15) + 3
Y = X[:, 0] / X[:, 0].std() + RNG.normal(size=60)
NEW = RNG.normal(size=(3, 15))
TASK = mg.Task.of(X, Y, NEW)


def slow_boosting(candidates_by_step, rate):
    residuals, forecast = Y - Y.mean(), np.full(len(NEW), Y.mean())
    for candidates in candidates_by_step:
        lines = {j: np.polyfit(X[:, j], residuals, 1) for j in candidates}
        left = {j: residuals - np.polyval(line, X[:, j]) for j, line in lines.items()}
        best = min(left, key=lambda j, left=left: left[j] @ left[j])
        residuals = residuals - rate * np.polyval(lines[best], X[:, best])
        forecast += rate * np.polyval(lines[best], NEW[:, best])
    return forecast


def drawn(steps, count):
    """Partial shuffles of the columns, which start in order of correlation with the label."""
    pool = list(np.argsort(-np.abs(np.corrcoef(X.T, Y)[-1, :-1])))
    for draws in np.random.default_rng(TASK.seeds[0]).random((steps, count)):
        for at, draw in enumerate(draws):
            other = at + int(draw * (len(pool) - at))
            pool[at], pool[other] = pool[other], pool[at]
        yield pool[:count]


@pytest.mark.parametrize(
    ("settings", "candidates"),
    [
        ("columns=1", [range(15)] * 40),
        ("", list(drawn(40, 5))),
        ("candidates=2", list(drawn(40, 2))),
    ],
)
def test_it_equals_a_slow_obvious_version(settings, candidates):
    learner = mg.resolve("learner", f"linear_boosting(steps=40, rate=0.3, {settings})")
    np.testing.assert_allclose(learner.forecast(TASK)[:, 0], slow_boosting(candidates, 0.3))


def test_one_run_scores_every_number_of_steps():
    learner = mg.resolve("learner", "linear_boosting")
    grid = {"rate": [0.1, 1.0], "steps": [1, 7, 30]}
    separately = mg.Learner.sweep(learner, TASK, grid)
    np.testing.assert_allclose(learner.sweep(TASK, grid), separately, atol=1e-4)
