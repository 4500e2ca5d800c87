"""Five panels of other shapes than the code was tuned on, each with its first target."""

import functools

import numpy as np
import pandas as pd
from measure import FRED_MD

import macrogrid as mg
from helpers import SHARED


def like_fred_md(longer=1, wider=1):
    """Years of FRED-MD's changes drawn again, and each copy of its series with noise of its own."""
    real, rng = mg.load(FRED_MD), np.random.default_rng(0)
    changes = mg.resolve("transform", "tcode").apply(real).iloc[12:]
    z = ((changes - changes.mean()) / changes.std()).fillna(0).to_numpy()
    years = rng.integers(len(z) // 12, size=longer * len(real.periods) // 12)
    z = np.tile(z[(12 * years[:, None] + np.arange(12)).ravel()], wider)
    levels = 100 * np.exp(0.003 * (z + 0.5 * rng.normal(size=z.shape)).cumsum(axis=0))
    holes = np.tile(real.levels.isna().to_numpy(), wider)
    levels[: len(holes) - 12][holes[:-12]] = levels[-12:][holes[-12:]] = np.nan
    names = [f"{name}{f'_{copy}' if copy else ''}" for copy in range(wider) for name in changes]
    periods = pd.period_range(end=real.periods[-1], periods=len(z))
    return mg.Panel(pd.DataFrame(levels, periods, names), dict.fromkeys(names, 5))


@functools.cache
def panels():
    euro_area = mg.load(SHARED / "data/slovenia/UMEdata20002018.csv")
    short = mg.Panel(euro_area.levels.iloc[:53], dict.fromkeys(euro_area.levels, 5))
    return {
        "53 quarters": (short, "SLVGDP"),
        "FRED-QD": (mg.load(SHARED / "data/fred-qd/2026-02-QD.csv"), "GDPC1"),
        "MD size": (like_fred_md(), "INDPRO"),
        "10x series": (like_fred_md(wider=10), "INDPRO"),
        "10x periods": (like_fred_md(longer=10), "INDPRO"),
    }
