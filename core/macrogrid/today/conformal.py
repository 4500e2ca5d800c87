"""Conformal intervals: how far off a forecast may be, going by its own past errors."""

from typing import Self

import attrs
import numpy as np

from macrogrid.contracts.base import Array, Positions

#: The intervals, in per cent.
LEVELS = (68, 90)
MEMORY_YEARS = 20
#: Volatility is this share of the recent size of errors, and the rest their long-run size.
RECENT_SHARE = 0.4
HALF_LIFE_YEARS = 0.25
# In multiples of the size that 80% of errors stay under: the most that one error adds to
# volatility, and the size past which it is a freak that says nothing of the next one.
CAP, FREAK = 2.0, 5.0


@attrs.frozen(eq=False)
class Spread:
    """The distribution of each cell's next error, symmetric about zero."""

    #: [rank, cell]: past errors' sizes at today's volatility, least first, and then NaN.
    sizes: Array
    counts: Positions

    @classmethod
    def of(cls, errors: Array, steps: int, year: int) -> Self:
        """From the known errors, as [date, cell], of forecasts that reach `steps` ahead."""
        least = max(year, 8)
        sizes = np.abs(errors[-max(MEMORY_YEARS * year, 4 * least) :])
        known = np.isfinite(sizes)
        counts = known.sum(axis=0)
        proven = counts >= least
        if not proven.any():
            return cls(np.full((1, len(counts)), np.nan), 0 * counts)
        with np.errstate(divide="ignore", invalid="ignore"):
            usual = _ranked(np.sort(sizes, axis=0), np.ceil(0.8 * counts))
            usual = np.where(usual > 0, usual, np.fmax.reduce(sizes, axis=0))
            volatility = _volatility(np.minimum(sizes, CAP * usual), year)
            then = volatility[np.maximum(np.arange(len(sizes)) + 1 - steps, 0)]
            scores = np.where(sizes > 0, sizes * volatility[-1] / then, 0.0)
        kept = (sizes <= FREAK * usual) & proven
        # Overlapping errors are worth only `counts / steps` independent ones.
        doubt = 1 + steps / np.maximum(counts, 2 * steps)
        return cls(np.sort(np.where(kept, scores * doubt, np.nan), axis=0), kept.sum(axis=0))

    def half_width(self, level: float) -> Array:
        """How far an interval of `level` per cent reaches to either side."""
        rank = np.ceil((self.counts + 1) * level / 100)
        return _ranked(self.sizes, np.minimum(rank, self.counts))

    def pit(self, errors: Array) -> Array:
        """The probability that was given to an error under each of `errors`."""
        inner = ((self.sizes < np.abs(errors)).sum(axis=0) + 0.5) / (self.counts + 1)
        return np.where(self.counts > 0, 0.5 + np.sign(errors) * inner / 2, np.nan)


def _ranked(ordered: Array, ranks: Array) -> Array:
    return ordered[np.maximum(ranks.astype(np.int64) - 1, 0), np.arange(len(ranks))]


def _volatility(sizes: Array, year: int) -> Array:
    """Row i is the volatility once i errors were known."""
    known = ~np.isnan(sizes)
    # Sums in date order, so that a cell's answer does not depend on the cells beside it.
    long_run = np.where(known, sizes, 0).cumsum(axis=0)[-1] / known.sum(axis=0)
    growth = 2 ** (1 / max(HALF_LIFE_YEARS * year, 1))
    weights = growth ** np.arange(len(sizes) + 1.0)[:, None]
    weights[0] = growth / (growth - 1)  # Before the first error, all were of the long-run size.
    series = np.vstack([long_run, np.where(known, sizes, long_run)])
    recent = (weights * series).cumsum(axis=0) / weights.cumsum(axis=0)
    volatility: Array = RECENT_SHARE * recent + (1 - RECENT_SHARE) * long_run
    return volatility
