"""The `cumulative` scheme."""

import attrs

import macrogrid as mg


@attrs.frozen
class Cumulative(mg.Scheme):
    """Learn the total change over the horizon."""

    def outcome(self, steps: int) -> mg.Label:
        return mg.Label(1, steps)
