"""The `thomakos_pairs` study."""

from collections.abc import Mapping
from typing import Any

import attrs

import macrogrid as mg

#: Each pair's target and driver, and the settings of `ltf` and `esn` that are not tuned.
PAIRS = [
    ("RSAFS", "CPIAUCSL", "delay=3", "delay=3, states=1"),
    ("MCUMFN", "RSAFS", "", ""),
    ("MCUMFN", "IPMAN", "", ""),
]
WINDOWS = {"expanding": "expanding", "rolling": 60}
SAMPLE = {"sample_start": "2000-01", "start": "2005-01", "end": "2023-12", "transforms": ["tcode"]}


@attrs.frozen
class ThomakosPairs(mg.NamedStudy):
    """Thomakos's echo-state network against linear models, with rotation by predictive loss.

    It runs three pairs of FRED series on an expanding and a rolling window. `data` is the files of
    RSAFS, CPIAUCSL, MCUMFN and IPMAN. Other `targets` are forecast over the last third of their
    data, each driven by whichever of the `predictors` has been most correlated with its outcome.
    """

    def keys(self) -> dict[str, Any]:
        pairs = {
            f"pair{number}_": {
                "targets": [target],
                "predictors": [driver],
                "tcodes": {target: 5, driver: 5},
                "learners": _learners(ltf, esn),
            }
            for number, (target, driver, ltf, esn) in enumerate(PAIRS, 1)
        }
        return super().keys() | SAMPLE | {"grids": _in_each_window(pairs)}

    def keys_for(self, given: Mapping[str, Any]) -> dict[str, Any]:
        if set(given.get("targets", ())) <= {target for target, *_ in PAIRS}:
            return self.keys()
        own = {"learners": _learners("drivers='best'", "drivers='best'")}
        return super().keys() | {"grids": _in_each_window({"": own})}


def _learners(ltf: str, esn: str) -> dict[str, str]:
    return {"naive": "naive", "ar1": "ar(lags=1)", "ltf": f"ltf({ltf})", "esn": f"esn({esn})"}


def _in_each_window(grids: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        grid | {"name": prefix + name, "window": window}
        for prefix, grid in grids.items()
        for name, window in WINDOWS.items()
    ]
