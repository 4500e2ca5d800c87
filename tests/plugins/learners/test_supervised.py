import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

import macrogrid as mg
from helpers import made_panel
from plain_selection import LassoByShare, ssrf_pipeline

LEARNERS = [
    "ssrf",
    "ssrf(mode='dynamic')",
    "ssrf(mode='hybrid')",
    "spca",
    "srpca",
    "dpca",
    "pcr",
    "pls",
]
BARE = {"features": ["X(lags=1)"], "transforms": [], "target_outliers": False, "jobs": 1}


def made(rows=60, width=20, seed=0):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(rows + 5, 3))
    x = factors @ rng.normal(size=(3, width)) + rng.normal(size=(rows + 5, width))
    y = 2 + factors @ [1, 0, 0.5] + rng.normal(size=rows + 5)
    x = x * rng.uniform(0.1, 50, width) + 7
    return x[:rows], y[:rows], x[rows:]


def forecast(learner, x, y, new):
    return mg.resolve("learner", learner).forecast(mg.Task.of(x, y, new))[:, 0]


def as_panel(values):
    names = ["y", *(f"x{column}" for column in range(1, values.shape[1]))]
    periods = pd.period_range("2000-01", periods=len(values), freq="M")
    return mg.Panel(pd.DataFrame(values, periods, names), dict.fromkeys(names, 1))


@pytest.mark.parametrize("width", [20, 90])
@pytest.mark.parametrize(
    ("learner", "regression", "steps"),
    [
        ("pcr(3)", LinearRegression(), {"scale": False}),
        ("spca(3)", LinearRegression(), {}),
        ("spca(3, cap=0.7)", LinearRegression(), {"cap": 0.7}),
        ("srpca(3, keep=0.5)", LinearRegression(), {"keep": 0.5, "scale": False}),
        ("ssrf(3, keep=0.2, regression='ols')", LinearRegression(), {"keep": 0.2}),
        ("ssrf(3, keep=0.5, share=0.15)", LassoByShare(0.15, 1e-12), {"keep": 0.5}),
    ],
)
def test_static_steps_agree_with_a_pipeline(learner, regression, steps, width):
    x, y, new = made(width=width)
    expected = ssrf_pipeline(regression, **steps).fit(x, y).predict(new)
    assert forecast(learner, x, y, new) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("width", "count"), [(20, 1), (20, 6), (90, 4), (5, 5)])
def test_pls_agrees_with_scikit_learn(width, count):
    x, y, new = made(width=width)
    expected = PLSRegression(count).fit(x, y).predict(new)
    assert forecast(f"pls({count})", x, y, new) == pytest.approx(expected, abs=1e-7)


def plain_factors(x, y, most_lags, keep, count):
    """From [lag, row, predictor]; the last row has no label."""
    fitted, r2, orders = [], [], set()
    for own in x.T:
        fits = [LinearRegression().fit(own[:-1, :q], y) for q in range(1, most_lags + 1)]
        scores = np.array([fit.score(own[:-1, : len(fit.coef_)], y) for fit in fits])
        best = np.argmin(len(y) * np.log(1 - scores) + 2 * np.arange(most_lags))
        fitted.append(fits[best].predict(own[:, : best + 1]))
        r2.append(scores[best])
        orders.add(best)
    assert len(orders) == most_lags
    kept = np.array(fitted).T[:, np.argsort(r2)[::-1][:keep]]
    return PCA(count).fit(kept[:-1]).transform(kept)


@pytest.mark.parametrize("mode", ["dynamic", "hybrid"])
def test_dynamic_steps_and_own_lags_agree_with_plain_regressions(mode):
    panel = mg.load("tu_gao_dgp(3, predictors=20)")
    y, x = panel.levels["y"].to_numpy(), panel.levels.to_numpy()[:, 1:]
    lagged, label = np.array([x[1:-1], x[:-2]]), y[2:-1]
    factors = [
        plain_factors(lagged, label, lags, 10, 2) for lags in (2, 1)[: 1 + (mode == "hybrid")]
    ]
    design = StandardScaler().fit_transform(np.column_stack([y[1:-1], *factors]))
    expected = LinearRegression().fit(design[:-1], label).predict(design[-1:])
    result = mg.run(
        data=panel,
        targets=["y"],
        predictors=["predictors"],
        target_lags=1,
        learners=[f"ssrf(2, mode='{mode}', keep=0.5, regression='ols')"],
        start=str(panel.periods[-1]),
        **BARE,
    )
    assert result.forecasts["forecast"].to_numpy() == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("learner", ["ssrf", "srpca", "pls(regression='lasso')"])
def test_a_sweep_gives_what_each_point_gives(learner):
    x, y, new = made()
    task = mg.Task.of(x, np.column_stack([y, np.where(y > 3, np.nan, -y)]), new)
    learner = mg.resolve("learner", learner)
    values = {"share": [0.5, 0.05], "factors": [1, 2, 4], "keep": [0.2, 1.0]}
    grid = {name: values[name] for name in values if name in learner.space()}
    expected = mg.Learner.sweep(learner, task, grid)
    assert learner.sweep(task, grid) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("criterion", ["ratio", "ic2"])
def test_a_criterion_finds_the_number_of_factors(criterion):
    task = mg.Task.of(*made(rows=200, width=100))
    mg.resolve("learner", "pcr", factors=criterion, record=True).forecast(task)
    assert {name: value for _, name, value in task.facts}["factors"] == 3


def test_six_series_never_give_six_factors():
    task = mg.Task.of(*made(width=6))
    with pytest.warns(mg.Notice, match="most factors"):
        mg.resolve("learner", "pcr('ic3', record=True)").forecast(task)
    assert {name: value for _, name, value in task.facts}["factors"] == 5


@pytest.mark.parametrize("learner", [*LEARNERS, "autometrics", "autometrics(steps=True)"])
@pytest.mark.filterwarnings("ignore::macrogrid.Notice")
def test_awkward_columns_and_labels(learner):
    x, y, new = made(width=70)
    assert forecast(learner, x[:, ::-1], y, new[:, ::-1]) == pytest.approx(
        forecast(learner, x, y, new)
    )
    assert forecast(learner, x, 0 * y + 0.1, new) == pytest.approx(0.1)
    assert forecast(learner, 0 * x + 3, y - y.mean(), new) == pytest.approx(0, abs=1)
    x[:, 0], x[:, 1] = 1, x[:, 2]
    assert np.isfinite(forecast(learner, x[:5], y[:5], new)).all()


def test_a_fixed_window_reads_lags_from_the_data_and_not_from_other_forecasts():
    keys = {"data": made_panel(), "targets": ["s0"], "features": ["X(lags=1)"], "jobs": 1}
    keys |= {"learners": ["dpca(2)"], "start": "2008-01"}
    fixed = mg.run(**keys, window="fixed").forecasts["forecast"]
    short = mg.run(**keys, window="fixed", end="2008-02").forecasts["forecast"]
    assert short.tolist() == fixed[:2].tolist()
    assert fixed[0] == pytest.approx(mg.run(**keys, end="2008-01").forecasts["forecast"][0])


def test_noise_with_500_predictors_shows_no_skill():
    """Screening outside the folds would score about 0.5 here, where the mean scores 1."""
    learners, losses = [*LEARNERS, "autometrics"], []
    tuner = mg.resolve("tuner", "kfold(folds=3)")
    for seed, name in itertools.product(range(2), ["ssrf", "srpca", "spca", "pls"]):
        values = np.random.default_rng(seed).normal(size=(60, 501))
        search = mg.Search(
            mg.resolve("learner", name), mg.Task.of(values[:, 1:], values[:, 0], values[:0, 1:])
        )
        [chosen] = tuner.tune(search)
        rows = np.arange(60)
        folds = [mg.Fold((rows % 3 != fold)[:, None], rows[fold::3]) for fold in range(3)]
        grid = {setting: [value] for setting, value in chosen.items()}
        losses.append(search.losses(folds, grid, [0]).item() / values[:, 0].var())
    assert min(losses) > 0.85

    panel = as_panel(np.random.default_rng(0).normal(size=(260, 501)))
    result = mg.run(
        data=panel,
        targets=["y"],
        learners=["mean", *learners],
        window="fixed",
        start="2005-01",
        **BARE,
    )
    assert result.failures.empty
    assert result.evaluate("relative_rmse")["value"].min() > 0.98


def test_a_penalty_without_the_lasso_is_refused():
    with pytest.raises(mg.MacrogridError, match="regression='lasso'"):
        mg.resolve("learner", "pcr(share=0.1)")
