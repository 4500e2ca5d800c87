"""The stationary bootstrap of Politis and Romano (1994), for means of many series at once."""

import numpy as np

import macrogrid as mg


def block_length(size: int, horizon: int, wanted: int | None) -> int:
    """The mean length of a block: `wanted` or the root of the dates, and at least the horizon."""
    return max(wanted or int(np.sqrt(size)), horizon, 1)


def stationary_draws(
    size: int, block: int, draws: int, random: np.random.Generator
) -> mg.Positions:
    """A row of dates a draw, in runs of geometric length that wrap round at the end."""
    fresh = random.random((draws, size), dtype=np.float32) < 1 / block
    fresh[:, 0] = True
    begins = np.flatnonzero(fresh)
    shifts = random.integers(size, size=len(begins)) - begins
    dates = np.repeat(shifts, np.diff(begins, append=fresh.size)) + np.arange(fresh.size)
    return (dates % size).reshape(draws, size)


def resampled_means(series: mg.Array, dates: mg.Positions) -> mg.Array:
    """How far each row's mean moves in each draw of `dates`: a row a series, a column a draw."""
    draws, size = dates.shape
    flat = (dates + size * np.arange(draws)[:, None]).ravel()
    weights = np.bincount(flat, minlength=dates.size).reshape(draws, size) / size
    return (series - series.mean(axis=1, keepdims=True)) @ weights.T
