"""Splits the forecast of any learner, by putting series back to their means in turn."""

from collections.abc import Callable
from typing import Annotated

import attrs
import numpy as np
import pandas as pd
from annotated_types import Ge, Le

import macrogrid as mg

#: About how many forecasts a split may cost, of a regression and of a time-series model.
ROWS, PATHS = 2000, 100
NUMBERS_AT_ONCE = 20_000_000


@attrs.frozen
class Shapley(mg.Explainer):
    """Sampled Shapley values: what each series adds as it is moved from its mean to its value.

    Series are moved in up to `pairs` random orders, each taken forwards and backwards; in fewer
    where there are many series. In a regression a player is a series' columns in one block. For a
    time-series model it is the last `years` of a series, as estimation needs the rest.
    """

    pairs: Annotated[int, Ge(1), Le(1000)] = 8
    years: mg.Count = 2

    def of_task(
        self, forecast: Callable[[mg.Task], mg.Array], task: mg.Task
    ) -> tuple[mg.Array, mg.Array]:
        owners = [(at, name) for at, part in enumerate(task.parts) for name in part.series]
        player, players = pd.factorize(pd.Series(owners, dtype=object))
        usual, row = task.x.mean(axis=0), task.new[0]

        def of_some(cases: mg.Mask) -> mg.Array:
            new = np.where(cases[:, player], row, usual)
            periods = task.new_periods.repeat(len(cases))
            return forecast(attrs.evolve(task, new=new, new_periods=periods, many=True))

        def value(cases: mg.Mask) -> mg.Array:
            batches = np.array_split(cases, 1 + len(cases) * len(row) // NUMBERS_AT_ONCE)
            return np.concatenate([of_some(some) for some in batches])

        base, parts = self.values(value, len(players), ROWS, task.shared_seed)
        # A player's part goes to its columns by how unusual they are today.
        unusual = (row - usual) ** 2 / (task.x.var(axis=0) + 1e-300) + 1e-12
        return base, parts[:, player] * unusual / np.bincount(player, unusual)[player]

    def of_inputs(
        self, forecast: Callable[[mg.Inputs], mg.Array], inputs: mg.Inputs
    ) -> tuple[list[str], mg.Array, mg.Array]:
        target, panel = inputs.target, _panel_read(forecast, inputs)
        series = list(dict.fromkeys([target.name, *panel.columns]))
        values = np.column_stack([target.changes, panel.to_numpy(dtype=float)])
        player = np.array([0, *map(series.index, panel.columns)])
        first = len(values) - min(self.years * inputs.year, len(values) // 2)
        movable = (np.arange(len(values)) >= first)[:, None] & ~np.isnan(values)
        usual = pd.DataFrame(values).mean().to_numpy()

        def value(kept: mg.Mask) -> mg.Array:
            mixed = np.where(movable & ~kept[player], usual, values)
            table = pd.DataFrame(mixed[:, 1:], panel.index, panel.columns)
            own = attrs.evolve(target, changes=mixed[:, 0])
            return forecast(attrs.evolve(inputs, panel=lambda: table, target=own, memo={}))

        def each(cases: mg.Mask) -> mg.Array:
            return np.array([value(kept) for kept in cases])

        return series, *self.values(each, len(series), PATHS, inputs.seed)

    def values(
        self, value: Callable[[mg.Mask], mg.Array], players: int, budget: int, seed: int
    ) -> tuple[mg.Array, mg.Array]:
        """The value with no player in as [label], and the players' values as [label, player].

        `value` takes [case, player] and gives [case, label]. Along each order the steps add up to
        the whole, and taking it backwards too makes the answer exact for interactions of two.
        """
        rng, pairs = (
            np.random.default_rng(seed),
            np.clip(budget // (2 * players + 2), 1, self.pairs),
        )
        turns = np.array([rng.permutation(players) for _ in range(pairs)])
        turns = np.unique([*turns, *(players - 1 - turns)], axis=0)
        cases = turns[:, None, :] < np.arange(players + 1)[:, None]
        values = value(cases.reshape(len(turns) * (players + 1), players))
        steps = np.diff(values.reshape(len(turns), players + 1, -1), axis=1)
        return values[0], np.take_along_axis(steps, turns[:, :, None], axis=1).mean(axis=0).T


def _panel_read(forecast: Callable[[mg.Inputs], mg.Array], inputs: mg.Inputs) -> pd.DataFrame:
    """The panel, or one without series if the model never asks for it."""
    read = []

    def watched() -> pd.DataFrame:
        read.append(True)
        return inputs.panel

    forecast(attrs.evolve(inputs, panel=watched, memo={}))
    return inputs.panel if read else pd.DataFrame(index=inputs.periods)
