"""The keys of a study. They are also the keywords of `run` and the flags of the command line."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from macrogrid.errors import MacrogridError, unknown

Keys = dict[str, Any]


class Key(NamedTuple):
    default: Any
    help: str
    #: Whether it belongs to the study as a whole, so that a grid cannot set it.
    whole: bool = False


KEYS = {
    "data": Key(None, "a file, several files, a folder of vintages, or a source"),
    "targets": Key(None, "the series to forecast"),
    "horizons": Key((1,), "periods ahead"),
    "features": Key(("F",), "feature sets, their blocks joined by '-', as in F-MARX"),
    "learners": Key(("ar", "fm"), "learners, each as name or name(key=value)"),
    "schemes": Key(("direct",), "how a horizon is reached"),
    "start": Key(None, "the first date forecast (default: that of the last third)"),
    "end": Key(None, "the last date forecast (default: the target's newest)"),
    "sample_start": Key(None, "the first period used in estimation"),
    "window": Key("expanding", "expanding, fixed, or a number of training rows"),
    "predictors": Key(None, "the series or groups that blocks may use (default: all)"),
    "tcodes": Key({}, "McCracken-Ng codes, as SERIES=5 (default: the file's)"),
    "changes": Key({}, "by target, SERIES=log, diff or none (default: by its tcode)"),
    "prepare": Key((), "transforms of the levels, the target's included"),
    "transforms": Key(("tcode", "outliers", "em"), "transforms of the predictors, in order"),
    "target_lags": Key(None, "lags of the target in every feature set (default: a year)"),
    "target_outliers": Key(10, "train on no change beyond this many IQRs, or false"),
    "exclude": Key((), "episodes kept out of estimation, as 2020-03:2020-12"),
    "ragged": Key(False, "give past origins the publication lags of the last row"),
    "actual": Key("latest", "with vintages, score against the latest or first release"),
    "replications": Key(1, "draws from a simulated source"),
    "tuner": Key("cv", "how settings are tuned"),
    "retune_every": Key(None, "periods between tunings (default: two years)"),
    "combiners": Key((), "ways to combine the forecasts"),
    "seed": Key(0, "the seed of every random stream"),
    "evaluators": Key(("relative_rmse", "dm", "mcs"), "the league table's columns", whole=True),
    "benchmark": Key(None, "the learner to compare with (default: the first)", whole=True),
    "interval": Key("conformal", "how past errors give a forecast its intervals", whole=True),
    "explainer": Key("shapley", "splits forecasts that their learner does not", whole=True),
    "name": Key(None, "the study's name", whole=True),
    "jobs": Key(None, "worker processes (default: all cores)", whole=True),
    "scheduler": Key(None, "the address of a Dask scheduler to run on", whole=True),
    "out": Key(None, "the folder in which the run is stored", whole=True),
}


def checked(keys: Mapping[str, Any], *, in_grid: bool = False) -> Keys:
    tidy = {key.casefold().replace("-", "_"): value for key, value in keys.items()}
    for key in tidy:
        if key not in KEYS and (key != "grids" or in_grid):
            raise unknown("study key", key, [*KEYS, "grids"])
        if in_grid and key != "name" and KEYS[key].whole:
            raise MacrogridError(f"{key} is set for the whole study, above the first [[grids]].")
    if tidy.get("grids") is not None:
        grids = tidy["grids"]
        if not isinstance(grids, list | tuple) or not all(isinstance(g, Mapping) for g in grids):
            raise MacrogridError("Write each grid as a table under its own [[grids]].")
        tidy["grids"] = [checked(grid, in_grid=True) for grid in grids]
    return tidy
