"""The `point` scheme."""

import attrs

import macrogrid as mg


@attrs.frozen
class Point(mg.Scheme):
    """Learn the change in the horizon's last period alone."""

    def outcome(self, steps: int) -> mg.Label:
        return mg.Label(steps, steps)
