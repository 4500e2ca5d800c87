"""The block `targeted`."""

from typing import Literal

import attrs
import numpy as np

import macrogrid as mg

#: A series of which the target's lags leave less than this share has nothing to add.
_COLLINEAR = 1e-10


@attrs.frozen
class Targeted(mg.Block):
    """Bai and Ng's (2008) targeted predictors: the series that say most about the label.

    The `soft` rule keeps the first `count` series to enter a least-angle regression with a ridge
    penalty of `ridge` (LARS-EN). The `hard` rule keeps up to `count` whose absolute t statistic,
    each taken alone, reaches `threshold`, or else the best one. Both allow for `target_lags` of the
    target, and choose anew for each label and tuning fold. Meant as `F(of=targeted())`.
    """

    rule: Literal["soft", "hard"] = "soft"
    count: mg.Count = 30
    ridge: mg.Positive = 0.25
    threshold: mg.Positive = 1.65
    target_lags: mg.Whole = 4
    scope = "label"
    causal = True

    def history(self, year: int) -> int:
        return 0

    def fit(self, inputs: mg.Inputs) -> mg.BlockFunction:
        names, x, y, freedom = self._net_of_own_lags(inputs)
        order = self._hard(x, y, freedom) if self.rule == "hard" else self._soft(x, y)
        # Where nothing is related to the label, as when it is constant, any one series will do.
        kept = [names[at] for at in order[: self.count]] or [min(inputs.panel.columns)]

        def columns(later: mg.Inputs) -> mg.Columns:
            chosen = mg.Columns.of(later.panel.reindex(columns=kept))
            return attrs.evolve(chosen, names=[f"targeted_{name}" for name in kept])

        return columns

    def _net_of_own_lags(self, inputs: mg.Inputs) -> tuple[list[str], mg.Array, mg.Array, int]:
        """Series without holes and the label, each of length 1, and their degrees of freedom."""
        lags = min(self.target_lags, np.isfinite(inputs.label).sum() // 5)
        own = mg.TargetLags(lags).columns(inputs).values
        trains = np.isfinite(inputs.label) & np.isfinite(own).all(axis=1)
        panel = inputs.panel[trains].dropna(axis=1).sort_index(axis=1)
        both = np.column_stack([panel.to_numpy(dtype=float), inputs.label[trains]])
        both -= both[:1]  # A constant becomes exactly zero.
        controls = np.column_stack([np.ones(len(both)), own[trains]])
        net = both - controls @ np.linalg.lstsq(controls, both)[0]
        squares = (net**2).sum(axis=0)
        usable = squares > _COLLINEAR * (both**2).sum(axis=0)
        net /= np.sqrt(np.where(usable, squares, np.inf))
        kept = np.flatnonzero(usable[:-1] & usable[-1])
        return list(panel.columns[kept]), net[:, kept], net[:, -1], max(len(net) - lags - 2, 1)

    def _hard(self, x: mg.Array, y: mg.Array, freedom: int) -> list[int]:
        explained = (y @ x) ** 2
        passing = (freedom * explained >= self.threshold**2 * (1 - explained)).sum()
        return list(np.argsort(-explained, kind="stable")[: max(passing, 1)])

    def _soft(self, x: mg.Array, y: mg.Array) -> list[int]:
        from sklearn.linear_model import lars_path_gram

        if not x.size:
            return []
        gram = x.T @ x + self.ridge * np.eye(x.shape[1])
        _, entered, _ = lars_path_gram(y @ x, gram, n_samples=1, max_iter=self.count)
        return list(entered)
