"""The block `hamilton`."""

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg


@attrs.frozen
class Hamilton(mg.Block):
    """Each series' cycle by Hamilton's (2018) filter: what its past level did not predict.

    The published level is regressed on `lags` of its values, the newest of them `horizon` periods
    earlier. By default these are a year and two years of periods. `logs` says whether to take the
    logs of positive series; by default each is logged if that makes its changes likelier under a
    normal distribution. A hole takes the last published level, and a cycle that cannot be computed
    yet is zero, so that a young series costs no training rows.
    """

    horizon: mg.Count | None = None
    lags: mg.Count | None = None
    logs: bool | None = None
    causal = True

    def history(self, year: int) -> int:
        return (self.horizon or 2 * year) + (self.lags or year) - 1

    def fit(self, inputs: mg.Inputs) -> mg.BlockFunction:
        names, reach = inputs.levels.columns, self.history(inputs.year)
        logged = self._logged(inputs.levels)
        if len(inputs.periods) <= reach:
            raise mg.MacrogridError(f"The Hamilton filter needs more than {reach} periods.")

        def windows(known: mg.Inputs) -> mg.Array:
            """[series, period, value]: the regressors, and then the level itself."""
            levels = known.levels.reindex(columns=names).ffill().to_numpy(dtype=float, copy=True).T
            levels[logged] = np.log(np.where(levels[logged] > 0, levels[logged], np.nan))
            spans = np.lib.stride_tricks.sliding_window_view(levels, reach + 1, axis=1)
            return np.ascontiguousarray(spans[..., [*range(self.lags or inputs.year), reach]])

        fits = [_regression(series) for series in windows(inputs)]
        means, weights = (np.array(part)[:, None] for part in zip(*fits, strict=True))

        def cycles(later: mg.Inputs) -> mg.Columns:
            values = np.full((len(later.periods), len(names)), np.nan)
            values[reach:] = np.nan_to_num(np.vecdot(windows(later) - means, weights)).T
            return mg.Columns(values, [f"cycle_{n}" for n in names], list(names), [0] * len(names))

        return cycles

    def _logged(self, levels: pd.DataFrame) -> mg.Mask:
        positive = (levels.min() > 0).to_numpy()
        if self.logs is not None:
            return np.asarray(positive & self.logs)
        logs = np.log(levels.where(levels > 0))
        # Box and Cox's comparison: the geometric mean puts the logs' changes in the levels' units.
        likelier = logs.diff().std() * np.exp(logs.mean()) < levels.diff().std()
        return np.asarray(positive & likelier.to_numpy())


def _regression(rows: mg.Array) -> tuple[mg.Array, mg.Array]:
    """Column means, and the weights that turn a centred row into its residual."""
    rows, width = rows[~np.isnan(rows).any(axis=1)], rows.shape[1]
    if len(rows) < 2 * width:
        return np.zeros(width), np.zeros(width)
    centred = rows - rows.mean(axis=0)
    return rows.mean(axis=0), np.r_[-np.linalg.lstsq(centred[:, :-1], centred[:, -1])[0], 1]
