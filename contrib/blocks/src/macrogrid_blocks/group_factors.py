"""The block `group_factors`."""

import attrs
import pandas as pd

import macrogrid as mg


@attrs.frozen
class GroupFactors(mg.Block):
    """The first `factors` principal components of each group of series, with their `lags`.

    The groups are the source's, such as FRED-MD's eight. Series without one form the group `other`.
    `lags` counts the origin's own value, and is a year by default.
    """

    factors: mg.Count = 1
    lags: mg.Count | None = None
    causal = True

    def history(self, year: int) -> int:
        return (self.lags or year) - 1

    def fit(self, inputs: mg.Inputs) -> mg.BlockFunction:
        if not inputs.groups:
            raise mg.MacrogridError("group_factors needs data whose series have groups.")
        members: dict[str, list[str]] = {}
        for name in inputs.panel.columns:
            members.setdefault(inputs.groups.get(name, "other"), []).append(name)
        fitted = {group: self._fit(inputs, members[group]) for group in sorted(members)}
        return lambda later: mg.Columns.joined(
            [_marked(group, mg.Columns.of(factors(later))) for group, factors in fitted.items()]
        )

    def _fit(self, inputs: mg.Inputs, series: list[str]) -> mg.BlockFunction:
        settings = {"factors": self.factors, "lags": self.lags, "of": _Some(tuple(series))}
        factors: mg.Block = mg.resolve("block", "F", **settings)
        return factors.fit(inputs)


@attrs.frozen
class _Some(mg.Block):
    series: tuple[str, ...] = attrs.field(repr=False)

    def columns(self, inputs: mg.Inputs) -> pd.DataFrame:
        return inputs.panel.reindex(columns=list(self.series))


def _marked(group: str, factors: mg.Columns) -> mg.Columns:
    series = [f"{group}_{factor}" for factor in factors.series]
    names = [f"{name}_lag{lag}" for name, lag in zip(series, factors.lags, strict=True)]
    return attrs.evolve(factors, names=names, series=series)
