"""Checks for evaluators that apply another, which they take as the setting `of`."""

from typing import Any

import macrogrid as mg


def scores_cells(_instance: Any, _field: Any, evaluator: mg.Evaluator) -> None:
    if not evaluator.per_cell:
        raise ValueError("of should be an evaluator that gives one score a cell, such as rmse.")


def ranks_cells(_instance: Any, _field: Any, evaluator: mg.Evaluator) -> None:
    if not (evaluator.per_cell and evaluator.better):
        raise ValueError("of should be an evaluator that ranks cells, such as rmse.")
