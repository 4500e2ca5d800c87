"""Supervised factors, general-to-specific search, and the Monte Carlo study of Khan and others."""

from measure import Row, cpu_seconds
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

import macrogrid as mg
from plain_selection import LassoByShare, RefittingSearch, ssrf_pipeline

#: The step of the pipeline that has each of our settings.
STEPS = {
    "keep": "screen__keep",
    "factors": "factors__n_components",
    "share": "regression__share",
}


def ssrf_backtest():
    # The first origin, 2018-01, is a tuning date, and the next is 24 months later.
    panel, first = mg.load("tu_gao_dgp(1, observations=240, predictors=120)"), 216
    values = panel.levels.to_numpy()
    x, y = values[:-1, 1:], values[1:, 0]
    space = mg.resolve("learner", "ssrf").space()
    grid = {STEPS[name]: list(choice.values) for name, choice in space.items()}

    def ours():
        keys = {"features": ["X(lags=1)"], "target_lags": 0, "transforms": [], "start": "2018-02"}
        keys |= {"targets": ["y"], "predictors": ["predictors"], "learners": ["ssrf"]}
        result = mg.run(data=panel, jobs=1, **keys)
        assert (len(result.forecasts), len(result.settings)) == (24, 1)

    def peer():
        search = GridSearchCV(
            ssrf_pipeline(LassoByShare()),
            grid,
            scoring="neg_mean_squared_error",
            cv=TimeSeriesSplit(5),
        )
        best = search.fit(x[:first], y[:first]).best_estimator_
        for origin in range(first, len(x)):
            clone(best).fit(x[:origin], y[:origin]).predict(x[origin : origin + 1])

    ours()
    work = "`ssrf`, 120 predictors: a tuning of 500 points on 5 folds, and 24 origins"
    return Row(work, cpu_seconds(ours), 10, cpu_seconds(peer, 1), "scikit-learn `GridSearchCV`")


def autometrics():
    values = mg.load("khan_dgp(observations=80)").levels.to_numpy()
    x, y = values[:, 1:], values[:, 0]
    learner, task = mg.resolve("learner", "autometrics"), mg.Task.of(x, y, x[:1])
    slopes = learner.coefficients(task, [{}])[1][0]
    assert tuple(slopes.nonzero()[0]) == RefittingSearch(x, y, 0.01).select()
    return Row(
        "`autometrics`, 80 rows and 50 candidates",
        cpu_seconds(lambda: learner.forecast(task), 10),
        20,
        cpu_seconds(lambda: RefittingSearch(x, y, 0.01).select(), 1),
        "the same search by statsmodels",
    )


def tuned_components(name, estimator, setting):
    values = mg.load("tu_gao_dgp(1, observations=500, predictors=120)").levels.to_numpy()
    x, y = values[:-1, 1:], values[1:, 0]
    learner, task = mg.resolve("learner", name), mg.Task.of(x, y, x[-1:])
    tuner = mg.resolve("tuner", "cv")
    search = GridSearchCV(estimator, {setting: range(1, 11)}, cv=TimeSeriesSplit(5))
    return Row(
        f"`{name}`, 500 x 120: a tuning of 1 to 10 components on 5 folds, and a forecast",
        cpu_seconds(lambda: learner.forecast_tuned(task, tuner.tune(mg.Search(learner, task)))),
        2,
        cpu_seconds(lambda: search.fit(x, y).predict(x[-1:]), 1),
        "scikit-learn `GridSearchCV`",
    )


def khans_table(replications=20):
    def run(count):
        mg.run("khan_simulation(scenario='collinear')", replications=count, jobs=1)

    run(1)
    minutes = cpu_seconds(lambda: run(replications), 1) * (1000 / replications) / 60
    work = (
        f"Khan's Table 1: CPU time over two cores, scaled from {replications} replications to 1,000"
    )
    return Row(work, minutes / 2, 20, unit="min")


def rows():
    yield ssrf_backtest()
    yield autometrics()
    yield tuned_components("pcr", ssrf_pipeline(LinearRegression(), scale=False), STEPS["factors"])
    yield tuned_components("pls", PLSRegression(), "n_components")
    yield khans_table()
