"""Conformal intervals: how far off a forecast may be, going by its own past errors."""

from typing import Self

import attrs
import numpy as np

from macrogrid.contracts.base import Array, Mask, Positions

#: The intervals, in per cent.
LEVELS = (68, 90)
MEMORY_YEARS = 20
#: Volatility is this share of the recent size of errors, and the rest their long-run size.
RECENT_SHARE = 0.4
HALF_LIFE_YEARS = 0.25
# In multiples of the size that 80% of errors stay under: the most that one error adds to
# volatility, and the size past which it is a freak that says nothing of the next one.
CAP, FREAK = 2.0, 5.0
#: In like multiples, the jump between two errors that marks a shock.
SHOCK = 6.0


def memory(year: int) -> int:
    """How many of the newest errors count."""
    return max(MEMORY_YEARS * year, 32)


@attrs.frozen(eq=False)
class Spread:
    """The distributions of some forecasts' errors, each symmetric about zero."""

    #: [forecast, rank]: past errors' sizes at today's volatility, least first, and then NaN.
    sizes: Array
    counts: Positions

    @classmethod
    def of(cls, errors: Array, steps: Positions, year: int) -> Self:
        """From each forecast's known errors, the newest last, and the `steps` that it reaches."""
        sizes, steps, least = np.abs(errors), steps[:, None], max(year, 8)
        counts = np.isfinite(sizes).sum(axis=1, keepdims=True)
        calm = np.where(_struck(errors, steps, least), np.nan, sizes)
        usual = _usual(calm)
        kept = (calm <= FREAK * usual) & (counts >= least)
        with np.errstate(divide="ignore", invalid="ignore"):
            volatility = _volatility(np.minimum(sizes, CAP * usual), year)
            made = np.maximum(np.arange(sizes.shape[1]) + 1 - steps, 0)
            scores = sizes * volatility[:, -1:] / np.take_along_axis(volatility, made, axis=1)
        # Overlapping errors are worth only `counts / steps` independent ones.
        scores = np.where(sizes > 0, scores, 0) * (1 + steps / np.maximum(counts, 2 * steps))
        return cls(np.sort(np.where(kept, scores, np.nan), axis=1), kept.sum(axis=1))

    def half_widths(self) -> Array:
        """How far each interval reaches to either side, as [forecast, level]."""
        counts = self.counts[:, None]
        return _ranked(self.sizes, np.minimum(np.ceil((counts + 1) * LEVELS / 100), counts))

    def pit(self, errors: Array) -> Array:
        """The probability that was given to an error under each of `errors`."""
        inner = ((self.sizes < np.abs(errors)[:, None]).sum(axis=1) + 0.5) / (self.counts + 1)
        return np.where(self.counts > 0, 0.5 + np.sign(errors) * inner / 2, np.nan)


def _ranked(ordered: Array, ranks: Array | Positions) -> Array:
    return np.take_along_axis(ordered, np.maximum(ranks.astype(np.int64) - 1, 0), axis=1)


def _usual(sizes: Array) -> Array:
    """The size that 80% stay under, or the greatest if that is zero."""
    ordered, counts = np.sort(sizes, axis=1), np.isfinite(sizes).sum(axis=1, keepdims=True)
    usual = _ranked(ordered, np.ceil(0.8 * counts))
    return np.where(usual > 0, usual, _ranked(ordered, counts))


def _struck(errors: Array, steps: Positions, least: int) -> Mask:
    """The errors that a shock ran through, unless they are nearly all.

    One freak period spoils `steps` overlapping errors, which can be too many to stand out by
    their size. It still stands out as one jump from an error to the next.
    """
    jumps, places = np.abs(np.diff(errors, axis=1, prepend=np.nan)), np.arange(errors.shape[1])
    latest = np.maximum.accumulate(np.where(jumps > SHOCK * _usual(jumps), places, -steps), axis=1)
    struck: Mask = places - latest < steps
    return struck & ((np.isfinite(errors) & ~struck).sum(axis=1, keepdims=True) >= least)


def _volatility(sizes: Array, year: int) -> Array:
    """Column i is the volatility once i errors were known."""
    known = ~np.isnan(sizes)
    long_run = np.where(known, sizes, 0).sum(axis=1, keepdims=True) / known.sum(axis=1)[:, None]
    growth = 2 ** (1 / max(HALF_LIFE_YEARS * year, 1))
    weights = growth ** np.arange(sizes.shape[1] + 1.0)
    weights[0] = growth / (growth - 1)  # Before the first error, all were of the long-run size.
    series = np.hstack([long_run, np.where(known, sizes, long_run)])
    recent = (weights * series).cumsum(axis=1) / weights.cumsum()
    volatility: Array = RECENT_SHARE * recent + (1 - RECENT_SHARE) * long_run
    return volatility
