"""Combiners: from forecasts to more forecasts."""

from macrogrid.contracts.base import Plugin
from macrogrid.hookspecs import hookimpl


class Combiner(Plugin):
    kind = "combiner"

    @classmethod
    @hookimpl
    def macrogrid_combiner(cls) -> type:
        return cls
