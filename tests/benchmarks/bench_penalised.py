"""Penalised learners and linear boosting on FRED-MD: INDPRO, h=3, origin 1999-12.

Everyone gets the same 100 penalties, over glmnet's default range. Our times are of whole tunings,
with standardising and scoring. A peer only fits: one fold, and ten of the 100 mixings, scaled up.
glmnet and mboost need `Rscript` on the path.
"""

import shutil
import subprocess
import sys
import tempfile
import warnings

import numpy as np
from bench_trees import problem
from measure import Row, cpu_seconds
from skglm import datafits, penalties, solvers
from sklearn.linear_model import enet_path

import macrogrid as mg
from macrogrid_plugins.numerics.descent import TOLERANCE, Shape, Solver
from macrogrid_plugins.numerics.standardised import Standardised

#: Where each path ends: glmnet's default, but ours on F-Level, whose columns are nearly collinear.
SMALLEST = {"F": 1e-4, "F-Level": 1e-3, "F-MARX": 1e-2, "F-X-MARX": 1e-2}

R_PEERS = """
arguments <- commandArgs(TRUE)
read <- function(name) unname(as.matrix(read.table(file.path(arguments[1], name))))
d <- read("data"); l1 <- read("l1")[, 1]; colnames(d) <- paste0("x", seq_len(ncol(d)))
fold <- (seq_len(nrow(d)) - 1) %% 5 != 0; x <- d[fold, -1]; y <- d[fold, 1]
seconds <- function(work) sum(system.time(work)[1:2])
path <- function(mixing) glmnet::glmnet(x, y, alpha = mixing, lambda = l1 / mixing)
boost <- function() suppressWarnings(mboost::glmboost(
  d[, -1], d[, 1], center = TRUE, control = mboost::boost_control(mstop = 500)))
write(as.matrix(path(1)$beta), file.path(arguments[1], "slopes"), ncol(x))
cat(5 * min(replicate(3, seconds(path(1)))), 5 * min(replicate(3, seconds(path(0.5)))),
    50 * seconds(for (mixing in seq(0.055, 1, 0.1)) path(mixing)),
    min(replicate(3, seconds(boost()))))
"""


def r_peers(x, y, l1):
    """Seconds for lasso, elastic net, 100 mixings and mboost; and glmnet's lasso path."""
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(f"{folder}/data", np.column_stack([y, x]))
            np.savetxt(f"{folder}/l1", l1)
            done = subprocess.run(["Rscript", "-e", R_PEERS, folder], capture_output=True)
            if not done.returncode:
                return list(map(float, done.stdout.split())), np.loadtxt(f"{folder}/slopes")
    print("No Rscript with glmnet and mboost: those peers are left out.", file=sys.stderr)
    return [None] * 4, None


def tuning_seconds(learner, task, repeats=3):
    tuner, learner = mg.resolve("tuner", "kfold"), mg.resolve("learner", learner)
    return cpu_seconds(lambda: tuner.tune(mg.Search(learner, task)), repeats)


def unit_variance(fold):
    """A fold as scikit-learn and skglm take it."""
    scale = np.sqrt(len(fold.label))
    return fold.columns.T * scale, fold.label * scale


def scikit_learn(fold, l1, mixing):
    x, y = unit_variance(fold)
    with warnings.catch_warnings(action="ignore"):
        return 5 * cpu_seconds(lambda: enet_path(x, y, l1_ratio=mixing, alphas=l1 / mixing), 1)


def skglm(fold, l1, penalty):
    x, y = unit_variance(fold)
    solver = solvers.AndersonCD(tol=TOLERANCE, fit_intercept=False)
    with warnings.catch_warnings(action="ignore"):
        solver.path(x, y, datafits.Quadratic(), penalty, l1[:3])
        return cpu_seconds(lambda: solver.path(x, y, datafits.Quadratic(), penalty, l1), 1)


def lasso_violation(fold, l1, slopes):
    """The largest breach of the optimality conditions along a path."""
    gradients = (fold.label - slopes @ fold.columns) @ fold.columns.T
    off = np.abs(gradients - np.sign(slopes) * l1[:, None])
    return np.where(slopes == 0, off - l1[:, None], off).max()


def accuracy_row(features, x, y, l1, glmnet):
    fold, single = Standardised.of(x, y), Standardised.of(x, y, np.float32)
    solver, ours = Solver(single, Shape(), np.ones(len(fold.kept))), np.zeros(glmnet.shape)
    path = solver.path(l1, 0.0)
    ours[:, solver.members] = path
    theirs = glmnet[:, fold.kept] * fold.lengths / fold.label_length
    errors = [lasso_violation(fold, l1, slopes) for slopes in (ours, theirs)]
    return Row(f"lasso, {features}, optimality error", errors[0], 1, errors[1], "glmnet", "")


def set_rows(features, smallest):
    x, y = problem(features)
    task = mg.Task.of(x, y[:, 0], x[-1:])
    x, y = task.training(0)
    in_fold = np.where(np.arange(len(y)) % 5 != 0, y, np.nan)
    fold = Standardised.of(x, in_fold)
    l1 = np.abs(fold.correlations).max() * np.geomspace(1, smallest, 100)
    (lasso, net, mixings, mboost), slopes = r_peers(x, y, l1 * fold.label_deviation)

    for name, mixing, glmnet in [("lasso", 1.0, lasso), ("elastic net", 0.5, net)]:
        ours = tuning_seconds(f"elastic_net(mixing={mixing}, smallest={smallest})", task)
        peer = min((scikit_learn(fold, l1, mixing), "scikit-learn"), (glmnet or np.inf, "glmnet"))
        yield Row(f"{name}, {features}, 100 penalties x 5 folds", ours, 2, *peer)
    for name, penalty in [("mcp", penalties.MCPenalty(1, 3)), ("scad", penalties.SCAD(1, 3.7))]:
        ours = tuning_seconds(f"{name}(smallest={smallest})", task, 2) / 5
        yield Row(f"{name}, {features}, one path", ours, 2, skglm(fold, l1, penalty), "skglm")
    if slopes is None:
        return
    yield accuracy_row(features, x, in_fold, l1, slopes)
    ours = tuning_seconds(f"elastic_net(mixings=100, smallest={smallest})", task, 1)
    yield Row(f"elastic net, {features}, 100 x 100 x 5 folds", ours, 5, mixings, "glmnet")
    for what, settings in {"drawn": "", "all": "columns=1, candidates=None"}.items():
        booster = mg.resolve("learner", f"linear_boosting(500, 0.1, {settings})")
        ours = cpu_seconds(lambda booster=booster: booster.forecast(task))
        yield Row(f"linear_boosting, {features}, {what} columns", ours, 10, mboost, "mboost")


def rows():
    for features, smallest in SMALLEST.items():
        yield from set_rows(features, smallest)
