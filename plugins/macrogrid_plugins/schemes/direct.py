"""The `direct` scheme."""

import attrs

import macrogrid as mg


@attrs.frozen
class Direct(mg.Scheme):
    """Learn the mean change over the horizon in one step."""

    def outcome(self, steps: int) -> mg.Label:
        return mg.Label(1, steps, divisor=steps)
