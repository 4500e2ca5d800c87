"""Prints the league table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from macrogrid.contracts.evaluator import Evaluator
from macrogrid.describing import label
from macrogrid.errors import MacrogridError
from macrogrid.league import EXCLUDING, League, standings

if TYPE_CHECKING:
    from macrogrid.result import Result

LINES = 120  # About how many rows the whole league table may take.
MOST_ROWS = 60  # Of a table of an evaluator's own.
NAMES = ["learner", "features", "scheme", "grid"]


def print_league(result: "Result", console: Console) -> None:
    """The best few cells and the benchmark of each contest, then evaluators' own tables."""
    study, race = result.study, result.race
    league = standings(race, study.evaluators, study.exclude)
    samples = {"": ()} | ({EXCLUDING: study.exclude} if study.exclude else {})
    for suffix, exclude in samples.items():
        note = f"Without {', '.join(exclude)}" if exclude else ""
        if league.scores or not suffix:
            title = f"{note} (ranks are for all dates)" if note else "League table"
            console.print(Text(title, style="bold"))
            console.print(_league_table(league, suffix))
            console.print(Text(_legend(league, race.benchmark), style="dim"))
        for evaluator in study.evaluators:
            if not evaluator.per_cell:
                console.print(Text(f"\n{label(evaluator)}  {note}".rstrip(), style="bold"))
                try:
                    console.print(_own_table(evaluator.table(race.during(exclude=exclude))))
                except MacrogridError as error:  # One table that cannot be made hides no other.
                    console.print(Text(str(error)))
        console.print()


def _blank_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))


def _league_table(league: League, suffix: str) -> Table:
    contests = league.table.groupby("contest")
    names = [key for key in NAMES if key == "learner" or contests[key].nunique().max() > 1]
    scores = [name for name in league.scores if name.endswith(EXCLUDING) == bool(suffix)]
    table = _blank_table()
    table.add_column("", overflow="fold")
    table.add_column("#", justify="right", no_wrap=True)
    for name in names:
        table.add_column(name, overflow="fold")
    for name in ["n", *scores]:
        table.add_column(Text(name.removesuffix(EXCLUDING)), justify="right", overflow="fold")
    top = max(LINES // contests.ngroups - 2, 1)
    for _, cells in contests:
        title = [_title(cells, league.table), *[""] * len(cells)]
        for row, heading in zip(_shown(cells, min(top, 12)), title, strict=False):
            rank = "-" if pd.isna(row["rank"]) else str(row["rank"])
            keys = [row[key] + " (b)" * (key == "learner" and row["benchmark"]) for key in names]
            values = [_score(row, name, league.scores[name]) for name in scores]
            texts = [heading, rank, *keys, str(row["n"]), *values]
            table.add_row(*map(Text, texts), style="bold" if rank == "1" else None)
        table.add_section()
    return table


def _title(cells: pd.DataFrame, everything: pd.DataFrame) -> str:
    first = cells.iloc[0]
    return f"{first['target']} h={first['horizon']}"


def _shown(cells: pd.DataFrame, top: int) -> Iterator[dict[str, Any]]:
    yield from cells[(np.arange(len(cells)) < top) | cells["benchmark"]].to_dict("records")


def _score(row: dict[str, Any], name: str, evaluator: Evaluator) -> str:
    text = _number(row[name])
    if pd.notna(error := row.get(f"{name} se")):
        text += f" ({error:.2g})"
    if f"{name} p_value" in row:
        text += evaluator.mark(row[f"{name} p_value"]).ljust(3)
    return text


def _number(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:#.3g}" if isinstance(value, float) else str(value)


def _legend(league: League, benchmark: str) -> str:
    tests = [one for name, one in league.scores.items() if f"{name} p_value" in league.table]
    return "; ".join(["(b) benchmark", *dict.fromkeys(test.legend for test in tests)])


def _own_table(frame: pd.DataFrame) -> Table:
    table = _blank_table()
    for name in frame:
        table.add_column(Text(str(name)), overflow="fold")
    for row in frame.head(MOST_ROWS).itertuples(index=False):
        table.add_row(*(Text(_number(value)) for value in row))
    return table
