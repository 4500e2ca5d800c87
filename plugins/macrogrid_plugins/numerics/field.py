"""The cells that enter a test of many at once, on the dates that they all have."""

import numpy as np
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.numerics.losses import Loss, loss_of


def cell_names(cells: pd.DataFrame) -> list[str]:
    """A name for each cell: its learner, and whichever other keys vary among `cells`."""
    keys = ["learner", *(key for key in ("features", "scheme", "grid") if cells[key].nunique() > 1)]
    return [" ".join(filter(None, parts)) for parts in cells[keys].itertuples(index=False)]


def field_of(contest: mg.Contest, loss: Loss, test: str) -> tuple[mg.Mask, mg.Array]:
    """Which cells enter, and their losses. The user is told of those that do not."""
    losses = loss_of(contest.errors, loss)
    entered = contest.complete & ~np.isinf(losses).any(axis=1)
    if not entered.all():
        names = np.array(cell_names(contest.cells))[~entered]
        mg.notice(
            f"Left out of {test} for {contest.target} at horizon {contest.horizon}, with finite "
            f"forecasts for under 90% of the dates: {mg.listing(names)}."
        )
    losses = losses[entered]
    return entered, losses[:, ~np.isnan(losses).any(axis=0)]
