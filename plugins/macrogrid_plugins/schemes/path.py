"""The `path` scheme."""

import attrs

import macrogrid as mg


@attrs.frozen
class Path(mg.Scheme):
    """Learn each period's change, and average the forecasts over the horizon."""

    def outcome(self, steps: int) -> mg.Label:
        return mg.Label(1, steps, divisor=steps)

    def labels(self, steps: int) -> dict[mg.Label, float]:
        return {mg.Label(step, step): 1 / steps for step in range(1, steps + 1)}
