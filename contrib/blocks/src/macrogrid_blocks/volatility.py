"""The block `volatility`."""

import attrs

import macrogrid as mg


@attrs.frozen
class Volatility(mg.Block):
    """Each transformed series' standard deviation over its last `periods` values.

    By default that is a year of them, and at least 4.
    """

    periods: mg.Count | None = attrs.field(
        default=None, validator=attrs.validators.optional(attrs.validators.ge(2))
    )
    causal = True

    def history(self, year: int) -> int:
        return (self.periods or max(year, 4)) - 1

    def columns(self, inputs: mg.Inputs) -> mg.Columns:
        spreads = mg.Columns.of(inputs.panel.rolling(self.history(inputs.year) + 1).std())
        return attrs.evolve(spreads, names=[f"volatility_{name}" for name in spreads.names])
