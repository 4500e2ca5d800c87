"""The base of tuners that let an optuna sampler propose the settings that a fit cannot sweep."""

import contextlib
import math
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

import macrogrid as mg
from macrogrid_plugins.numerics.folds import (
    TIE,
    FoldCount,
    best_point,
    grid_of,
    ordered_folds,
    search_grid,
    shuffled_folds,
    simplest_point,
)


@attrs.frozen(kw_only=True)
class SampledSearch(mg.Tuner):
    """Each label has its own study, and all advance in step, so that a learner can share work."""

    folds: FoldCount = 5
    shuffle: bool = False

    @abstractmethod
    def _trials(self) -> int: ...

    @abstractmethod
    def _sampler(self, seed: int) -> Any: ...

    def tune(self, search: mg.Search) -> Sequence[mg.Settings]:
        space = search.learner.space()
        splits = (shuffled_folds if self.shuffle else ordered_folds)(search.task, self.folds)
        searched = {name: dimension for name, dimension in space.items() if not dimension.swept}
        if math.prod(map(_size, searched.values())) <= self._trials():
            return search_grid(search, splits, {**grid_of(space), **_every_value(searched)})
        with _quiet():
            quests = [_Quest(space, self._sampler(seed % 2**32)) for seed in search.task.seeds]
            for _ in range(self._trials()):
                _advance(quests, search, splits)
        return [quest.best or simplest_point(space) for quest in quests]


class _Quest:
    """One label's study, with the losses of the points that it has tried."""

    def __init__(self, space: mg.Space, sampler: Any) -> None:
        import optuna

        self.space, self.study = space, optuna.create_study(sampler=sampler)
        self.tried: dict[str, float] = {}
        self.best: mg.Settings = {}
        self.least = math.inf

    def propose(self) -> mg.Grid | None:
        """The sampler's next point beside all the swept values, unless it was scored before."""
        self.trial = self.study.ask()
        grid = {
            name: list(of.values) if of.swept else [_suggest(self.trial, name, of)]
            for name, of in self.space.items()
        }
        if repr(grid) not in self.tried:
            return grid
        self.study.tell(self.trial, self.tried[repr(grid)])
        return None

    def score(self, grid: mg.Grid, losses: mg.Array) -> None:
        loss = self.tried[repr(grid)] = float(losses.min())
        self.study.tell(self.trial, loss)
        if loss * (1 + TIE) < self.least:
            self.best, self.least = best_point(grid, losses), loss


def _advance(quests: Sequence[_Quest], search: mg.Search, splits: Sequence[mg.Fold]) -> None:
    grids = {label: grid for label, quest in enumerate(quests) if (grid := quest.propose())}
    scored = search.losses_each(splits, list(grids.values()), list(grids))
    for (label, grid), losses in zip(grids.items(), scored, strict=True):
        quests[label].score(grid, losses)


def _size(dimension: mg.Choice | mg.Interval) -> float:
    if isinstance(dimension, mg.Choice):
        return len(dimension.values)
    return len(_integers(dimension)) if dimension.integer else math.inf


def _integers(interval: mg.Interval) -> range:
    return range(round(interval.low), round(interval.high) + 1)


def _every_value(space: mg.Space) -> mg.Grid:
    return {
        name: list(of.values if isinstance(of, mg.Choice) else _integers(of))
        for name, of in space.items()
    }


def _suggest(trial: Any, name: str, dimension: mg.Choice | mg.Interval) -> Any:
    if isinstance(dimension, mg.Interval):
        if dimension.integer:
            integers = _integers(dimension)
            return trial.suggest_int(name, integers[0], integers[-1], log=dimension.log)
        return trial.suggest_float(name, dimension.low, dimension.high, log=dimension.log)
    values = dimension.values
    # Neighbouring numbers make similar models, which a sampler can use. Other values need not.
    if all(isinstance(value, int | float) for value in values):
        return values[trial.suggest_int(name, 0, len(values) - 1)]
    return values[trial.suggest_categorical(name, range(len(values)))]


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
