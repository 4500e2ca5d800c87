"""How a grid treats its data, settled against the panel before any work starts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import attrs
import numpy as np
import pandas as pd

from macrogrid.contracts.base import Mask, Positions
from macrogrid.contracts.transform import Transform
from macrogrid.contracts.tuner import Tuner
from macrogrid.discovery.describing import identity
from macrogrid.discovery.resolving import resolve
from macrogrid.errors import MacrogridError, listing, meant, notice, unknown
from macrogrid.panel import Panel
from macrogrid.periods import parse_period, parse_span
from macrogrid.planning.history import History, RealTime
from macrogrid.studies.grid import StudyGrid
from macrogrid.studies.keys import KEYS

CODES_SHOWN = 60
_CHANGE_BY_CODE = {1: "none", 2: "diff", 3: "diff", 4: "log", 5: "log", 6: "log", 7: "log"}


@attrs.frozen(eq=False, kw_only=True)
class Treatment:
    """Everything that cells with the same panel at each origin share. Periods are ordinals."""

    freq: str
    year: int
    #: The series that blocks may use, or None for all. Each vintage says what is in the `groups`.
    predictors: tuple[str, ...] | None
    groups: tuple[str, ...]
    #: The user's codes, which win over a file's, and those chosen for series that have none.
    given_codes: Mapping[str, int]
    chosen_codes: Mapping[str, int]
    #: How many periods late each series is made at every origin.
    delays: Mapping[str, int]
    prepare: tuple[Transform, ...]
    transforms: tuple[Transform, ...]
    sample_start: int | None
    target_outliers: float | None
    exclude: tuple[tuple[int, int], ...]
    window: int | str
    tuner: Tuner
    retune_every: int
    seed: int

    @classmethod
    def of(cls, grid: StudyGrid, history: History) -> Self:
        panel, freq = history.latest, history.freq
        if grid.ragged and isinstance(history, RealTime):
            raise MacrogridError(
                "ragged is for a single vintage: these have their own ragged edges."
            )
        named = prepared(panel, grid.prepare) if _names_others(grid, panel) else panel
        spans = [parse_span(span, freq) for span in grid.exclude]
        first = None if grid.sample_start is None else parse_period(grid.sample_start, freq).ordinal
        predictors, groups = _predictors(grid.predictors or (), named)
        return cls(
            freq=freq,
            year=panel.year,
            predictors=None if grid.predictors is None else predictors,
            groups=groups,
            given_codes={series_named(name, named): code for name, code in grid.tcodes.items()},
            chosen_codes={},
            delays=_delays(panel) if grid.ragged else {},
            prepare=grid.prepare,
            transforms=grid.transforms,
            sample_start=first,
            target_outliers=grid.target_outliers,
            exclude=tuple((first.ordinal, last.ordinal) for first, last in spans),
            window=grid.window,
            tuner=grid.tuner,
            retune_every=grid.retune_every or 2 * panel.year,
            seed=grid.seed,
        )

    def codes_key(self) -> str:
        """Identifies all of this on which `choose_codes` depends."""
        choosers = [
            s for s in self.transforms if type(s).choose_codes is not Transform.choose_codes
        ]
        return identity([self.predictors, self.groups, self.given_codes, self.prepare, choosers])

    def choose_codes(
        self, history: History, first_origin: int, targets: Sequence[str]
    ) -> dict[str, int]:
        """Codes for the series that lack one, from data that the first origin knew."""
        known = history.origins[history.origins >= first_origin]
        panel = history.release(int(known[0] if len(known) else history.origins[-1]), 1)
        if {*self.predictors_of(panel), *targets} <= set(self.codes(panel)):
            return {}
        early = _first_third(panel, first_origin - panel.periods.asi8[0] + 1)
        early = self.coded(prepared(early, self.prepare))
        kept = early.levels.filter(dict.fromkeys([*targets, *self.predictors_of(early)]))
        chosen = _choose(early.with_levels(kept), self.transforms)
        if chosen:
            pairs = listing((f"{name}={code}" for name, code in chosen.items()), CODES_SHOWN)
            rest = " The manifest has them all." * (len(chosen) > CODES_SHOWN)
            notice(f"Chose these tcodes, which the key tcodes overrides: {pairs}.{rest}")
        return chosen

    def codes(self, panel: Panel) -> dict[str, int]:
        return {**self.chosen_codes, **panel.tcodes.to_dict(), **self.given_codes}

    def coded(self, panel: Panel) -> Panel:
        """`panel` with the codes in force."""
        if not self.chosen_codes and not self.given_codes:
            return panel
        return attrs.evolve(panel.with_levels(panel.levels), tcodes=self.codes(panel))

    def change(self, target: str, panel: Panel) -> str:
        """The change that a target's code implies. With no code, it is forecast as it is."""
        return _CHANGE_BY_CODE[self.codes(panel).get(target, 1)]

    def first_period(self, panel: Panel) -> int:
        """Where estimation starts: at `sample_start`, or at what differencing leaves."""
        first = int(panel.periods.asi8[0])
        if self.sample_start is not None:
            return max(first, self.sample_start)
        predictors = self.coded(panel.with_levels(self.predictors_of(panel)))
        return first + sum(transform.periods_lost(predictors) for transform in self.transforms)

    def predictors_of(self, panel: Panel) -> pd.DataFrame:
        if self.predictors is None:
            return panel.levels
        grouped = (name for name, group in panel.groups.items() if group in self.groups)
        return panel.levels.loc[:, panel.levels.columns.isin([*self.predictors, *grouped])]

    def prepare_for(self, name: str, panel: Panel) -> list[Transform] | None:
        """`prepare` for one series alone, or None if that series may need the others."""
        steps = []
        for step in self.prepare:
            if name not in panel.levels or not (narrowed := step.only(name, panel)):
                return None
            steps.append(narrowed)
        return steps

    def excluded(self, periods: Positions) -> Mask:
        mask = np.zeros(len(periods), dtype=bool)
        for first, last in self.exclude:
            mask |= (periods >= first) & (periods <= last)
        return mask

    def target_key(self, target: str, panel: Panel) -> str:
        """Identifies all of this that bears on a model of the target alone."""
        start = [self.sample_start, self.first_period(panel) - int(panel.periods.asi8[0])]
        settings = [self.prepare, self.target_outliers, self.exclude, self.window, self.seed]
        return identity([self.freq, start, self.delays.get(target, 0), *settings])

    def panel_key(self) -> str:
        """Identifies the rest, which bears on the predictors."""
        codes = sorted({**self.chosen_codes, **self.given_codes}.items())
        if self.predictors is not None and not self.groups:
            codes = [(name, code) for name, code in codes if name in self.predictors]
        return identity([self.predictors, self.groups, codes, self.delays, self.transforms])


def prepared(panel: Panel, steps: Iterable[Transform]) -> Panel:
    """`panel` after each of `steps`, each estimated on all of it."""
    for step in steps:
        panel = panel.with_levels(step.fit(panel)(panel))
    return panel


def series_named(name: str, panel: Panel, what: str = "series") -> str:
    """The panel's spelling of a name, which may differ in case."""
    return name if name in panel.levels else meant(what, name, map(str, panel.levels))


def chosen_codes(panel: Panel) -> dict[str, int]:
    """The codes that a run with the default transforms would choose."""
    transforms = [resolve("transform", name) for name in KEYS["transforms"].default]
    return _choose(_first_third(panel, len(panel.periods)), transforms)


def _first_third(panel: Panel, most: int) -> Panel:
    return panel.with_levels(panel.levels.iloc[: max(min(len(panel.periods) // 3, most), 1)])


def _choose(early: Panel, transforms: Iterable[Transform]) -> dict[str, int]:
    lacking = early.with_levels(early.levels.drop(columns=early.tcodes.index, errors="ignore"))
    return {name: code for step in transforms for name, code in step.choose_codes(lacking).items()}


def _names_others(grid: StudyGrid, panel: Panel) -> bool:
    """Whether the grid may be naming series that only `prepare` adds."""
    return bool(grid.prepare) and not {*grid.tcodes, *(grid.predictors or ())} <= set(panel.levels)


def _predictors(names: Iterable[str], panel: Panel) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The series and the groups among `names`."""
    known = {group.casefold(): group for group in panel.groups.values()}
    series, groups = set(), set()
    for name in names:
        if name not in panel.levels and name.casefold() in known:
            groups.add(known[name.casefold()])
            continue
        try:
            series.add(series_named(name, panel))
        except MacrogridError:
            raise unknown("predictor", name, [*map(str, panel.levels), *known.values()]) from None
    return tuple(sorted(series)), tuple(sorted(groups))


def _delays(panel: Panel) -> dict[str, int]:
    behind = panel.levels.notna().to_numpy()[::-1].argmax(axis=0)
    return {name: int(late) for name, late in zip(panel.levels, behind, strict=True) if late}
