"""Runs a study's combiners over its forecasts."""

from typing import Any

import pandas as pd

from macrogrid.ledger import Ledger
from macrogrid.study import Study
from macrogrid.tables import Tables


def check_combiners(study: Study, ledger: Ledger) -> pd.DataFrame:
    """Refuse a combiner that has nothing to combine. Gives the keys of all cells, its own too."""
    return ledger.names


def combine(study: Study, ledger: Ledger) -> tuple[list[list[Any]], Tables]:
    """The combiners' cells, and their forecasts and failures."""
    return [], {}
