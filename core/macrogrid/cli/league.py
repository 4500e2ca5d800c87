"""Prints the league table, and the tables of evaluators that have their own."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from macrogrid.contracts.evaluator import Evaluator, Race
from macrogrid.errors import MacrogridError, Notice
from macrogrid.league import Evaluators, evaluators_of, score_columns, standings

if TYPE_CHECKING:
    from macrogrid.result import Result

LINES = 60  # About how many rows the league table shares out among its contests.
LONGEST_TABLE = 120  # An evaluator's own table is cut short if it has more rows than this.
MOST_NOTES = 3

Columns = dict[str, list[str]]


def print_league(result: "Result", console: Console) -> None:
    """The best few cells and the benchmark of each contest, then evaluators' own tables."""
    race, study, evaluators = result.race, result.study, evaluators_of(result)
    without = race.during(exclude=study.exclude)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Notice)
        _print_scores(race, evaluators, "", console)
        if any(
            one is not other for one, other in zip(race.contests, without.contests, strict=True)
        ):
            _print_scores(without, evaluators, f", without {', '.join(study.exclude)}", console)
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"There are {len(notes) - MOST_NOTES} more such notes."]
    for note in notes:
        console.print(Text(note, style="dim"))


def _print_scores(race: Race, evaluators: Evaluators, note: str, console: Console) -> None:
    league, scores = standings(race, evaluators), score_columns(evaluators)
    top = np.clip(LINES // league["contest"].nunique() - 1, 1, 12)
    distinct = _without_repeats(league, list(scores))
    shown = distinct[(distinct.groupby("contest").cumcount() < top) | distinct["benchmark"]]
    # Each target has a table of its own, unless it would be one contest of a few lines.
    apart = league["contest"].nunique() > league["target"].nunique()
    for _, cells in league.groupby("target", sort=False) if apart else [("", league)]:
        title = cells["target"].iloc[0] if cells["target"].nunique() == 1 else "League table"
        rows = shown[shown.index.isin(cells.index)]
        hidden = len(rows) < distinct.index.isin(cells.index).sum()
        part = f" (the best of {len(cells):,} cells)" if hidden else ""
        console.print(Text.assemble("\n", (title + note, "bold"), (part, "dim")))
        _print_cells(rows, _key_columns(rows, cells), scores, console)
    console.print(Text(_legend(league, scores), style="dim"))
    for name, evaluator in evaluators.items():
        if not evaluator.per_cell:
            console.print(Text(f"\n{name}{note}", style="bold"))
            try:
                _print_table(evaluator.table(race), console)
            except MacrogridError as error:  # A table that cannot be made hides no other.
                console.print(Text(str(error)))


def _without_repeats(league: pd.DataFrame, scores: list[str]) -> pd.DataFrame:
    """One row for cells that score the same under every scheme, as they do at horizon 1."""
    alike = league.groupby(["contest", "learner", "features", "grid", "n", *scores], dropna=False)
    schemes = league.groupby("contest")["scheme"].transform("nunique")
    repeated = (alike["scheme"].transform("size") == schemes) & (schemes > 1) & bool(scores)
    rows = league.assign(
        scheme=league["scheme"].mask(repeated, "any"),
        benchmark=league["benchmark"].mask(repeated, alike["benchmark"].transform("any")),
    )[~repeated | (alike.cumcount() == 0)]
    return rows.assign(rank=rows["rank"].groupby(rows["contest"]).rank().astype("Int64"))


def _key_columns(rows: pd.DataFrame, cells: pd.DataFrame) -> Columns:
    """The keys that tell `cells` apart. What a contest shares stands on its first row alone."""
    opens, contests = ~rows["contest"].duplicated(), cells.groupby("contest")
    varying = [key for key in ("target", "features", "scheme", "grid") if cells[key].nunique() > 1]
    shared = [key for key in varying if key != "features" and contests[key].nunique().max() == 1]
    columns = {key: rows[key].where(opens, "") for key in shared}
    columns["h"] = rows["horizon"].astype(str).where(opens, "")
    columns["#"] = rows["rank"].astype("string").fillna("-")
    columns["learner"] = rows["learner"].mask(rows["benchmark"], rows["learner"] + " (b)")
    columns |= {key: rows[key] for key in varying if key not in shared}
    if "replications" in rows:
        columns["repl."] = rows["replications"].astype(str)
    else:
        columns["n"] = rows["n"].astype(str)
    return {name: list(column) for name, column in columns.items()}


def _print_cells(
    rows: pd.DataFrame, keys: Columns, scores: dict[str, Evaluator], console: Console
) -> None:
    values = {name: _score_column(rows, name, evaluator) for name, evaluator in scores.items()}
    numeric = {*values, "h", "#", "n", "repl."}
    winners = (rows["rank"] == 1).fillna(False) & rows["contest"].duplicated(keep=False)
    for columns in _that_fit(keys, values, console.width):
        _print_columns(columns, numeric, list(winners), console)


def _score_column(rows: pd.DataFrame, name: str, evaluator: Evaluator) -> list[str]:
    p_values = rows.get(f"{name} p_value")
    decimals = _decimals(rows[name], rows["contest"]) if p_values is None else [2] * len(rows)
    texts = list(map(_number, rows[name], decimals))
    if (errors := rows.get(f"{name} se")) is not None:
        parts = zip(texts, errors, decimals, strict=True)
        texts = [f"{text} ({_number(se, at)})" if se > 0 else text for text, se, at in parts]
    if p_values is not None:
        marks = [evaluator.mark(p_value) for p_value in p_values]
        widest = max(map(len, marks))
        texts = [text + mark.ljust(widest) for text, mark in zip(texts, marks, strict=True)]
    return texts


def _decimals(column: pd.Series, alike: Any) -> list[int]:
    """For each number, the decimals that give three digits to a typical one of those `alike`."""
    sizes = column.abs().where(np.isfinite(column) & (column != 0))
    typical = sizes.groupby(alike).transform("quantile", interpolation="lower").fillna(1)
    decimals = (2 - np.floor(np.log10(typical))).mask(typical.between(1, 10), 3)  # As for 0.9.
    return list(decimals.clip(lower=0).astype(int))


def _number(value: Any, decimals: int) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.2e}" if decimals > 6 or abs(value) >= 1e9 else f"{value:.{decimals}f}"


def _texts(rows: pd.DataFrame, name: Any) -> list[str]:
    column = rows[name]
    if not pd.api.types.is_float_dtype(column):
        return ["" if pd.isna(value) else str(value) for value in column]
    if str(name).startswith("p_"):
        return [_number(value, 3) for value in column]
    decimals = _decimals(column.astype(float), rows.get("target", np.zeros(len(rows))))
    return list(map(_number, column, decimals))


def _width(columns: Columns, gap: int = 1) -> int:
    return sum(max(map(cell_len, [name, *texts])) + gap for name, texts in columns.items()) - gap


def _that_fit(keys: Columns, values: Columns, width: int) -> Iterator[Columns]:
    """The keys beside as many values as fit, again and again. Long keys fold to make room."""
    room, taken = width - min(_width(keys), width * 5 // 8) - 1, Columns()
    for name, texts in values.items():
        if taken and _width(taken | {name: texts}) > room:
            yield keys | taken
            taken = {}
        taken[name] = texts
    yield keys | taken


def _print_columns(columns: Columns, numeric: set[str], bold: list[bool], console: Console) -> None:
    padding = (0, int(_width(columns, gap=2) <= console.width), 0, 0)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=padding)
    padded = []
    for name, texts in columns.items():
        # Padded here, as rich would strip the spaces after a number that has fewer marks.
        width = max(map(len, [name, *texts])) if name in numeric else 0
        table.add_column(Text(name.rjust(width)), overflow="fold", no_wrap=name in numeric)
        padded.append([text.rjust(width) for text in texts])
    for strong, *texts in zip(bold, *padded, strict=True):
        table.add_row(*map(Text, texts), style="bold" if strong else None)
    console.print(table)


def _legend(league: pd.DataFrame, scores: dict[str, Evaluator]) -> str:
    parts = ["(b) benchmark"]
    parts += [one.legend for name, one in scores.items() if f"{name} p_value" in league]
    if any(f"{name} se" in league for name in scores):
        parts.append("standard errors in brackets")
    lines = ["; ".join(dict.fromkeys(parts))]
    if league.groupby(["target", "horizon"])["contest"].nunique().max() > 1:
        lines.append("Schemes or grids that forecast different outcomes are ranked apart.")
    if failed := league["rank"].isna().sum():
        lines.append(f"Unranked, with no forecast to score: {failed:,} of {len(league):,} cells.")
    return "\n".join(lines)


def _print_table(table: pd.DataFrame, console: Console) -> None:
    """An evaluator's own table, less the keys that say nothing."""
    if not isinstance(table.index, pd.RangeIndex) and any(table.index.names):
        table = table.reset_index()
    if table.empty:
        console.print(Text("There is nothing to show."))
        return
    idle = [key for key in ("scheme", "grid", "replication") if key in table]
    table = table.drop(columns=[key for key in idle if table[key].nunique() == 1])
    rows = table.reset_index(drop=True).head(len(table) if len(table) <= LONGEST_TABLE else 10)
    texts = {str(name): _texts(rows, name) for name in rows}
    numeric = set(map(str, rows.select_dtypes("number")))
    floats = set(map(str, rows.select_dtypes("float")))
    keys = {name: column for name, column in texts.items() if name not in floats and any(column)}
    values = {name: column for name, column in texts.items() if name in floats}
    for columns in _that_fit(keys, values, console.width):
        ordered = {name: texts[name] for name in texts if name in columns}
        _print_columns(ordered, numeric, [False] * len(rows), console)
    if len(rows) < len(table):
        whole = f"These are 10 of {len(table):,} rows; result.evaluate gives them all."
        console.print(Text(whole, style="dim"))
