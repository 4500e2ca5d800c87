"""The league table: a study's evaluators side by side, with the cells ranked."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from macrogrid.contracts.evaluator import Evaluator
from macrogrid.contracts.race import Race, enough
from macrogrid.scoring.forecast_tables import CELL

if TYPE_CHECKING:
    from macrogrid.result import Result

Evaluators = Mapping[str, Evaluator]
ORDER = ["contest", "_unranked", "_short", "_merit", "_error"]
RESERVED = {*CELL, *ORDER, "rank", "benchmark", "n", "replications"}


def league(result: "Result") -> pd.DataFrame:
    """One row a cell, the best of each contest first.

    Beside the keys are `contest` (cells that share a number are comparable), `rank`, `benchmark`,
    `n`, and a column for each evaluator. `NAME p_value` holds a test's p-value, and `NAME excl.`
    the score without the study's `exclude`. With several replications a score is their mean,
    `NAME se` its standard error, and `NAME rejects` the share in which a test rejects at 5%.
    """
    race, study = result.race, result.study
    table = standings(race, evaluators_of(result))
    if not study.exclude:
        return table
    without = standings(race.during(exclude=study.exclude), evaluators_of(result), " excl.")
    return table.merge(without.drop(columns=["contest", "benchmark"]), on=CELL, how="left")


def evaluators_of(result: "Result") -> dict[str, Evaluator]:
    return dict(zip(result.study.evaluator_labels, result.study.evaluators, strict=True))


def score_columns(evaluators: Evaluators) -> dict[str, Evaluator]:
    """The evaluators that make a column of the league table, by the name of that column."""
    return {
        f"{name} score" if name in RESERVED else name: evaluator
        for name, evaluator in evaluators.items()
        if evaluator.per_cell
    }


def standings(race: Race, evaluators: Evaluators, suffix: str = "") -> pd.DataFrame:
    """The league table of one race. The first evaluator that ranks decides the order."""
    several = race.cells["replication"].nunique() > 1
    table = _entries(race)
    judged = False
    for name, evaluator in score_columns(evaluators).items():
        scored = race.averaged(evaluator.table(race)) if several else evaluator.table(race)
        table[name + suffix] = scored["value"]
        for extra in scored.columns.intersection(["p_value", "se", "rejects"]):
            table[f"{name}{suffix} {extra}"] = scored[extra]
        if evaluator.better and not judged:
            judged = True
            table["_merit"] = scored["value"] * (1 if evaluator.better == "lower" else -1)
            table["n"] = scored["n"].where(scored["value"].notna(), table["n"])
    table = table.sort_values(ORDER, kind="stable", ignore_index=True)
    rank = (table.groupby("contest").cumcount() + 1).astype("Int64").mask(table["_unranked"])
    table.insert(len(CELL) + 1, "rank" + suffix, rank)
    table = table.drop(columns=ORDER[1:] if several else [*ORDER[1:], "replications"])
    return table.rename(columns={name: name + suffix for name in ("n", "replications")})


def _entries(race: Race) -> pd.DataFrame:
    """For each cell: its contest, its dates, and what ranks it where no evaluator does."""
    table = race.tabulate(lambda contest: contest.mean_squares)
    cell = table.groupby(CELL, sort=False).ngroup().to_numpy()
    first, dates = np.empty((2, len(table)), dtype=np.int64)
    benchmark = np.zeros(len(table), dtype=bool)
    for contest in race.contests:
        first[contest.rows], dates[contest.rows] = cell[contest.rows[0]], len(contest.actual)
        benchmark[contest.rows[contest.benchmarks[contest.benchmarks >= 0]]] = True
    cells = table.assign(first=first, dates=dates, benchmark=benchmark).groupby(CELL, sort=False)
    table = cells.agg(
        contest=("first", "min"),
        benchmark=("benchmark", "any"),
        n=("n", "sum"),
        replications=("value", "count"),
        _error=("value", "mean"),
        dates=("dates", "sum"),
    ).reset_index()
    return table.assign(
        contest=pd.factorize(table["contest"], sort=True)[0],
        _unranked=table["n"] == 0,
        _short=~enough(table["n"].to_numpy(), table["dates"].to_numpy()),
        _merit=np.nan,
    ).drop(columns="dates")
