"""Evaluators: from forecasts to a table, and perhaps a figure."""

from macrogrid.contracts.base import Plugin
from macrogrid.hookspecs import hookimpl


class Evaluator(Plugin):
    kind = "evaluator"

    @classmethod
    @hookimpl
    def macrogrid_evaluator(cls) -> type:
        return cls
