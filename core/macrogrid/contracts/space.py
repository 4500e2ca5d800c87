"""Search spaces: what a learner asks to have tuned."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np


@attrs.frozen
class Choice:
    """A setting that takes one of `values`, plain JSON values with the simplest model first.

    It is `swept` if one fit scores all of them, so that a tuner need not search among them.
    """

    values: Sequence[Any]
    swept: bool = False


@attrs.frozen
class Interval:
    """A number from `low` to `high`. A grid search tries `points` of them."""

    low: float
    high: float
    log: bool = False
    integer: bool = False
    points: int = 5
    swept: bool = False

    @property
    def values(self) -> Sequence[Any]:
        spaced = (np.geomspace if self.log else np.linspace)(self.low, self.high, self.points)
        return list(
            np.unique(spaced.round().astype(int)).tolist() if self.integer else spaced.tolist()
        )


Space = Mapping[str, Choice | Interval]
Grid = Mapping[str, Sequence[Any]]
Settings = Mapping[str, Any]
