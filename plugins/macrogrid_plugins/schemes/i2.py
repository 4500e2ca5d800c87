"""The `i2` scheme."""

import attrs

import macrogrid as mg


@attrs.frozen
class I2(mg.Scheme):
    """Learn the total change, less the newest change carried forward.

    It treats the target as integrated twice: the target's lags are differences of its change, and
    what was carried forward is added back, so the outcome is that of `cumulative`.
    """

    def outcome(self, steps: int) -> mg.Label:
        return mg.Label(1, steps)

    def labels(self, steps: int) -> dict[mg.Label, float]:
        return {mg.Label(1, steps, anchored=True): 1.0}
