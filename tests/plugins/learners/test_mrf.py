import attrs
import numpy as np
import pytest

import macrogrid as mg


def ridge(x, y, weights):
    """Slopes, and the penalised squared error."""
    penalty = np.diag([0.001, 0.1])
    slopes = np.linalg.solve(x.T * weights @ x + penalty, x.T * weights @ y)
    return slopes, weights @ (y - x @ slopes) ** 2 + slopes @ penalty @ slopes


def slow_tree(x, y, new, leaf, smoothing):
    """Every column and cut, tried by regression. The leaves regress on the first column."""
    states, at = np.c_[x, np.arange(len(x))], np.r_[new, len(x)]
    z = np.c_[np.ones(len(x)), (x[:, 0] - x[:, 0].mean()) / x[:, 0].std()]
    label, members = (y - y.mean()) / y.std(), np.full(len(x), True)
    while True:
        least, best = ridge(z, label, members)[1], None
        for column, values in enumerate(states.T):
            distinct = np.unique(values[members])
            for cut in (distinct[1:] + distinct[:-1]) / 2:
                sides = members & (values <= cut), members & (values > cut)
                error = sum(ridge(z, label, side)[1] for side in sides)
                if min(map(np.sum, sides)) >= leaf and error < least - 1e-9:
                    least, best = error, sides[int(at[column] > cut)]
        if best is None:
            break
        members = best
    distance = np.abs(np.arange(len(x))[:, None] - np.flatnonzero(members)).min(axis=1)
    slopes = ridge(z, label, np.where(distance <= 2, smoothing**distance, 0))[0]
    return y.mean() + y.std() * slopes @ [1, (new[0] - x[:, 0].mean()) / x[:, 0].std()]


@pytest.mark.parametrize("smoothing", [0.0, 0.75])
def test_a_tree_matches_the_slow_search(smoothing):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(74, 3))
    x[:, 2] = x[:, 2].round()
    y = (np.sign(x[:, 1]) * x[:, 0] + x[:, 2] + rng.normal(size=74))[:70]
    settings = {"trees": 1, "rows": 1, "share": 1, "cuts": 100, "leaf": 8, "smoothing": smoothing}
    tree = mg.resolve("learner", "mrf", linear=["x0"], **settings)
    expected = [slow_tree(x[:70], y, row, 8, smoothing) for row in x[70:]]
    np.testing.assert_allclose(tree.forecast(mg.Task.of(x[:70], y, x[70:]))[:, 0], expected)


def test_recovers_slopes_that_switch_with_a_state_or_with_time():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 4))
    x[:, 1] = np.sin(np.arange(400) / 9)
    slopes = np.c_[np.where(x[:, 1] > 0, 2, -1), np.where(np.arange(400) < 250, -1, 2)]
    y = slopes * x[:, :1] + 0.3 * rng.normal(size=(400, 2))
    task = mg.Task.of(x, y, np.array([[1.0, 0.8, 0, 0], [1.0, -0.8, 0, 0]]))
    forest = mg.resolve("learner", "mrf(linear=['x0'], share=0.8, record=True)")
    np.testing.assert_allclose(forest.forecast(task), [[2, 2], [-1, 2]], atol=0.2)
    recorded = [value["x0"] for _, name, value in task.facts if name == "slopes"]
    np.testing.assert_allclose(recorded, 2, atol=0.3)


def test_a_forecast_ignores_the_other_rows_and_labels():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(90, 6)), rng.normal(size=(80, 3))
    y[-3:, 1] = np.nan
    forest, task = (
        mg.resolve("learner", "mrf(trees=5, linear=['x0'])"),
        mg.Task.of(x[:80], y, x[80:]),
    )
    alone = attrs.evolve(task.only([1]), new=task.new[4:5], new_periods=task.new_periods[4:5])
    assert forest.forecast(alone)[0, 0] == forest.forecast(task)[4, 1]


def test_constant_labels_few_rows_and_unknown_columns():
    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(size=(6, 9)), np.ones(6)]
    task = mg.Task.of(x[:5], np.full(5, 3.0), x[5:])
    assert mg.resolve("learner", "mrf(linear=['x0', 'x9'])").forecast(task) == 3
    with pytest.raises(mg.MacrogridError, match="Unknown feature column 'x11'"):
        mg.resolve("learner", "mrf(linear=['x11'])").forecast(task)
