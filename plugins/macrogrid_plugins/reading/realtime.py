"""Vintages that are aggregated, joined or renamed stay real-time data."""

import hashlib
from collections.abc import Callable, Sequence

import attrs
import pandas as pd

import macrogrid as mg

Recipe = Callable[[Sequence[mg.Panel]], mg.Panel]


@attrs.frozen(eq=False)
class _Remade:
    """Reads what `recipe` makes of the panels as they stood at the end of `origin`."""

    panels: Sequence[mg.Panel]
    origin: pd.Period
    recipe: Recipe

    def __call__(self) -> mg.Panel:
        known = (_known(panel, self.origin) for panel in self.panels)
        made = self.recipe([panel for panel in known if len(panel.periods)])
        return _until(self.origin, made)


def _until(end: pd.Period, panel: mg.Panel) -> mg.Panel:
    """A vintage ends at its origin, even if the series kept from it are all late."""
    return panel.with_levels(panel.levels.reindex(pd.period_range(panel.periods[0], end)))


def _end(origin: pd.Period, panel: mg.Panel) -> pd.Period:
    return origin.asfreq(panel.periods.freq, "end")


def _known(panel: mg.Panel, origin: pd.Period) -> mg.Panel:
    end = _end(origin, panel)
    if isinstance(panel, mg.Vintages):
        return panel.at(end)
    return panel.with_levels(panel.levels[panel.periods <= end])


def in_real_time(panels: Sequence[mg.Panel], latest: mg.Panel, recipe: Recipe) -> mg.Vintages:
    """`latest` is what the recipe, whose `repr` says all that it does, made of the panels."""
    dated = [panel for panel in panels if isinstance(panel, mg.Vintages)]
    plain = [panel for panel in panels if not isinstance(panel, mg.Vintages)]
    releases = {}
    for origin in {one.asfreq(latest.periods.freq) for one in dated[0].releases}:
        if all(_end(origin, panel) in panel.releases for panel in dated):
            parts = [panel.releases[_end(origin, panel)] for panel in dated]
            known = [_known(panel, origin) for panel in plain]
            digests = [part.digest for part in parts]
            digests += [panel.digest() for panel in known if len(panel.periods)]
            digest = hashlib.sha256(repr((recipe, digests)).encode()).hexdigest()
            releases[origin] = mg.Vintage(parts[0].name, digest, _Remade(panels, origin, recipe))
    if not releases:
        raise mg.MacrogridError("There is no period at whose end all the vintages needed exist.")
    if plain:
        names = mg.listing(name for panel in plain for name in panel.levels)
        note = (
            f"These series have no vintages, so every origin sees them as revised since: {names}."
        )
        latest = attrs.evolve(latest, notes=(*latest.notes, note))
    return mg.Vintages.of(_until(max(latest.periods[-1], *releases), latest), releases)
