"""Conformal intervals: how far off a forecast may be, going by its own past errors."""

from collections.abc import Sequence
from typing import Annotated

import attrs
import numpy as np
from annotated_types import Ge, Le

import macrogrid as mg


@attrs.frozen
class Conformal(mg.IntervalMethod):
    """Quantiles of a forecast's own past errors, each scaled to today's volatility.

    It takes the newest `years` of errors, and at least 32. Volatility is the share `recent` of
    their recent size, which has a `half_life` in years, and the rest their long-run size. Three
    limits are multiples of the size that 80% stay under: `cap`, the most that one error adds to
    volatility; `freak`, past which it says nothing of the next one; and `shock`, the jump from one
    error to the next that spoils all those which overlap it.
    """

    years: Annotated[int, Ge(1), Le(200)] = 20
    recent: Annotated[float, Ge(0), Le(1)] = 0.4
    half_life: Annotated[mg.Positive, Le(100)] = 0.25
    cap: mg.Positive = 2.0
    freak: Annotated[float, Ge(1)] = 5.0
    shock: Annotated[float, Ge(1)] = 6.0

    needs = "a year of past errors, and at least 8"

    def memory(self, year: int) -> int:
        return max(self.years * year, 32)

    def spread(self, errors: mg.Array, steps: mg.Positions, year: int) -> "_Scores":
        sizes, steps, least = np.abs(errors), steps[:, None], max(year, 8)
        counts = np.isfinite(sizes).sum(axis=1, keepdims=True)
        calm = np.where(self._struck(errors, steps, least), np.nan, sizes)
        usual = _usual(calm)
        kept = (calm <= self.freak * usual) & (counts >= least)
        with np.errstate(divide="ignore", invalid="ignore"):
            volatility = self._volatility(np.minimum(sizes, self.cap * usual), year)
            made = np.maximum(np.arange(sizes.shape[1]) + 1 - steps, 0)
            scores = sizes * volatility[:, -1:] / np.take_along_axis(volatility, made, axis=1)
        # Overlapping errors are worth only `counts / steps` independent ones.
        scores = np.where(sizes > 0, scores, 0) * (1 + steps / np.maximum(counts, 2 * steps))
        return _Scores(np.sort(np.where(kept, scores, np.nan), axis=1), kept.sum(axis=1))

    def _struck(self, errors: mg.Array, steps: mg.Positions, least: int) -> mg.Mask:
        """The errors that a shock ran through, unless they are nearly all.

        One freak period spoils `steps` overlapping errors, which can be too many to stand out by
        their size. It still stands out as one jump from an error to the next.
        """
        jumps, places = np.abs(np.diff(errors, axis=1, prepend=np.nan)), np.arange(errors.shape[1])
        shocks = np.where(jumps > self.shock * _usual(jumps), places, -steps)
        struck: mg.Mask = places - np.maximum.accumulate(shocks, axis=1) < steps
        return struck & ((np.isfinite(errors) & ~struck).sum(axis=1, keepdims=True) >= least)

    def _volatility(self, sizes: mg.Array, year: int) -> mg.Array:
        """Column i is the volatility once i errors were known."""
        known = ~np.isnan(sizes)
        long_run = np.where(known, sizes, 0).sum(axis=1, keepdims=True) / known.sum(axis=1)[:, None]
        # A half-life of under a thousandth of the memory would overflow the weights.
        growth = 2 ** (1 / max(self.half_life * year, 1, sizes.shape[1] / 900))
        weights = growth ** np.arange(sizes.shape[1] + 1.0)
        weights[0] = growth / (growth - 1)  # Before the first error, all were of the long-run size.
        series = np.hstack([long_run, np.where(known, sizes, long_run)])
        recent = (weights * series).cumsum(axis=1) / weights.cumsum()
        volatility: mg.Array = self.recent * recent + (1 - self.recent) * long_run
        return volatility


@attrs.frozen(eq=False)
class _Scores:
    #: [forecast, rank]: past errors' sizes at today's volatility, least first, and then NaN.
    sizes: mg.Array
    counts: mg.Positions

    def half_widths(self, levels: Sequence[int]) -> mg.Array:
        counts = self.counts[:, None]
        return _ranked(self.sizes, np.minimum(np.ceil((counts + 1) * levels / 100), counts))

    def pit(self, errors: mg.Array) -> mg.Array:
        inner = ((self.sizes < np.abs(errors)[:, None]).sum(axis=1) + 0.5) / (self.counts + 1)
        return np.where(self.counts > 0, 0.5 + np.sign(errors) * inner / 2, np.nan)


def _ranked(ordered: mg.Array, ranks: mg.Array | mg.Positions) -> mg.Array:
    return np.take_along_axis(ordered, np.maximum(ranks.astype(np.int64) - 1, 0), axis=1)


def _usual(sizes: mg.Array) -> mg.Array:
    """The size that 80% stay under, or the greatest if that is zero."""
    ordered, counts = np.sort(sizes, axis=1), np.isfinite(sizes).sum(axis=1, keepdims=True)
    usual = _ranked(ordered, np.ceil(0.8 * counts))
    return np.where(usual > 0, usual, _ranked(ordered, counts))
