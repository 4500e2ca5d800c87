"""Tables of forecasts for tests of scoring."""

import numpy as np
import pandas as pd


def table_of(actual, forecasts, start="2000-01", freq="M", **keys):
    """A long table from one outcome and a dict of forecasts by learner. NaN leaves a row out."""
    dates = pd.period_range(start, periods=len(actual), freq=freq)
    keys = {"target": "y", "horizon": 1} | keys
    parts = [
        pd.DataFrame(keys | {"learner": name, "date": dates, "forecast": made, "actual": actual})
        for name, made in forecasts.items()
    ]
    return pd.concat(parts).dropna(subset="forecast").reset_index(drop=True)


def with_errors(errors, **keys):
    """A table whose learners make these errors about an outcome that rises from 1 to 2."""
    actual = np.linspace(1, 2, len(next(iter(errors.values()))))
    return table_of(actual, {name: actual - made for name, made in errors.items()}, **keys)


def noisy(size=120, seed=0, spreads=None, **keys):
    """Learners whose errors are independent, with these standard deviations."""
    random = np.random.default_rng(seed)
    spreads = spreads or {"base": 1.0, "good": 0.5, "bad": 2.0}
    errors = {name: spread * random.normal(size=size) for name, spread in spreads.items()}
    return with_errors(errors, **keys)


def by_learner(table, column="value"):
    return dict(zip(table["learner"], table[column], strict=True))
