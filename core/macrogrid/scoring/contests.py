"""Sorts a long table of forecasts into contests, and picks their benchmarks and dates."""

import functools
import re
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
import pandas as pd

from macrogrid.contracts.base import Array, Mask, Positions
from macrogrid.contracts.race import Contest, Race
from macrogrid.contracts.scheme import Scheme
from macrogrid.discovery.describing import entry_of, label
from macrogrid.discovery.resolving import resolve_blocks
from macrogrid.errors import MacrogridError, listing, unknown
from macrogrid.periods import parse_span
from macrogrid.scoring.forecast_tables import KEYS, Rows, read_rows
from macrogrid.studies.study import scheme_named


def arrange(
    forecasts: pd.DataFrame, cells: pd.DataFrame | None, seed: int
) -> tuple[pd.DataFrame, tuple[Contest, ...]]:
    """The keys of every cell, and the contests that they fall into."""
    rows = read_rows(forecasts, cells)
    keys = rows.cells
    group = keys.groupby(["target", "horizon", "replication"], sort=False).ngroup().to_numpy()
    scheme = pd.factorize(keys["scheme"])[0]
    names = list(zip(keys["target"], keys["horizon"], keys["replication"], strict=True))
    calendar = functools.cache(lambda codes: _calendar(rows, np.frombuffer(codes, np.int64)))
    size = group.max() + 1
    contests = []
    for members, lines in zip(_split(group, size), _split(group[rows.cell], size), strict=True):
        target, horizon, replication = names[members[0]]
        dates, predicted, actual = _matrices(rows, members, lines)
        for chosen, outcome in _comparable(actual, scheme[members]):
            known = ~np.isnan(outcome)
            matrix, outcome = predicted[np.ix_(chosen, known)], outcome[known]
            matrix.flags.writeable = outcome.flags.writeable = False
            periods, nobody = calendar(dates[known].tobytes()), np.full(len(chosen), -1)
            at = members[chosen]
            contests.append(
                Contest(
                    target, horizon, replication, periods, outcome, matrix, at, nobody, keys, seed
                )
            )
    return keys, tuple(sorted(contests, key=lambda contest: contest.rows[0]))


def _split(group: Positions, size: int) -> list[Positions]:
    """The positions of each group's members."""
    ends = np.cumsum(np.bincount(group, minlength=size))
    return np.split(np.argsort(group, kind="stable"), ends[:-1])


def _calendar(rows: Rows, codes: Positions) -> pd.PeriodIndex:
    if not len(codes):
        return pd.PeriodIndex([], freq="M")
    if len({period.freqstr for period in rows.periods[codes]}) > 1:
        raise MacrogridError("One cell's forecasts have dates of different frequencies.")
    return pd.PeriodIndex(rows.periods[codes])


def _matrices(rows: Rows, members: Positions, lines: Positions) -> tuple[Positions, Array, Array]:
    """The dates of some cells, and their forecasts and outcomes with a row a cell."""
    date = rows.date[lines]
    dates = np.flatnonzero(np.bincount(date))
    flat = np.searchsorted(members, rows.cell[lines]) * len(dates) + np.searchsorted(dates, date)
    twice = np.flatnonzero(np.bincount(flat) > 1)
    if len(twice):
        cell, when = divmod(twice[0], len(dates))
        keys = rows.cells.iloc[members[cell]]
        named = ", ".join(f"{key} {keys[key]}" for key in KEYS if keys[key] != "")
        raise MacrogridError(
            f"The table has more than one forecast of {rows.periods[dates[when]]} for {named}. "
            "Tell them apart by scheme, features, learner, grid or replication."
        )
    predicted, actual = np.full((2, len(members), len(dates)), np.nan)
    actual.ravel()[flat] = rows.actual[lines]
    predicted.ravel()[flat] = rows.forecast[lines]
    predicted[np.isnan(actual)] = np.nan
    return dates, predicted, actual


def _comparable(actual: Array, scheme: Positions) -> Iterator[tuple[Positions, Array]]:
    """Sets of cells whose outcomes agree on the dates that they share, with that outcome."""
    known = ~np.isnan(actual)
    counts = known.sum(axis=1)
    left = np.ones(len(actual), dtype=bool)
    while left.any():
        leader = np.where(left, counts, -1).argmax()
        outcome = actual[leader].copy()
        members = _agreeing(actual, outcome) & left
        # A member may reach dates that the leader lacks, and bring in the cells that have those.
        while (longer := members & (known & np.isnan(outcome)).any(axis=1)).any():
            outcome = np.where(np.isnan(outcome), actual[longer.argmax()], outcome)
            members = _agreeing(actual, outcome) & left
        members[leader] = True
        if (idle := left & (counts == 0)).any():
            members |= idle & np.isin(scheme, scheme[members])
        left &= ~members
        yield np.flatnonzero(members), outcome


def _agreeing(actual: Array, outcome: Array) -> Mask:
    """Agreement allows for a table that was saved with six digits."""
    size = np.abs(outcome)
    gap, allowed = np.abs(actual - outcome), 1e-5 * size + 1e-9 * np.fmax.reduce(size, initial=0)
    return (gap <= allowed).any(axis=1) & ~(gap > allowed).any(axis=1)


def with_benchmark(race: Race, name: str) -> Race:
    """Each cell meets the learner's first cell in its own grid, or else in its contest."""
    learner = _learner(race, name)
    if learner == race.benchmark:
        return race
    named = (race.cells["learner"] == learner).to_numpy()
    grid = pd.factorize(race.cells["grid"])[0]
    contests = []
    for contest in race.contests:
        candidates, grids = np.flatnonzero(named[contest.rows]), grid[contest.rows]
        if len(candidates):
            chosen = candidates[(grids[:, None] == grids[candidates]).argmax(axis=1)]
        else:
            chosen = np.full(len(grids), -1)
        contests.append(attrs.evolve(contest, benchmarks=chosen))
    return attrs.evolve(race, contests=tuple(contests), benchmark=learner)


def _learner(race: Race, name: str) -> str:
    """The label that `name` means: itself, itself in another case, or a plugin's one learner."""
    labels = list(race.cells["learner"].unique())
    if not isinstance(name, str):
        raise MacrogridError(f"The benchmark is the name of a learner, not {name!r}.")
    if name in labels:
        return name
    wanted = _folded(name)
    found = [text for text in labels if _folded(text) == wanted]
    if not found:
        entries = {text: entry_of(one.__class__) for text, one in _named(race, "learners").items()}
        names = {text: entry.name for text, entry in entries.items() if entry}
        found = [text for text in labels if _folded(names.get(text, text.split("(")[0])) == wanted]
    if not found:
        raise unknown("benchmark", name, labels)
    if len(found) > 1:
        raise MacrogridError(f"The benchmark {name!r} could be any of {listing(found)}. Name one.")
    return found[0]


def _folded(name: str) -> str:
    return "".join(name.casefold().split())


def _named(race: Race, key: str) -> dict[str, Any]:
    return race.result.study.by_label(key) if race.result else {}


def feature_sets(race: Race) -> dict[str, frozenset[str]]:
    known, sets = _named(race, "features"), {}
    for text in race.cells["features"].unique():
        try:
            sets[text] = frozenset(map(label, known.get(text) or resolve_blocks(text)))
        except MacrogridError:  # Somebody else's blocks.
            sets[text] = frozenset(re.split(r"-(?![^(]*\))", text))
    return sets


def restricted(race: Race, start: Any, end: Any, exclude: list[str]) -> tuple[Contest, ...]:
    """The race's contests from `start` to `end`, without outcomes that touch `exclude`."""

    @functools.cache
    def span(text: str, freq: str) -> tuple[int, int]:
        first, last = parse_span(text, freq)
        return first.ordinal, last.ordinal

    schemes, study = race.cells["scheme"].to_numpy(), race.result.study if race.result else None
    reach = functools.cache(lambda scheme, horizon: _reach(scheme_named(scheme, study), horizon))
    contests = []
    for contest in race.contests:
        dates, freq = contest.dates.asi8, contest.dates.freqstr
        first = -np.inf if start is None else span(str(start), freq)[0]
        last = np.inf if end is None else span(str(end), freq)[1]
        if first > last:
            raise MacrogridError(f"start ({start}) is after end ({end}).")
        kept = (dates >= first) & (dates <= last)
        for text in exclude:
            first, last = span(text, freq)
            kept &= (dates < first) | (
                dates - reach(schemes[contest.rows[0]], contest.horizon) > last
            )
        contests.append(contest if kept.all() else contest.on(kept))
    return tuple(contests)


def _reach(scheme: Scheme | None, horizon: int) -> int:
    """How many periods before its date an outcome begins. An unknown one spans the horizon."""
    return max(horizon - (scheme.outcome(horizon).first if scheme else 1), 0)
