"""A table of forecasts, arranged for scoring: what evaluators are handed."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import pandas as pd

from macrogrid.contracts.base import Array, Mask, Positions
from macrogrid.errors import MacrogridError, notice
from macrogrid.scoring.forecast_tables import CELL

if TYPE_CHECKING:
    from macrogrid.contracts.evaluator import Evaluator
    from macrogrid.result import Result


Scores = Array | Mapping[str, Any]


def enough(counts: Positions, dates: Positions | int) -> Mask:
    """Whether cells have enough of the dates to be set fairly beside the others."""
    return (10 * counts >= 9 * dates) & (counts > 0)


@attrs.frozen(eq=False)
class Scored:
    """The whole table that contests were made from, for scores that need its earlier dates."""

    forecasts: pd.DataFrame
    result: "Result | None"
    #: What evaluators have worked out from it.
    memo: dict[object, Any] = attrs.field(factory=dict)


@attrs.frozen(eq=False)
class Contest:
    """The cells that forecast one outcome, on the dates for which it is known.

    Matrices have a row a cell and a column a date, and are NaN where a cell has no forecast.
    """

    target: str
    horizon: int
    replication: int
    dates: pd.PeriodIndex
    actual: Array
    forecasts: Array
    rows: Positions  # of `Race.cells`
    benchmarks: Positions  # each cell's benchmark as a row of `forecasts`; -1 without one
    _all_cells: pd.DataFrame = attrs.field(repr=False)
    _seed: int = 0
    source: Scored | None = attrs.field(default=None, repr=False)

    @property
    def cells(self) -> pd.DataFrame:
        """The keys of each cell."""
        return self._all_cells.iloc[self.rows]

    @property
    def errors(self) -> Array:
        return self.actual - self.forecasts

    @property
    def counts(self) -> Positions:
        """How many dates each cell has."""
        return np.count_nonzero(~np.isnan(self.forecasts), axis=1)

    @property
    def mean_squares(self) -> Array:
        """Each cell's mean squared error, NaN if it has no forecast."""
        counts = self.counts
        with np.errstate(over="ignore"):
            return np.nansum(self.errors**2, axis=1) / np.where(counts > 0, counts, np.nan)

    @property
    def complete(self) -> Mask:
        """The cells with at least 90% of the dates."""
        return enough(self.counts, len(self.actual))

    def paired(self) -> tuple[Array, Array]:
        """Each cell's forecasts and its benchmark's, both NaN on dates that either lacks."""
        if (self.benchmarks < 0).any():
            notice(
                f"For {self.target} at horizon {self.horizon}, the benchmark does not forecast the "
                "outcome that some cells do, so nothing is scored against it there."
            )
        theirs = self.forecasts[self.benchmarks]
        theirs[np.isnan(self.forecasts) | (self.benchmarks < 0)[:, None]] = np.nan
        return np.where(np.isnan(theirs), np.nan, self.forecasts), theirs

    def on(self, dates: Mask | slice) -> "Contest":
        """The same cells on some of the dates."""
        forecasts = self.forecasts[:, dates]
        return attrs.evolve(
            self, dates=self.dates[dates], actual=self.actual[dates], forecasts=forecasts
        )

    def scored_by(self, score: Callable[["Contest"], Scores]) -> dict[str, np.ndarray]:
        """What `score` gives, as columns with `n` and `value`. A cell with no dates gets NaN."""
        counts = self.counts
        if not counts.any():
            return {"n": counts, "value": np.full(len(counts), np.nan)}
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            scores = score(self)
        columns = dict(scores) if isinstance(scores, Mapping) else {"value": scores}
        for name in {"value", *columns}:
            if (shape := np.shape(columns.get(name, ()))) != counts.shape:
                raise MacrogridError(
                    f"An evaluator gives one {name} a cell, but for {len(counts)} cells this one "
                    f"gave an array of shape {shape}."
                )
        counts = np.asarray(columns.pop("n", counts))
        value = np.where(counts > 0, columns.pop("value"), np.nan)
        return {"n": counts, "value": value, **columns}

    def ranking(self, evaluator: "Evaluator | None") -> Positions:
        """The cells that have forecasts, best first, with those short of dates after the others.

        Mean squared error settles what the evaluator does not.
        """
        keys = [self.mean_squares]
        if evaluator is not None and evaluator.better:
            value = self.scored_by(evaluator.score)["value"]
            keys.append(value if evaluator.better == "lower" else -value)
        order = np.lexsort([*keys, ~self.complete])
        return order[self.counts[order] > 0]

    def random(self) -> np.random.Generator:
        """A stream that depends on the seed, target, horizon and replication alone."""
        key = f"{self._seed}|{self.target}|{self.horizon}|{self.replication}"
        return np.random.default_rng(zlib.crc32(key.encode()))


@attrs.frozen(eq=False)
class Race:
    """A table of forecasts, arranged for scoring.

    `cells` has the keys of each cell and replication, in study order. `benchmark` is a learner's
    label. `result` is the run that made the forecasts, or None for a bare table.
    """

    cells: pd.DataFrame = attrs.field(repr=False)
    contests: tuple[Contest, ...] = attrs.field(repr=False)
    benchmark: str
    result: "Result | None" = attrs.field(default=None, repr=False)

    @staticmethod
    def of(
        forecasts: pd.DataFrame,
        benchmark: str | None = None,
        cells: pd.DataFrame | None = None,
        seed: int = 0,
        result: "Result | None" = None,
    ) -> "Race":
        """`cells` lists a study's cells in order, so that those with no forecast are kept."""
        from macrogrid.scoring.contests import arrange

        keys, contests = arrange(forecasts, cells, seed)
        source = Scored(forecasts, result)
        race = Race(keys, tuple(attrs.evolve(one, source=source) for one in contests), "", result)
        return race.against(keys["learner"].iloc[0] if benchmark is None else benchmark)

    def against(self, benchmark: str) -> "Race":
        """The same race with another learner as the benchmark. No matrix is copied."""
        from macrogrid.scoring.contests import with_benchmark

        return with_benchmark(self, benchmark)

    def during(
        self, start: Any = None, end: Any = None, exclude: Iterable[str] | None = None
    ) -> "Race":
        """The race from `start` to `end`, less outcomes that touch a span such as "2020:2021".

        A span as `start` or `end` stands for its first or last date. If that leaves out nothing,
        the answer is the race itself.
        """
        from macrogrid.scoring.contests import restricted

        spans = [exclude] if isinstance(exclude, str) else list(exclude or ())
        if start is None and end is None and not spans:
            return self
        contests = restricted(self, start, end, spans)
        return self if contests == self.contests else attrs.evolve(self, contests=contests)

    def feature_sets(self) -> dict[str, frozenset[str]]:
        """The blocks that each label under `features` stands for."""
        from macrogrid.scoring.contests import feature_sets

        return feature_sets(self)

    def tabulate(self, score: Callable[[Contest], Scores]) -> pd.DataFrame:
        """`cells`, with the columns that `score` gives for each contest."""
        size = len(self.cells)
        columns = {"n": np.zeros(size, dtype=np.int64), "value": np.full(size, np.nan)}
        for contest in self.contests:
            for name, values in contest.scored_by(score).items():
                if name not in columns:
                    columns[name] = np.full(size, np.nan)
                columns[name][contest.rows] = values
        return self.cells.assign(**columns)

    @staticmethod
    def averaged(table: pd.DataFrame) -> pd.DataFrame:
        """A table of cells as means over `replications`, with their standard errors `se`.

        `n` is the total of dates. A mean of p-values says little, so `rejects` is the share of
        replications in which a test rejects at 5%.
        """
        columns = {
            "n": ("n", "sum"),
            "replications": ("value", "count"),
            "value": ("value", "mean"),
            "se": ("value", "sem"),
        }
        if "p_value" in table:
            rejects = (table["p_value"] < 0.05).astype(float).where(table["p_value"].notna())
            table, columns["rejects"] = table.assign(rejects=rejects), ("rejects", "mean")
        return table.groupby(CELL, sort=False).agg(**columns).reset_index()
