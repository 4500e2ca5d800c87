"""One origin's data, cut so that nothing dated later can be reached from it."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import attrs
import numpy as np
import pandas as pd

from macrogrid.contracts.base import Array
from macrogrid.contracts.transform import Transform
from macrogrid.errors import MacrogridError
from macrogrid.origins.changes import scaled
from macrogrid.panel import Panel
from macrogrid.periods import period_index
from macrogrid.planning.treatment import Treatment, prepared

T = TypeVar("T")


@attrs.frozen(eq=False, slots=False)
class Moment:
    """The levels known at `origin`. At horizon 0 the target's value there is `hidden` too."""

    treatment: Treatment
    _release: Panel
    origin: int
    hidden: str | None = None
    #: What does not depend on the origin, for the moments of one release to share.
    _common: dict[Hashable, Any] = attrs.field(factory=dict)
    _columns: dict[str, Array] = attrs.field(factory=dict, init=False)

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._common:
            self._common[key] = make()
        value: T = self._common[key]
        return value

    @cached_property
    def start(self) -> int:
        """The first period of the data."""
        return self._once("start", lambda: int(self._release.periods.asi8[0]))

    @property
    def groups(self) -> Mapping[str, str]:
        return self._release.groups

    @cached_property
    def sample_start(self) -> int:
        return self._once("sample", lambda: self.treatment.first_period(self._release))

    @cached_property
    def panel(self) -> Panel:
        return prepared(self._published, self.treatment.prepare)

    @cached_property
    def _published(self) -> Panel:
        levels = self._release.levels.iloc[: self.origin - self.start + 1]
        values = levels.to_numpy(dtype=float, copy=True)
        for column, name in enumerate(levels if self.treatment.delays or self.hidden else ()):
            self._withhold(name, values[:, column])
        known = pd.DataFrame(values, levels.index.copy(deep=True), levels.columns, copy=False)
        return self.treatment.coded(self._release.with_levels(known))

    def _prepared_for(self, name: str) -> Panel:
        """`panel`, or one that agrees with it on this series and costs less."""
        steps = self.treatment.prepare_for(name, self._release)
        return self.panel if steps is None else prepared(self._published, steps)

    def levels(self, name: str) -> Array:
        """One series, without the cost of the whole panel where that can be spared."""
        if name not in self._columns:
            if self.treatment.prepare:
                values = _column(self._prepared_for(name), name)
            else:
                values = self._once(("series", name), lambda: _column(self._release, name))
            self._columns[name] = self._withhold(
                name, values[: self.origin - self.start + 1].copy()
            )
        return self._columns[name]

    def has(self, name: str) -> bool:
        return name in self._release.levels or name in self.panel.levels

    def lateness(self, name: str, change: str) -> int:
        """How many periods before the origin the series was last published."""
        published = np.isfinite(scaled(self.levels(name), change))
        if not published.any():
            raise MacrogridError(f"{name} has no usable value yet.")
        return int(published[::-1].argmax())

    def _withhold(self, name: str, values: Array) -> Array:
        late = max(self.treatment.delays.get(name, 0), name == self.hidden)
        values[max(len(values) - late, 0) :] = np.nan
        return values


def _column(panel: Panel, name: str) -> Array:
    if name not in panel.levels:
        raise MacrogridError(f"The vintage at this origin has no series {name}.")
    return panel.levels[name].to_numpy(dtype=float)


@attrs.frozen(eq=False, slots=False)
class View:
    """A moment's predictors from the period `first` on, transformed once for all who ask.

    A `late` target's own column is shifted like its lags, so that no forecast rests on a value
    filled in for it. In a fixed window, `basis` is the view of the first origin, on which
    all was estimated.
    """

    moment: Moment
    first: int
    late: tuple[str, int] | None = None
    basis: "View | None" = None
    #: What blocks that depend on the panel alone have estimated, built and shared.
    memo: dict[Hashable, Any] = attrs.field(factory=dict, init=False)

    @cached_property
    def periods(self) -> pd.PeriodIndex:
        ordinals = np.arange(self.first, self.moment.origin + 1)
        return period_index(ordinals, self.moment.treatment.freq)

    def panel(self) -> pd.DataFrame:
        return self._transformed[0].levels.copy(deep=False)

    def levels(self) -> pd.DataFrame:
        return self._predictors.levels.filter(self.panel().columns).iloc[-len(self.periods) :]

    @cached_property
    def _predictors(self) -> Panel:
        panel, hidden = self.moment.panel, self.moment.hidden
        levels = self.moment.treatment.predictors_of(panel)
        if self.late and self.late[0] in levels:
            name, periods = self.late
            levels = levels.copy()
            levels[name] = levels[name].shift(periods)
        return panel.with_levels(levels.drop(columns=hidden) if hidden in levels else levels)

    @cached_property
    def _transformed(self) -> tuple[Panel, list[Callable[[Panel], pd.DataFrame]]]:
        panel, fitted = self._predictors, []
        for at, step in enumerate(self._steps()):
            fitted.append(self.basis._transformed[1][at] if self.basis else step.fit(panel))
            panel = panel.with_levels(fitted[-1](panel))
        if not panel.periods.equals(self.periods):
            raise MacrogridError("A transform must give back the rows that it was given.")
        return panel, fitted

    def _steps(self) -> list[Transform]:
        treatment = self.moment.treatment
        steps = list(treatment.transforms)
        cut = max((at + 1 for at, step in enumerate(steps) if step.before_window), default=0)
        return [*steps[:cut], _Sample(self.first, treatment), *steps[cut:]]


@attrs.frozen
class _Sample(Transform):
    """Cuts the panel to the sample, and puts each series' median in the excluded periods."""

    first: int
    treatment: Treatment

    def fit(self, panel: Panel) -> Callable[[Panel], pd.DataFrame]:
        if not self.treatment.exclude:
            return self.apply
        sample = self.apply(panel)
        medians = sample[~self.treatment.excluded(sample.index.asi8)].median()

        def without_episodes(later: Panel) -> pd.DataFrame:
            table = self.apply(later)
            replaced = table.notna().to_numpy() & self.treatment.excluded(table.index.asi8)[:, None]
            return table.mask(replaced, medians.reindex(table.columns), axis=1)

        return without_episodes

    def apply(self, panel: Panel) -> pd.DataFrame:
        return panel.levels.iloc[self.first - panel.periods.asi8[0] :]
