"""Inputs for time-series models, and simulated series for them."""

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg
from helpers import made_inputs


def inputs_of(values, *, differenced=True, late=0, year=12):
    """The target `s0` is the first column, withheld for its last `late` periods."""
    table = pd.DataFrame(np.reshape(values, (len(values), -1))).add_prefix("s")
    table.index = pd.period_range("1980-01", periods=len(table), freq="M")
    changes = table["s0"].shift(late).to_numpy()
    target = mg.Target("s0", changes, np.nancumsum(changes), late, differenced)
    return attrs.evolve(made_inputs(table, year=year), target=target)


def path_of(learner, inputs, steps=6, later=None):
    return mg.resolve("learner", learner).fit(inputs)(later or inputs, steps)


def simulated_var(slopes, periods, seed=0):
    """`slopes` is [lag, equation, series]; the shocks are standard normal."""
    slopes = np.asarray(slopes, dtype=float)
    y = np.random.default_rng(seed).normal(size=(periods + 50, slopes.shape[1]))
    for t in range(len(slopes), len(y)):
        y[t] += sum(matrix @ y[t - lag] for lag, matrix in enumerate(slopes, 1))
    return y[50:]


def factor_panel(periods, series, seed=0, noise=0.5):
    """Series on two persistent factors, the factors, and the loadings."""
    factors = simulated_var([np.diag([0.9, 0.6])], periods, seed)
    rng = np.random.default_rng(seed + 1)
    loadings = rng.normal(size=(series, 2))
    loadings[0] = 1
    return factors @ loadings.T + noise * rng.normal(size=(periods, series)), factors, loadings
