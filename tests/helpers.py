"""Data for tests: panels made on the spot, and real files where they are at hand."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import macrogrid as mg

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(name):
    """A file of the folder of outside data beside the checkout. Skips the test without it."""
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is missing")
    return SHARED / name


def made_panel(periods=120, series=12, freq="M", seed=0, start="2000-01"):
    """Positive levels `s0`, `s1`, ... whose growth follows two persistent factors."""
    rng = np.random.default_rng(seed)
    factors = np.zeros((periods, 2))
    for t in range(1, periods):
        factors[t] = [0.8, 0.5] * factors[t - 1] + rng.normal(size=2)
    growth = factors @ rng.normal(size=(2, series)) + rng.normal(size=(periods, series))
    levels = pd.DataFrame(
        100 * np.exp(np.cumsum(0.002 + 0.005 * growth, axis=0)),
        index=pd.period_range(start, periods=periods, freq=freq),
        columns=[f"s{number}" for number in range(series)],
    )
    return mg.Panel(levels, dict.fromkeys(levels, 5))


def made_inputs(panel, target=None, label=None, year=12, levels=None):
    """What a block or time-series model is handed, from a table taken as already transformed."""
    levels = panel if levels is None else levels
    if target is not None:
        target = mg.Target(target, panel[target].to_numpy(), levels[target].to_numpy())
    return mg.Inputs(
        periods=panel.index,
        year=year,
        panel=lambda: panel,
        levels=lambda: levels,
        target=target,
        label=label,
    )
