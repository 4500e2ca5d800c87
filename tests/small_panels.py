"""Small panels for tests of transforms."""

import pandas as pd

import macrogrid as mg


def panel_of(values, tcodes=(), start="2000-01", freq="M"):
    levels = pd.DataFrame(values, dtype=float).rename(columns=str)
    levels.index = pd.period_range(start, periods=len(levels), freq=freq)
    return mg.Panel(levels, dict(tcodes))


def transformed(written, panel, later=None):
    """`later`, by default `panel`, after a transform fitted on `panel`, which must not change."""
    before = panel.levels.copy()
    answer = mg.resolve("transform", written).fit(panel)(panel if later is None else later)
    pd.testing.assert_frame_equal(panel.levels, before)
    return answer
