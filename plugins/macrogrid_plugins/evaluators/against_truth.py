"""What evaluators that set estimated factors against a simulation's own share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.evaluators.factor_tables import tuned_learners
from macrogrid_plugins.evaluators.inside import run_of


class Truth(NamedTuple):
    #: [training row, driver], and the next outcome's slope on each.
    drivers: mg.Array
    slopes: mg.Array


def basis(columns: mg.Array) -> mg.Array:
    """Orthonormal columns that span what `columns` do."""
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(vectors[:, sizes > 1e-8 * sizes.max(initial=0)])


@attrs.frozen
class AgainstTruth(mg.Evaluator, ABC):
    """Scores each replication's fit at `origin`, for cells that forecast one period ahead."""

    origin: str = "last"

    @property
    def per_cell(self) -> bool:
        return True

    @abstractmethod
    def compare(self, estimated: mg.Array, y: mg.Array, truth: Truth) -> Mapping[str, float]:
        """`value` and `columns`, from orthonormal factors and the label on the training rows."""

    def table(self, race: mg.Race) -> pd.DataFrame:
        result, keys = run_of(race, self), race.cells
        if not any(hasattr(_source(grid.data), "truth") for grid in result.study.grids):
            raise mg.MacrogridError(
                f"{self.name} needs a simulated source that knows its factors, such as tu_gao_dgp."
            )
        scores = {
            tuple((dict(fit.cell) | {"replication": fit.replication})[key] for key in keys): score
            for fit in result.fits(keys[keys["horizon"] == 1], origin=self.origin)
            if (score := self._score(fit))
        }
        rows = [scores.get(key, {"n": 0}) for key in keys.itertuples(index=False, name=None)]
        return keys.join(
            pd.DataFrame(rows, keys.index).reindex(columns=["n", "value", *self.columns])
        )

    def _score(self, fit: mg.Fit) -> Mapping[str, float]:
        learners, truth_of = tuned_learners(fit), getattr(fit.source, "truth", None)
        if not learners or truth_of is None:
            return {}
        drivers, slopes = truth_of(fit.rng())
        trained = fit.task.periods[~np.isnan(fit.task.y[:, 0])]
        truth = Truth(drivers.to_numpy()[trained - drivers.index[0].ordinal], slopes)
        estimated = basis(learners[0].fit(fit.task, 0).scores)
        return {"n": len(trained), **self.compare(estimated, fit.task.training(0)[1], truth)}


def _source(data: object) -> object:
    try:
        return mg.resolve("source", data) if isinstance(data, str) else data
    except mg.MacrogridError:  # A file's name.
        return None
