"""`forest` and `boosted_trees` on FRED-MD: INDPRO at origin 1999-12, for 1 and 29 labels.

Our times include sorting the columns. On the wide sets, a peer's time is scaled up from fewer
trees, its set-up counted once. ranger joins in if `Rscript` is on the path and has it.
"""

import shutil
import subprocess
import tempfile
from functools import partial

import numpy as np
from measure import FRED_MD, Row, cpu_seconds
from sklearn.ensemble import RandomForestRegressor

import macrogrid as mg

#: For each feature set, the forest's target at 29 labels and the share of trees that peers grow.
SETS = {"F": (60, 1), "F-MARX": (100, 0.2), "F-X-MARX": (100, 0.1)}

RANGER = """
d <- as.matrix(read.table(commandArgs(TRUE)[1]))
seconds <- function(trees) system.time(ranger::ranger(
  x = d[, -1], y = d[, 1], num.trees = trees, mtry = (ncol(d) - 1) %/% 3, min.bucket = 5,
  num.threads = 1, oob.error = FALSE))[["user.self"]]
invisible(seconds(1))
first <- seconds(1)
cat(first + (seconds(41) - first) * 199 / 40)
"""


def problem(features):
    """The columns, and the labels of six horizons under both schemes, h=3 first."""
    x = mg.design(
        data=FRED_MD, target="INDPRO", features=features, origin="1999-12", sample_start="1960-01"
    )
    growth = 100 * np.log(mg.load(FRED_MD).levels["INDPRO"]).diff().loc[x.index]
    means = [growth.rolling(h).mean().shift(-h) for h in (3, 6, 9, 12, 24)]
    steps = [growth.shift(-step) for step in range(1, 25)]
    return np.ascontiguousarray(x), np.column_stack(means + steps)


def per_label(learner, x, y):
    seconds = cpu_seconds(
        lambda: learner.forecast(mg.Task.of(x, y, x[-1:])), repeats=1 if x.shape[1] > 500 else 3
    )
    return seconds / y.shape[1]


def scaled(fit, trees, share):
    first, grown = cpu_seconds(lambda: fit(1), repeats=2), round(trees * share)
    return first + (cpu_seconds(lambda: fit(grown), repeats=1) - first) * (trees - 1) / (grown - 1)


def scikit_learn(x, y, trees):
    forest = RandomForestRegressor(trees, min_samples_leaf=5, max_features=1 / 3, random_state=0)
    forest.fit(x, y).predict(x[-1:])


def lightgbm(x, y, draw, trees):
    import lightgbm

    settings = {"num_leaves": 6, "min_data_in_leaf": 5, f"colsample_by{draw}": 1 / 3}
    quiet = {"num_threads": 1, "verbose": -1, "force_col_wise": True}
    lightgbm.train(settings | quiet, lightgbm.Dataset(x, y), trees).predict(x[-1:], num_threads=1)


def xgboost(x, y, draw, trees):
    import xgboost

    settings = {"max_leaves": 6, "min_child_weight": 5, f"colsample_by{draw}": 1 / 3, "eta": 0.1}
    best_first = {"grow_policy": "lossguide", "max_depth": 0, "nthread": 1}
    xgboost.train(settings | best_first, xgboost.DMatrix(x, y), trees).inplace_predict(x[-1:])


def ranger(x, y):
    """Its seconds for 200 trees, or None without it."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/data", np.column_stack([y, x]))
        done = subprocess.run(["Rscript", "-e", RANGER, f"{folder}/data"], capture_output=True)
    return None if done.returncode else float(done.stdout)


def forest_rows(features, x, y, training):
    forest, (target, share) = mg.resolve("learner", "forest"), SETS[features]
    many, one = per_label(forest, x, y), per_label(forest, x, y[:, :1])
    peer = scaled(partial(scikit_learn, *training), 200, share)
    yield Row(f"forest, {features}, per label of 29", many, target, peer, "scikit-learn")
    yield Row(f"forest, {features}, one label", one, 30, peer, "scikit-learn")
    if features == "F-X-MARX" and (peer := ranger(*training)):
        yield Row(f"forest, {features}, per label of 29", many, None, peer, "ranger")


def boosting_rows(features, x, y, training):
    """Peers draw columns for each node, as we do, or for each tree, which is another estimator."""
    booster = mg.resolve("learner", "boosted_trees(trees=500, rate=0.1)")
    many, one = per_label(booster, x, y), per_label(booster, x, y[:, :1])
    for draw, targets in {"node": (20, 3), "tree": (None, None)}.items():
        peer, name = min(
            (scaled(partial(fit, *training, draw), 500, SETS[features][1]), name)
            for fit, name in [(lightgbm, "LightGBM"), (xgboost, "XGBoost")]
        )
        name = f"{name}, columns by {draw}"
        yield Row(f"boosted_trees, {features}, per label of 29", many, targets[0], peer, name)
        yield Row(f"boosted_trees, {features}, one label", one, targets[1], peer, name)


def rows():
    for features in SETS:
        x, y = problem(features)
        task = mg.Task.of(x, y[:, 0], x[-1:])
        for compiles in ("forest(trees=1)", "boosted_trees(trees=1)"):
            mg.resolve("learner", compiles).forecast(task)
        yield from forest_rows(features, x, y, task.training(0))
        yield from boosting_rows(features, x, y, task.training(0))
