"""The base of transforms that treat each series on its own."""

from typing import Self

import attrs

import macrogrid as mg


class BySeries(mg.Transform):
    """Its setting `series` names those to treat, or is None for all."""

    series: tuple[str, ...] | None

    def named(self, panel: mg.Panel) -> list[str]:
        if self.series is None:
            return list(panel.levels.columns)
        for name in self.series:
            if name not in panel.levels.columns:
                raise mg.unknown("series", name, panel.levels.columns)
        return list(dict.fromkeys(self.series))

    def only(self, name: str, panel: mg.Panel) -> Self:
        return attrs.evolve(self, series=(name,) * (name in self.named(panel)))  # type: ignore[misc]
