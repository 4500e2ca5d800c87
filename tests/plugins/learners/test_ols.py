import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import macrogrid as mg
from helpers import made_inputs, made_panel


def task_of(rows, columns, awkward=False):
    rng = np.random.default_rng(0)
    x = 100 + rng.normal(size=(rows + 3, columns)) * rng.uniform(0.1, 10, columns)
    y = x[:rows, :1] + rng.normal(size=(rows, 3))
    y[-1:, 1], y[[0, -2, -1], 2] = np.nan, np.nan
    if awkward:
        x[:, 1], x[:rows, 2], x[: rows - 1, 3], x[4] = 2 * x[:, 0], 0.3, 0.0, x[3]
    return mg.Task.of(x[:rows], y, x[rows:])


@pytest.mark.parametrize("awkward", [False, True])
@pytest.mark.parametrize("shape", [(60, 8), (8, 30), (12, 11)])
def test_ols_is_the_standardised_solution_of_least_norm(shape, awkward):
    task = task_of(*shape, awkward)
    forecasts = mg.resolve("learner", "ols").forecast(task)
    for label in range(3):
        peer = make_pipeline(StandardScaler(), LinearRegression()).fit(*task.training(label))
        np.testing.assert_allclose(forecasts[:, label], peer.predict(task.new), rtol=1e-7)


def test_a_huge_value_in_a_row_that_does_not_train_costs_no_accuracy():
    task, ols = task_of(60, 8).only([1]), mg.resolve("learner", "ols")
    x = task.x.copy()
    x[-1] *= 1e9
    np.testing.assert_allclose(ols.forecast(mg.Task.of(x, task.y, task.new)), ols.forecast(task))


@pytest.mark.parametrize("name", ["ols", "mean", "ar", "fm"])
def test_a_forecast_ignores_other_labels_and_rows_to_the_bit(name):
    task, learner = task_of(60, 9), mg.resolve("learner", name)
    alone = mg.Task.of(task.x, task.y[:, 2], task.new[1:2])
    assert learner.forecast(alone)[0, 0] == learner.forecast(task)[1, 2]


def test_contributions_are_slopes_times_distances_and_add_up():
    task, ols = task_of(60, 8), mg.resolve("learner", "ols")
    base, parts = ols.contributions(task, [{}] * 3)
    x, y = task.training(2)
    slopes = LinearRegression().fit(x, y).coef_
    np.testing.assert_allclose(parts[:, 2], slopes * (task.new - x.mean(axis=0)))
    np.testing.assert_allclose(base[:, 2], y.mean())
    np.testing.assert_allclose(base + parts.sum(axis=2), ols.forecast(task), rtol=1e-15)


def test_mean_and_naive():
    task, levels = task_of(20, 2), made_panel().levels
    np.testing.assert_allclose(
        mg.resolve("learner", "mean").forecast(task)[0], np.nanmean(task.y, 0)
    )
    path = mg.resolve("learner", "naive").path(made_inputs(levels, "s1"), 3)
    assert path.tolist() == [levels.s1.iloc[-1]] * 3
