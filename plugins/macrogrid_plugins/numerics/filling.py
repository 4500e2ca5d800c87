"""Fills a panel's holes from its principal components, by Stock and Watson's EM algorithm."""

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_plugins.numerics.components import (
    Criterion,
    Scaling,
    choose,
    numerical_rank,
)


@attrs.frozen(eq=False)
class Filled:
    """A panel without holes, and the factor model that filled them."""

    values: mg.Array
    scaling: Scaling
    #: [series, factor], each of unit length.
    loadings: mg.Array
    #: The variance of each factor, as a share of the panel's.
    shares: mg.Array

    def completed(self, row: mg.Array) -> mg.Array:
        """A new row with its holes filled, by projecting the rest of it on the loadings.

        The projection is shrunk as the model's noise implies, so that a row with fewer values
        than factors stays near the mean.
        """
        seen = ~np.isnan(row)
        series, factors = self.loadings.shape
        noise = max((1 - self.shares.sum()) / (series - factors), 1e-12)
        loadings = self.loadings[seen]
        precision = loadings.T @ loadings + np.diag(noise / self.shares)
        scores = np.linalg.solve(precision, loadings.T @ self.scaling(row)[seen])
        return np.where(
            seen, row, self.scaling.mean + self.scaling.spread * (self.loadings @ scores)
        )


def fill(
    values: mg.Array, factors: int | Criterion, most: int, tolerance: float, rounds: int
) -> Filled:
    """Fill `values`, each of whose columns must vary."""
    holes = np.isnan(values)
    x = np.where(holes, np.nanmean(values, axis=0), values)
    before = None
    for _ in range(rounds):
        scaling = Scaling.of(x)
        z = scaling(x)
        squares, vectors = np.linalg.eigh(z.T @ z)
        rank = numerical_rank(squares)
        if isinstance(factors, int):
            count = factors if factors < rank else rank // 2
        else:
            count = min(choose(factors, squares[::-1][:rank], *x.shape, most).count, rank - 1)
        loadings = vectors[:, ::-1][:, :count]
        common = z @ loadings @ loadings.T
        x = np.where(holes, scaling.mean + scaling.spread * common, x)
        if (
            not holes.any()
            or before is not None
            and ((common - before) ** 2).sum() <= tolerance * (before**2).sum()
        ):
            break
        before = common
    return Filled(x, scaling, loadings, squares[::-1][:count] / x.size)
