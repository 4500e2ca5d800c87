"""The functions that run a study, and that show a design matrix."""

from typing import Any

import numpy as np
import pandas as pd

from macrogrid.contracts.learner import AnyLearner
from macrogrid.errors import MacrogridError, notice
from macrogrid.origins.scene import Scene
from macrogrid.periods import parse_period, period, period_index
from macrogrid.planning.cells import Job
from macrogrid.planning.planner import Planner, with_own_lags
from macrogrid.result import Result
from macrogrid.running.runner import run_study
from macrogrid.studies.study import Study


def run(study: Any = None, /, **keys: Any) -> Result:
    """Race every cell of a study through history.

    `study` is a name or a TOML file, and `keys` set or override its keys: `data`, `targets`,
    `horizons`, `features`, `learners` and so on. With `out`, only what that folder lacks is made.
    """
    result = run_study(Study.of(keys.pop("study", study), **keys))
    if failed := len(result.arrow["failures"]):
        notice(f"{failed:,} forecasts failed: see `result.failures`.")
    return result


def design(
    study: Any = None,
    /,
    *,
    target: str,
    features: Any = "F",
    origin: Any = None,
    horizon: int = 1,
    scheme: Any = None,
    **keys: Any,
) -> pd.DataFrame:
    """The named feature columns that learners are given at `origin`, by default the newest.

    Its rows are the complete ones, and the last is the origin. `horizon` and `scheme` matter to a
    rolling window and to blocks that learn from the label.
    """
    one = {"targets": [target], "features": [features], "horizons": [horizon]}
    schemes = None if scheme is None else [scheme]
    grid = Study.of(study, **(keys | one), schemes=schemes).grids[0]
    planner = Planner()
    history = planner.history(grid)
    at = (
        history.origins[-1] if origin is None else parse_period(origin, history.freq, "end").ordinal
    )
    if at not in history.origins:
        first, last = (period(history.origins[end], history.freq) for end in (0, -1))
        raise MacrogridError(f"The data has no origin {origin}. Its origins span {first}..{last}.")
    experiment, targets = planner.experiment(grid, int(at))
    blocks = with_own_lags(grid, history.latest.year, grid.features[0].plugin)
    job = Job(*targets.popitem(), blocks, AnyLearner(), stream="", key=0)
    scene = Scene(experiment, replication=1)
    stance = scene.stance(job, horizon, int(at))
    label = grid.schemes[0].plugin.outcome(horizon + stance.late)
    [batch] = scene.batches(job, stance, [label], int(at))
    periods = np.union1d(batch.task.periods, [at])
    rows = batch.subject.rows(job.blocks, periods, batch.y)
    return pd.DataFrame(rows, period_index(periods, history.freq), batch.task.names)
