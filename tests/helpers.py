"""Data for tests: panels made on the spot, and real files where they are at hand."""

from pathlib import Path

import attrs
import pytest

import macrogrid as mg
from macrogrid.testing import sample_panel

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(name):
    """A file of the folder of outside data beside the checkout. Skips the test without it."""
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is missing")
    return SHARED / name


def made_panel(*size, **settings):
    """The kit's sample panel, without groups."""
    return attrs.evolve(sample_panel(*size, **settings), groups={})


def made_inputs(panel, target=None, label=None, year=12, levels=None):
    """What a block or time-series model is handed, from a table taken as already transformed."""
    levels = panel if levels is None else levels
    if target is not None:
        target = mg.Target(target, panel[target].to_numpy(), levels[target].to_numpy())
    return mg.Inputs(
        periods=panel.index,
        year=year,
        panel=lambda: panel,
        levels=lambda: levels,
        target=target,
        label=label,
    )
