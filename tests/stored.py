"""Results for tests of reports: made from a table of forecasts, or run on awkward names."""

import functools

import attrs
import numpy as np
import pandas as pd
import pyarrow as pa

import macrogrid as mg
from helpers import made_panel
from macrogrid.scoring.forecast_tables import CELL
from macrogrid.storage import tables
from macrogrid.storage.store import Store
from macrogrid.studies.study import Study
from probes import Fragile

NAMES = ["S&P 500", "<b>x</b>", "=1+1", "$x$", "居民消费价格"]


@functools.cache
def awkward():
    """A real run, carried to today, with awkward names everywhere and a learner that fails."""
    panel = made_panel()
    names = dict(zip(panel.levels, NAMES, strict=False))
    codes = {names.get(name, name): code for name, code in panel.tcodes.items()}
    return mg.outlook(
        name="<i>A&B</i> 100% _x_",
        data=attrs.evolve(panel, levels=panel.levels.rename(columns=names), tcodes=codes),
        targets=NAMES,
        horizons=[1, 3],
        transforms=["tcode"],
        features={"<u>f</u>": "X(lags=1)", "@g": "X(lags=1)-Level"},
        learners={"[a]\\{#~^": "mean", "<r>b</r>": "ols", "-c--|": Fragile(beyond=1)},
        target_lags=1,
        start=str(panel.periods[-20]),
        jobs=1,
    )


def result_from(forecasts, today=None, **study):
    """A whole result around a table of forecasts."""
    defaults = {"scheme": "direct", "features": "", "grid": "", "replication": 1}
    rows = forecasts.assign(**{key: defaults[key] for key in defaults if key not in forecasts})
    dates, none = pd.PeriodIndex(rows["date"]), np.zeros(len(rows), dtype=np.int32)
    columns = {name: rows[name].to_numpy() for name in ("forecast", "actual")}
    origins = dates.asi8 - rows["horizon"].to_numpy()
    columns |= tables.KeyColumns(rows[CELL], "M").of(np.arange(len(rows)), origins)
    columns["replication"] = pa.array(rows["replication"], pa.int32())
    columns |= {"late": none, "row": np.arange(len(rows)), "work": none.astype(np.int64)}
    arrow = {name: tables.joined(name, []) for name in tables.SCHEMAS}
    arrow["forecasts"] = tables.make("forecasts", columns)
    span = {"start": str(dates.min()), "end": str(dates.max())}
    manifest = {
        "name": "made",
        "finished": True,
        "content": "0",
        "revision": "0",
        "frequency": "M",
        "study": study,
        "resolved": [{"grids": [""], "timing": "pseudo-real-time", **span}],
        "data": ["0"],
        "packages": {},
        "notes": [],
        "forecasts": len(rows),
        "cells": rows[CELL].drop_duplicates().to_numpy().tolist(),
    }
    return mg.Result(Study(study), arrow, manifest, today=today)


def store(result, folder):
    kept = Store(folder)
    kept.write(result.arrow, result.manifest["revision"])
    kept.write_manifest(result.manifest)
    if result.today:
        result.today.write(kept, result.manifest)
    return folder
