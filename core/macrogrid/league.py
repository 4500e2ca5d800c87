"""The league table: a study's evaluators side by side, with the cells ranked."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np
import pandas as pd

from macrogrid.contracts.base import Array
from macrogrid.contracts.evaluator import Contest, Evaluator, Race
from macrogrid.forecast_tables import CELL

if TYPE_CHECKING:
    from macrogrid.result import Result

EXCLUDING = " excl."


@attrs.frozen(eq=False)
class League:
    """`scores` says which columns of `table` are scores, and whose."""

    table: pd.DataFrame
    scores: dict[str, Evaluator]


def league(result: "Result") -> pd.DataFrame:
    """One row a cell, the best of each contest first.

    Beside the keys are `contest` (cells that share a number are comparable), `rank`, `benchmark`,
    `n`, and a column for each evaluator. `NAME p_value` holds a test's p-value, and `NAME excl.`
    the score without the study's `exclude`. With several replications a score is their mean,
    `NAME se` its standard error, and `NAME rejects` the share in which a test rejects at 5%.
    """
    return standings(result.race, result.study.evaluators, result.study.exclude).table


def standings(race: Race, evaluators: Sequence[Evaluator], exclude: Sequence[str] = ()) -> League:
    from macrogrid.describing import label

    table, scores = _entries(race), {}
    samples = {"": race} | ({EXCLUDING: race.during(exclude=exclude)} if exclude else {})
    for suffix, sample in samples.items():
        for evaluator in evaluators:
            if evaluator.per_cell:
                name = label(evaluator) + suffix
                scores[name], scored = evaluator, evaluator.table(sample)
                table[name] = scored["value"]
                for extra in scored.columns.intersection(["p_value", "se"]):
                    table[f"{name} {extra}"] = scored[extra]
    if table["replication"].nunique() > 1:
        table = _averaged(table, list(scores))
    return League(_ranked(table, scores), scores)


def _entries(race: Race) -> pd.DataFrame:
    """Each cell's contest, its count of dates and what ranks it when the evaluators do not."""

    def describe(contest: Contest) -> dict[str, Array]:
        error = np.nansum(contest.errors**2, axis=1) / contest.counts
        return {"value": error, "complete": contest.complete.astype(float)}

    table = race.tabulate(describe).rename(columns={"value": "_error", "complete": "_complete"})
    cell = table.groupby(CELL, sort=False).ngroup().to_numpy()
    first, benchmark = np.empty_like(cell), np.zeros(len(table), dtype=bool)
    for contest in race.contests:
        first[contest.rows] = cell[contest.rows[0]]
        benchmark[contest.rows[contest.benchmarks[contest.benchmarks >= 0]]] = True
    return table.assign(contest=first, benchmark=benchmark, _complete=table.get("_complete", 0.0))


def _averaged(table: pd.DataFrame, scores: list[str]) -> pd.DataFrame:
    """Means over replications. A mean of p-values says little, so rejections are counted."""
    cells = table.fillna({"_complete": 0}).groupby(CELL, sort=False)
    means = cells.agg(
        contest=("contest", "min"),
        benchmark=("benchmark", "any"),
        n=("n", "sum"),
        replications=("_error", "count"),
        _error=("_error", "mean"),
        _complete=("_complete", "mean"),
    )
    for name in scores:
        means[name], means[f"{name} se"] = cells[name].mean(), cells[name].sem()
        if (p_values := table.get(f"{name} p_value")) is not None:
            rejects = (p_values < 0.05).astype(float).where(p_values.notna())
            means[f"{name} rejects"] = rejects.groupby(cells.ngroup()).mean().to_numpy()
    return means.reset_index()


def _ranked(table: pd.DataFrame, scores: dict[str, Evaluator]) -> pd.DataFrame:
    """Ranks by the first score that ranks. Cells short of dates follow all complete ones."""
    judge = next((name for name, evaluator in scores.items() if evaluator.better), None)
    merit = table["_error"] if judge is None else table[judge]
    if judge is not None and scores[judge].better == "higher":
        merit = -merit
    table = table.assign(
        contest=pd.factorize(table["contest"], sort=True)[0],
        _unranked=table["n"] == 0,
        _short=~(table["_complete"] >= 0.9),
        _merit=merit,
    )
    order = ["contest", "_unranked", "_short", "_merit", "_error"]
    table = table.sort_values(order, kind="stable", ignore_index=True)
    rank = (table.groupby("contest").cumcount() + 1).astype("Int64").mask(table["_unranked"])
    front = [*CELL, "contest", "rank", "benchmark", "n"]
    hidden = [*front, *order, "_complete", "replication"]
    return table.assign(rank=rank)[front + [name for name in table if name not in hidden]]
