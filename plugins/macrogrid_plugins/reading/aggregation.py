"""Finer data at a coarser frequency. A period that is not complete stays missing."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.reading.formulas import series_named
from macrogrid_plugins.reading.periods import frequency_of

Reduce = Callable[[mg.Array, mg.Positions], mg.Array]


def _compound(values: mg.Array, starts: mg.Positions) -> mg.Array:
    return np.multiply.reduceat(1 + values, starts) - 1


# Each takes the values in order, and the position at which each period starts.
METHODS: dict[str, Reduce] = {
    "mean": lambda x, starts: np.add.reduceat(x, starts) / np.diff(starts, append=len(x)),
    "sum": np.add.reduceat,
    "last": lambda x, starts: x[np.append(starts[1:], len(x)) - 1],
    "compound": _compound,
    "compound_percent": lambda x, starts: 100 * _compound(x / 100, starts),
    "volatility": lambda x, starts: np.sqrt(np.add.reduceat(x**2, starts)),
}
MONTHS = "months"
KEEPS_MEANING = ("mean", "sum", "last", MONTHS)


class Rule(NamedTuple):
    """The series `name` is made from `source` by `method`."""

    name: str
    source: str
    method: str


def _parsed(text: str) -> tuple[str, str]:
    method, _, source = text.strip().partition("(")
    method = method.strip().lower()
    if method not in (*METHODS, MONTHS):
        raise mg.unknown("aggregation", method, [*METHODS, MONTHS])
    return method, re.sub(r"""^\s*["']?|["']?\s*\)$""", "", source)


def check_methods(aggregate: str | Mapping[str, str]) -> None:
    if isinstance(aggregate, str) and _parsed(aggregate)[1]:
        raise mg.MacrogridError(f"Name the new series: aggregate={{'name': {aggregate!r}}}.")
    for text in () if isinstance(aggregate, str) else aggregate.values():
        _parsed(text)


def named_rules(name: str, text: str, names: list[str]) -> list[Rule]:
    """The rules of one entry of `aggregate`. A column's name stands for all its series."""
    method, source = _parsed(text)
    stem = source or name
    family = [] if stem in names else [one for one in names if one.startswith(stem + ".")]
    if family:
        return [Rule(name + one.removeprefix(stem), one, method) for one in family]
    found = series_named(stem, names)
    return [Rule(name if source else found, found, method)]


def aggregated(
    levels: pd.DataFrame, rules: list[Rule], frequency: str
) -> Iterator[tuple[Rule, pd.Series]]:
    """Each new series, with the rule that made it."""
    index = pd.PeriodIndex(levels.index)
    for rule in rules:
        values = levels[rule.source].to_numpy()
        published = ~np.isnan(values)
        series = pd.Series(values[published], index[published])
        if rule.method.startswith("compound") and rule.method == "compound" and (values < -1).any():
            raise mg.MacrogridError(
                f"{rule.source} falls below -1, so it is not a return as a fraction. "
                "For returns in percent, use compound_percent."
            )
        if rule.method == MONTHS:
            yield from _each_month(series, rule, frequency)
        else:
            yield rule, _coarser(series, rule.method, frequency)


def _each_month(series: pd.Series, rule: Rule, frequency: str) -> Iterator[tuple[Rule, pd.Series]]:
    if frequency == "M":
        raise mg.MacrogridError("The aggregation months needs a quarterly or annual frequency.")
    if frequency_of(series.index) in "DW":
        series = _coarser(series, "mean", "M")
    index = pd.PeriodIndex(series.index)
    size = _parts(index, frequency)
    for part in range(size):
        chosen = index.asi8 % size == part
        name = f"{rule.name}_{frequency_of(index).lower()}{part + 1}"
        yield rule._replace(name=name), series[chosen].set_axis(index[chosen].asfreq(frequency))


def _parts(index: pd.PeriodIndex, frequency: str) -> int:
    months = {"M": 1, "Q": 3, "Y": 12}
    return months[frequency] // months[frequency_of(index)]


def _coarser(series: pd.Series, method: str, frequency: str) -> pd.Series:
    index = _true_periods(pd.PeriodIndex(series.index), frequency)
    coarse = index.asfreq(frequency)
    if not len(series):
        return series.set_axis(coarse)
    starts = np.flatnonzero(np.diff(coarse.asi8, prepend=coarse.asi8[0] - 1))
    result = METHODS[method](series.to_numpy(), starts)
    if frequency_of(index) in "DW":
        complete = np.ones(len(starts), dtype=bool)
        begun, ended = _covers_ends(index, coarse)
        complete[0] &= begun or method == "last"
        complete[-1] &= ended
    elif method == "last":
        finals = np.append(starts[1:], len(index)) - 1
        complete = (index[finals] + 1).asfreq(frequency) != coarse[finals]
    else:
        complete = np.diff(starts, append=len(index)) == _parts(index, frequency)
    return pd.Series(result[complete], coarse[starts[complete]])


def _true_periods(index: pd.PeriodIndex, frequency: str) -> pd.PeriodIndex:
    """A series may be coarser than the file that it shares, as a quarterly one among monthly."""
    if len(index) < 4:
        return index
    for coarser, step in (("M", 1), ("Q", 3), ("Y", 12)):
        steps = np.diff(index.asfreq("M").asi8)
        if steps.min() == 0 or (steps % step).any():
            break
        index = (
            index.asfreq(coarser)
            if "DWMQY".index(frequency_of(index)) < "DWMQY".index(coarser)
            else index
        )
        if coarser == frequency:
            break
    return index


def _covers_ends(index: pd.PeriodIndex, coarse: pd.PeriodIndex) -> tuple[bool, bool]:
    """Whether daily or weekly data miss nothing of their first period, and of their last."""
    days = index.asfreq("D").asi8.astype("datetime64[D]")
    opening = np.datetime64(coarse[0].asfreq("D", "start").ordinal, "D")
    closing = np.datetime64(coarse[-1].asfreq("D", "end").ordinal, "D")
    if len(days) > 1 and np.median(np.diff(days).astype(int)) >= 5:
        return bool(days[0] - 7 < opening), bool(days[-1] + 7 > closing)
    weekdays = np.is_busday(days).mean() > 0.9
    new_year = [opening.astype("datetime64[Y]").astype("datetime64[D]")] if weekdays else []
    calendar = np.busdaycalendar("1111100" if weekdays else "1111111", new_year)
    before = np.busday_count(opening, days[0], busdaycal=calendar)
    after = np.busday_count(days[-1] + 1, closing + 1, busdaycal=calendar)
    return bool(before == 0), bool(after == 0)
