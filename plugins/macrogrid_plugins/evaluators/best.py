"""The winner of each target and horizon."""

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.evaluators.inner import ranks_cells
from macrogrid_plugins.evaluators.relative_rmse import RelativeRmse


@attrs.frozen
class Best(mg.Evaluator):
    """The winner of each target and horizon, by the evaluator `of`.

    `top` keeps that many cells of each, best first. A cell with under 90% of the dates follows all
    that have more. The winner is picked after the fact, so its score flatters it: `spa` and `mcs`
    allow for that.
    """

    of: mg.Evaluator = attrs.field(default=RelativeRmse(), validator=ranks_cells)
    top: mg.Count = 1

    def table(self, race: mg.Race) -> pd.DataFrame:
        winners = [contest.rows[contest.ranking(self.of)[: self.top]] for contest in race.contests]
        return self.of.table(race).iloc[np.concatenate(winners)].reset_index(drop=True)
