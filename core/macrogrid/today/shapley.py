"""Splits the forecast of any learner, by putting series back to their means in turn."""

from collections.abc import Callable

import attrs
import numpy as np
import pandas as pd

from macrogrid.contracts.base import Array, Mask
from macrogrid.contracts.block import Inputs
from macrogrid.contracts.task import Task

MOST_PAIRS = 8
#: About how many forecasts a split may cost, of a regression and of a time-series model.
ROWS, PATHS = 2000, 100
NUMBERS_AT_ONCE = 20_000_000
#: How far back a time-series model's data is put to its means. Its estimation needs the rest.
RECENT_YEARS = 2


def shapley(
    value: Callable[[Mask], Array], players: int, budget: int, seed: int
) -> tuple[Array, Array]:
    """The value with no player in as [label], and sampled Shapley values as [label, player].

    `value` takes [case, player] and gives [case, label]. Along each order the steps add up to the
    whole, and taking it backwards too makes the answer exact for interactions of two.
    """
    rng, pairs = np.random.default_rng(seed), np.clip(budget // (2 * players + 2), 1, MOST_PAIRS)
    turns = np.array([rng.permutation(players) for _ in range(pairs)])
    turns = np.unique([*turns, *(players - 1 - turns)], axis=0)
    cases = turns[:, None, :] < np.arange(players + 1)[:, None]
    values = value(cases.reshape(len(turns) * (players + 1), players))
    steps = np.diff(values.reshape(len(turns), players + 1, -1), axis=1)
    return values[0], np.take_along_axis(steps, turns[:, :, None], axis=1).mean(axis=0).T


def of_task(forecast: Callable[[Task], Array], task: Task) -> tuple[Array, Array]:
    """A base as [label] and parts as [label, column]. A player is one series in one block."""
    owners = [(at, name) for at, part in enumerate(task.parts) for name in part.series]
    player, players = pd.factorize(pd.Series(owners, dtype=object))
    usual, row = task.x.mean(axis=0), task.new[0]

    def value(cases: Mask) -> Array:
        answers = []
        for some in np.array_split(cases, 1 + len(cases) * len(row) // NUMBERS_AT_ONCE):
            new, periods = np.where(some[:, player], row, usual), task.new_periods.repeat(len(some))
            answers.append(forecast(attrs.evolve(task, new=new, new_periods=periods, many=True)))
        return np.concatenate(answers)

    base, parts = shapley(value, len(players), ROWS, task.shared_seed)
    # A player's part goes to its columns by how unusual they are today.
    unusual = (row - usual) ** 2 / (task.x.var(axis=0) + 1e-300) + 1e-12
    return base, parts[:, player] * unusual / np.bincount(player, unusual)[player]


def of_inputs(
    forecast: Callable[[Inputs], Array], inputs: Inputs
) -> tuple[list[str], Array, Array]:
    """For a time-series model: the series that it reads, a base, and parts as [label, series]."""
    target, read = inputs.target, []

    def watched() -> pd.DataFrame:
        read.append(True)
        return inputs.panel

    forecast(attrs.evolve(inputs, panel=watched, memo={}))
    panel = inputs.panel if read else pd.DataFrame(index=inputs.periods)
    series = list(dict.fromkeys([target.name, *panel.columns]))
    values = np.column_stack([target.changes, panel.to_numpy(dtype=float)])
    player = np.array([0, *map(series.index, panel.columns)])
    recent = np.arange(len(values)) >= len(values) - min(
        RECENT_YEARS * inputs.year, len(values) // 2
    )
    movable, usual = recent[:, None] & ~np.isnan(values), pd.DataFrame(values).mean().to_numpy()

    def value(kept: Mask) -> Array:
        mixed = np.where(movable & ~kept[player], usual, values)
        table = pd.DataFrame(mixed[:, 1:], panel.index, panel.columns)
        own = attrs.evolve(target, changes=mixed[:, 0])
        return forecast(attrs.evolve(inputs, panel=lambda: table, target=own, memo={}))

    def each(cases: Mask) -> Array:
        return np.array([value(kept) for kept in cases])

    return series, *shapley(each, len(series), PATHS, inputs.seed)
