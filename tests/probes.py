"""Plugins for tests of the runner. They live in a module so that workers can import them."""

import os
import time
from pathlib import Path

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg

SEEN = []


@attrs.frozen
class Spy(mg.Learner):
    """Keeps each task in `SEEN`, and forecasts the mean label."""

    def forecast(self, task):
        SEEN.append(task)
        means = [task.training(label)[1].mean() for label in range(len(task.labels))]
        return np.tile(means, (len(task.new), 1))


@attrs.frozen
class Shrunk(mg.Learner):
    """Ridge with a tuned penalty, plus a little seeded noise, so that any change shows."""

    penalty: float | None = None
    pause: float = 0.0

    def space(self):
        return {} if self.penalty else {"penalty": mg.Choice([1e-1, 1e-2, 1e-3, 1e-4])}

    def forecast(self, task):
        time.sleep(self.pause)
        columns = []
        for label in range(len(task.labels)):
            x, y = task.training(label)
            slopes = np.linalg.solve(x.T @ x + self.penalty * np.eye(x.shape[1]), x.T @ y)
            noise = np.random.default_rng(task.seeds[label]).normal(scale=1e-6)
            columns.append((task.new * slopes).sum(axis=1) + noise)
        return np.column_stack(columns)


@attrs.frozen
class Fragile(mg.Learner):
    """Raises at origins in the first quarter of a year, for labels that reach `beyond`."""

    beyond: int = 0

    def forecast(self, task):
        if task.new_periods[0] % 12 < 3 and max(label.last for label in task.labels) > self.beyond:
            raise ValueError("winter")
        return np.zeros((len(task.new), len(task.labels)))


@attrs.frozen
class Mortal(mg.Learner):
    """Kills its process: always, or only until the file `grave` exists."""

    grave: str = ""

    def forecast(self, task):
        if not self.grave or not Path(self.grave).exists():
            if self.grave:
                Path(self.grave).touch()
            os._exit(1)
        return np.zeros((len(task.new), len(task.labels)))


def series(values, start="2000-01", freq="M", name="y"):
    """A panel of one series, with no code."""
    index = pd.period_range(start, periods=len(values), freq=freq)
    return mg.Panel(pd.DataFrame({name: np.asarray(values, dtype=float)}, index=index))


def spied(**keys):
    """The tasks that a run handed to its learner, and the result."""
    SEEN.clear()
    result = mg.run(**{"learners": [Spy()], "features": [""], "jobs": 1} | keys)
    return list(SEEN), result


def vintages(panels):
    """Real-time data from panels that end at different origins."""
    releases = {
        panel.periods[-1]: mg.Vintage(str(panel.periods[-1]), panel.digest(), lambda p=panel: p)
        for panel in panels
    }
    return mg.Vintages.of(panels[-1], releases)


def cut(panel, periods):
    return panel.with_levels(panel.levels.iloc[:periods].copy())


ZERO = '''
import attrs
import numpy as np

import macrogrid as mg


@attrs.frozen
class Zero(mg.Learner):
    """Forecasts no change."""

    def forecast(self, task):
        return np.zeros((len(task.new), len(task.labels)))
'''


SLOW = ZERO.replace("import attrs", "import time\n\nimport attrs").replace(
    "        return np.zeros", "        time.sleep(0.2)\n        return np.zeros"
)
