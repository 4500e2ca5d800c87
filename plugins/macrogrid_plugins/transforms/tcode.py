"""McCracken and Ng's transformation codes."""

import attrs
import numpy as np
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.numerics.stationarity import suggested_code
from macrogrid_plugins.numerics.tables import like

#: By code, the periods that it needs before its first value.
_PERIODS_LOST = {1: 0, 2: 1, 3: 2, 4: 0, 5: 1, 6: 2, 7: 2}
_LOGGED = (4, 5, 6)


@attrs.frozen
class Tcode(mg.Transform):
    """Make each series stationary by its McCracken-Ng code.

    The codes are 1, the value itself; 2 and 3, its first and second difference; 4, its log; 5 and
    6, the log's first and second difference; and 7, the difference of its growth rate. The log of
    a value that is not positive is missing. Where the data has no codes they are chosen once, from
    its earliest periods; the study's `tcodes` overrides them.
    """

    before_window = True
    causal = True

    def apply(self, panel: mg.Panel) -> pd.DataFrame:
        codes, levels = _codes(panel), panel.levels.to_numpy(dtype=float).T
        logged = np.isin(codes, _LOGGED)
        for name in panel.levels.columns[logged & (levels <= 0).any(axis=1)]:
            mg.notice(
                f"{name} has values of zero or less, whose logs count as missing. "
                "To keep them, give it code 2 under `tcodes`."
            )
        transformed = np.full(levels.shape, np.nan)
        for code in np.unique(codes).tolist():
            transformed[codes == code, _PERIODS_LOST[code] :] = _by_code(
                levels[codes == code], code
            )
        return like(panel.levels, transformed.T)

    def periods_lost(self, panel: mg.Panel) -> int:
        return max((_PERIODS_LOST[code] for code in _codes(panel).tolist()), default=0)

    def choose_codes(self, early: mg.Panel) -> dict[str, int]:
        return {
            name: suggested_code(early.levels[name].dropna().to_numpy(dtype=float), early.year)
            for name in early.levels.columns
            if name not in early.tcodes.index
        }


def _codes(panel: mg.Panel) -> mg.Positions:
    names = panel.levels.columns
    codes: mg.Positions = panel.tcodes.reindex(names, fill_value=0).to_numpy()
    if (bad := (codes < 1) | (codes > 7)).any():
        raise mg.MacrogridError(
            f"No transformation code from 1 to 7 for {mg.listing(names[bad])}. "
            "Give one under `tcodes`."
        )
    return codes


def _by_code(levels: mg.Array, code: int) -> mg.Array:
    """Series in rows, transformed, less the periods that they lose."""
    if code == 7:
        return np.diff(levels[:, 1:] / np.where(levels == 0, np.nan, levels)[:, :-1] - 1)
    if code in _LOGGED:
        levels = np.log(np.where(levels > 0, levels, np.nan))
    return np.diff(levels, _PERIODS_LOST[code])
