"""Combining 1,000 cells, and the two studies that rest on combiners."""

import sys
import tempfile

import numpy as np
import pandas as pd
from measure import Row, command_usage, cpu_seconds

import macrogrid as mg
from helpers import SHARED

CELLS, DATES = 1000, 456
COMBINERS = [
    "mean",
    "median",
    "trimmed_mean",
    "mse_weights",
    "mse_weights(discount=0.95)",
    "best_k",
    "rotation",
    "rotation(predictive_loss)",
    "intercept_correction",
    "stacking",
]
STUDIES = {
    "imad2008": [SHARED / "data/slovenia/UMEdata20002018.csv"],
    "thomakos_pairs": sorted((SHARED / "data/fred").glob("*.csv")),
}


def rows():
    table = made_table()
    mg.resolve("combiner", "stacking").combine(np.ones(2), mg.Record.of(np.eye(2, 12), np.ones(12)))
    for name in COMBINERS:
        seconds = cpu_seconds(lambda name=name: mg.combine(table, name), 2)
        yield Row(f"`{name}`, 1,000 cells x 456 dates, from and to the long table", seconds, 1)
    for name, files in STUDIES.items():
        if files and all(file.exists() for file in files):
            yield from study(name, files)


def made_table():
    """Cells of unequal skill that share much of their error, as a grid's do."""
    rng = np.random.default_rng(0)
    actual = rng.normal(size=DATES)
    noise = rng.normal(size=(CELLS, DATES)) * rng.uniform(0.2, 0.6, size=(CELLS, 1))
    forecasts = 0.5 * actual + 0.5 * rng.normal(size=DATES) + noise
    dates = pd.period_range("1980-01", periods=DATES, freq="M")
    return pd.DataFrame(
        {
            "target": "y",
            "horizon": 1,
            "learner": np.repeat([f"m{cell}" for cell in range(CELLS)], DATES),
            "date": dates[np.tile(np.arange(DATES), CELLS)],
            "forecast": forecasts.ravel(),
            "actual": np.tile(actual, CELLS),
        }
    )


def study(name, files):
    flags = [part for file in files for part in ("--data", file)]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "macrogrid", "run", name, *flags, "--jobs", 2]
        usage = command_usage(*command, cwd=folder)
    yield Row(f"`macrogrid run {name}`, two workers", usage.wall, 30, unit="wall s")
    yield Row("the same, all processes", usage.cpu)
