"""The `gcls2021_table2` study."""

from typing import Any

import attrs

import macrogrid as mg
from macrogrid_plugins.studies.gcls2021 import Gcls2021


@attrs.frozen
class Gcls2021Table2(mg.NamedStudy):
    """The 60 winners of `gcls2021` as published in its Table 2, with the factor model."""

    def keys(self) -> dict[str, Any]:
        return Gcls2021().keys() | super().keys()
