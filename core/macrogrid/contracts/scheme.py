"""Schemes: which labels a horizon needs, and how they make its forecast."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import attrs

from macrogrid.contracts.base import Plugin
from macrogrid.hookspecs import hookimpl


@attrs.frozen(order=True, cache_hash=True)
class Label:
    """For row s: the sum of g(s+first..s+last), over `divisor`.

    Equal labels are learnt once, whichever schemes and horizons ask for them. An `anchored` label
    is learnt net of what g(s) carried forward would give, with differences of g as the target.
    """

    first: int
    last: int
    divisor: int = 1
    anchored: bool = False

    @property
    def carry(self) -> float:
        """The multiple of g(s) that is taken off before learning and added back after."""
        return (self.last - self.first + 1) / self.divisor if self.anchored else 0.0

    def __str__(self) -> str:
        span = f"g({self.last})" if self.first == self.last else f"g({self.first}..{self.last})"
        scaled = span if self.divisor == 1 else f"{span}/{self.divisor}"
        return f"{scaled} anchored" if self.anchored else scaled


class Scheme(Plugin, ABC):
    """`steps` is the horizon plus however many periods late the target is."""

    kind = "scheme"

    @classmethod
    @hookimpl
    def macrogrid_scheme(cls) -> type:
        return cls

    @abstractmethod
    def outcome(self, steps: int) -> Label:
        """What is being forecast."""

    def labels(self, steps: int) -> Mapping[Label, float]:
        """The labels to learn. The forecast is the sum of their forecasts times these weights."""
        return {self.outcome(steps): 1.0}
