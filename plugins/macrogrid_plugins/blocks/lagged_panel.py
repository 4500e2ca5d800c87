"""The block `lagged_panel`: the panel stacked beside its lags."""

import attrs

import macrogrid as mg


@attrs.frozen
class LaggedPanel(mg.Block):
    """The panel beside its lags 1 to `lags`, to take factors from: `F(of=lagged_panel(lags=2))`.

    Such factors can pick up series that lead or trail the rest.
    """

    lags: mg.Whole = 1
    causal = True

    def history(self, year: int) -> int:
        return self.lags

    def columns(self, inputs: mg.Inputs) -> mg.Columns:
        panel = mg.Columns.of(inputs.panel)
        stacked = mg.Columns.lagged(panel.values, panel.series, self.lags + 1)
        return attrs.evolve(stacked, names=[f"stacked_{name}" for name in stacked.names])
