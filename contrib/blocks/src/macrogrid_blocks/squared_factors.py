"""The block `squared_factors`."""

import attrs

import macrogrid as mg


@attrs.frozen
class SquaredFactors(mg.Block):
    """The squares of the panel's first `factors` principal components, with their `lags`.

    Beside `F`, they let a linear learner bend with the factors, as in Bai and Ng (2008).
    """

    factors: mg.Count = 3
    lags: mg.Count = 1
    causal = True

    def history(self, year: int) -> int:
        return self.lags - 1

    def fit(self, inputs: mg.Inputs) -> mg.BlockFunction:
        factors = mg.resolve("block", "F", factors=self.factors, lags=self.lags).fit(inputs)

        def squared(later: mg.Inputs) -> mg.Columns:
            plain = mg.Columns.of(factors(later))
            names = [f"squared_{name}" for name in plain.names]
            return attrs.evolve(plain, values=plain.values**2, names=names)

        return squared
