"""Scores by sub-period."""

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.evaluators.relative_rmse import RelativeRmse


@attrs.frozen
class Subperiods(mg.Evaluator):
    """Another evaluator, `of`, in each of several periods, named in the column `period`.

    `periods` are dates or spans of the dates forecast, such as `['1985:2007', '2008-09:2009-06']`,
    and may overlap. Without them the dates are cut into `parts` of equal length.
    """

    of: mg.Evaluator = attrs.field(default=RelativeRmse())
    periods: tuple[str | int, ...] = ()
    parts: mg.Count = 3

    def table(self, race: mg.Race) -> pd.DataFrame:
        tables = []
        for span in map(str, self.periods or self._equal_parts(race)):
            table = self.of.table(race.during(span, span))
            table.insert(table.columns.get_loc("n") if "n" in table else 0, "period", span)
            tables.append(table)
        table = pd.concat(tables)
        return (table.sort_index(kind="stable") if self.of.per_cell else table).reset_index(
            drop=True
        )

    def _equal_parts(self, race: mg.Race) -> list[str]:
        dates = max((contest.dates for contest in race.contests), key=len)
        if not len(dates):
            raise mg.MacrogridError("No forecast has an outcome, so there are no periods to score.")
        alike = [contest.dates for contest in race.contests if contest.dates.freq == dates.freq]
        dates = dates.append(alike).unique().sort_values()
        parts = np.array_split(np.arange(len(dates)), min(self.parts, len(dates)))
        return [f"{dates[part[0]]}:{dates[part[-1]]}" for part in parts]
