"""How often each series is selected."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.evaluators import inside

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@attrs.frozen(kw_only=True)
class SelectionFrequency(inside.Inside):
    """The share of a cell's `n` fits that selected each series, in any of its columns.

    It counts over origins, labels and replications, for learners that ran with `record=True`, such
    as `autometrics` and `lasso`. For `ssrf` and `srpca`, to be selected is to pass the screen.
    `by_group`, `target`, `horizon`, `learners` and `panels` are as for `in_sample_r2`.
    """

    by_group: bool = False

    panel_keys = ("target", "horizon", "scheme", "features", "grid", "learner")
    title = "How often each series is selected"
    needs = "a learner that records what it selects, such as lasso(record=True)"

    def parts(self, race: mg.Race) -> Iterator[pd.DataFrame]:
        result, cells = inside.run_of(race, self), self.cells(race)
        selections = result.details[result.details["name"] == "selected"].merge(cells)
        by_cell = dict(list(selections.groupby(list(cells.columns))["value"]))
        for fit in result.fits(selections, origin="last", replications=1):
            if (chosen := by_cell.pop(tuple(fit.cell[key] for key in cells), None)) is not None:
                rows = inside.keyed(_frequencies(fit, chosen), dict(fit.cell))
                yield inside.by_group(rows) if self.by_group else rows

    def draw(self, axis: "Axes", rows: pd.DataFrame, table: pd.DataFrame) -> dict[str, Any]:
        axis.set_ylim(0, 1)
        return inside.bars(axis, rows, table)


def _frequencies(fit: mg.Fit, selections: pd.Series) -> pd.DataFrame:
    series_of = dict(zip(fit.task.names, fit.task.series, strict=True))
    counts = Counter(dict.fromkeys(series_of.values(), 0))
    for names in selections:
        # A column that the last origin no longer has keeps its own name.
        counts.update(list(dict.fromkeys(series_of.get(name, name) for name in names)))
    return pd.DataFrame(
        {
            "predictor": list(counts),
            "group": [fit.groups.get(series, "") for series in counts],
            "n": len(selections),
            "value": [count / len(selections) for count in counts.values()],
        }
    )
