"""Evaluators: from forecasts to a table, and perhaps a figure."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import attrs
import numpy as np
import pandas as pd

from macrogrid.contracts.base import Array, Mask, Plugin, Positions
from macrogrid.errors import MacrogridError
from macrogrid.hookspecs import hookimpl

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from macrogrid.result import Result

Scores = Array | Mapping[str, Any]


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
    def complete(self) -> Mask:
        """The cells with at least 90% of the dates, which can fairly be set side by side."""
        return 10 * self.counts >= max(9 * len(self.actual), 1)

    def paired(self) -> tuple[Array, Array]:
        """Each cell's forecasts and its benchmark's, both NaN on dates that either lacks."""
        theirs = self.forecasts[self.benchmarks]
        theirs[np.isnan(self.forecasts) | (self.benchmarks < 0)[:, None]] = np.nan
        return np.where(np.isnan(theirs), np.nan, self.forecasts), theirs

    def on(self, dates: Mask | slice) -> "Contest":
        """The same cells on some of the dates."""
        forecasts = self.forecasts[:, dates]
        return attrs.evolve(
            self, dates=self.dates[dates], actual=self.actual[dates], forecasts=forecasts
        )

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
        from macrogrid.contests import arrange

        keys, contests = arrange(forecasts, cells, seed)
        race = Race(keys, contests, "", result)
        return race.against(keys["learner"].iloc[0] if benchmark is None else benchmark)

    def against(self, benchmark: str) -> "Race":
        """The same race with another learner as the benchmark. No matrix is copied."""
        from macrogrid.contests import with_benchmark

        return with_benchmark(self, benchmark)

    def during(
        self, start: Any = None, end: Any = None, exclude: Iterable[str] | None = None
    ) -> "Race":
        """The race from `start` to `end`, less outcomes that touch a span such as "2020:2021"."""
        from macrogrid.contests import restricted

        spans = [exclude] if isinstance(exclude, str) else list(exclude or ())
        if start is None and end is None and not spans:
            return self
        return attrs.evolve(self, contests=restricted(self, start, end, spans))

    def tabulate(self, score: Callable[[Contest], Scores]) -> pd.DataFrame:
        """`cells`, with the columns that `score` gives for each contest."""
        columns: dict[str, Array] = defaultdict(lambda: np.full(len(self.cells), np.nan))
        columns["n"], columns["value"] = np.zeros(len(self.cells)), columns.default_factory()
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            for contest in self.contests:
                if not len(contest.actual):
                    continue
                scores = score(contest)
                named = scores if isinstance(scores, Mapping) else {"value": scores}
                for name, values in {"n": contest.counts, **named}.items():
                    if np.shape(values) != contest.rows.shape:
                        raise MacrogridError(
                            f"An evaluator gives one {name} a cell, but for {len(contest.rows)} "
                            f"cells this one gave an array of shape {np.shape(values)}."
                        )
                    columns[name][contest.rows] = values
        counts = columns.pop("n").astype(np.int64)
        scored = {name: np.where(counts > 0, values, np.nan) for name, values in columns.items()}
        return self.cells.assign(n=counts, **scored)


class Evaluator(Plugin):
    """Write `score` for one row a cell, or `table` for a table of any other shape.

    `better` says which way values rank, or is None if they do not. `columns` names what `score`
    gives beside `n` and `value`, so that a table has them even where nothing could be scored.
    """

    kind = "evaluator"
    better: ClassVar[Literal["lower", "higher"] | None] = "lower"
    columns: ClassVar[tuple[str, ...]] = ()

    @classmethod
    @hookimpl
    def macrogrid_evaluator(cls) -> type:
        return cls

    def score(self, contest: Contest) -> Scores:
        """A value a cell, or named columns: `value`, and perhaps `n`, `p_value` and others."""
        raise MacrogridError(f"{type(self).__name__} does not give one score a cell.")

    def table(self, race: Race) -> pd.DataFrame:
        table = race.tabulate(self.score)
        return table.assign(**{name: np.nan for name in self.columns if name not in table})

    def figure(self, race: Race) -> "Figure":
        raise MacrogridError(f"{type(self).__name__} draws no figure.")

    @property
    def per_cell(self) -> bool:
        """Whether the table has one row a cell, and so makes a column of the league table."""
        return type(self).table is Evaluator.table

    @property
    def draws(self) -> bool:
        return type(self).figure is not Evaluator.figure

    def mark(self, p_value: float) -> str:
        """What follows a value in a printed table."""
        return "*" * sum(p_value < level for level in (0.1, 0.05, 0.01))

    @property
    def legend(self) -> str:
        """A few words on what `mark` means."""
        return "*/**/*** p < 10/5/1%"
