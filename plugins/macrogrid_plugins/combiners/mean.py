"""The equally weighted combination."""

import attrs

import macrogrid as mg


@attrs.frozen
class Mean(mg.Combiner):
    """The mean of the cells' forecasts.

    As in every combiner, `of` lists the cells, by default all the learners': labels or patterns
    such as 'ar', 'forest/F-MARX' and 'f*', or other combiners. `schemes` narrows them, and `grids`
    draws on other grids than the combiner's own.
    """

    def combine(self, forecasts: mg.Array, record: mg.Record) -> float:
        return float(forecasts.mean())
