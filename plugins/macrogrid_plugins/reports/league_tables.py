"""The league table: ranked for the page, and with horizons side by side for print."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

import macrogrid as mg
from macrogrid_plugins.reports import printed
from macrogrid_plugins.reports.findings import League
from macrogrid_plugins.reports.printed import Column, Entry, Table

MODEL = ["learner", "features", "scheme", "grid"]
#: About how many rows are shown at first, and how many at all, over all races.
SHOWN, LISTED = 200, 20_000


class Ranking(NamedTuple):
    """One target's leaders, and the longer table if it has one."""

    target: str
    leaders: Table
    rest: Table | None


def rankings(league: League) -> Iterator[Ranking]:
    rows = league.distinct
    races, place = rows["contest"].nunique(), rows.groupby("contest").cumcount()
    leads = (place < min(max(SHOWN // races, 3), 10)) | rows["benchmark"]
    listed = leads | (place < LISTED // races) | (len(rows) <= LISTED)
    for target, cells in rows.groupby("target", sort=False):
        leaders, longer, rest = cells[leads[cells.index]], cells[listed[cells.index]], None
        if len(longer) > len(leaders):
            whole = "All" if len(longer) == len(cells) else f"The best {len(longer):,} of"
            rest = _ranked(f"{whole} {len(cells):,} rows", longer, cells, league)
        yield Ranking(target, _ranked(target, leaders, cells, league), rest)


def _ranked(title: str, rows: pd.DataFrame, cells: pd.DataFrame, league: League) -> Table:
    won = list((rows["rank"] == 1).fillna(False) & rows["contest"].duplicated(keep=False))
    horizons = rows["horizon"].astype(str).mask(rows["contest"].duplicated(), "")
    learners = [Entry(name, "", strong) for name, strong in zip(_learners(rows), won, strict=True)]
    count = "replications" if league.replicated else "n"
    keys = [
        Column.of("Horizon", horizons, numeric=True),
        Column.of("Rank", rows["rank"].astype("string").fillna("–"), numeric=True),
        Column("Learner", learners),
        *printed.key_columns(rows, printed.varying(cells, MODEL[1:])),
        Column.of(count, rows[count], numeric=True),
    ]
    values = []
    for name, evaluator in league.scores.items():
        parts = mg.display.score_texts(rows, name), mg.display.marks(rows, name, evaluator), won
        values.append(Column(name, list(map(Entry, *parts)), numeric=True))
    return Table(title, keys, values, opens=printed.openings(rows["contest"]))


def _learners(rows: pd.DataFrame) -> pd.Series:
    return rows["learner"].mask(rows["benchmark"], rows["learner"] + " (b)")


def by_horizon(league: League) -> Iterator[Table]:
    """For each target, a row a model in the study's order, and a column a horizon.

    The first score carries the marks of every test, whose own statistics are then left out.
    """
    in_order = league.race.cells[printed.CELL].drop_duplicates().merge(league.table)
    tests = {name: one for name, one in league.scores.items() if f"{name} p_value" in in_order}
    shown = [name for name in league.scores if name not in tests] or list(tests)
    for target, rows in in_order.groupby("target", sort=False):
        model = rows.groupby(MODEL, sort=False).ngroup()
        models = rows.assign(benchmark=rows.groupby(model)["benchmark"].transform("any"))
        models = models.drop_duplicates(MODEL)
        keys = [Column.of("Learner", _learners(models))]
        keys += printed.key_columns(models, printed.varying(models, MODEL[1:]))
        notes = ["Bold marks the best of each race.", *mg.display.legend(rows, league.scores)]
        spread = {}
        for name in shown:
            entries = _entries(rows, name, tests if name == shown[0] else {}, league)
            wide = entries.set_axis([model, rows["horizon"]]).unstack(fill_value=None)
            spread[name] = [
                Column(
                    f"h={h}", [one if isinstance(one, Entry) else Entry("") for one in some], True
                )
                for h, some in wide.items()
            ]
        if rows["horizon"].nunique() == 1:
            values = [Column(name, columns[0].entries, True) for name, columns in spread.items()]
            yield Table(f"{target}, h={rows['horizon'].iloc[0]}{league.note}", keys, values, notes)
        else:
            for name, values in spread.items():
                yield Table(f"{target}: {name}{league.note}", keys, values, notes)


def _entries(
    rows: pd.DataFrame, name: str, tests: dict[str, mg.Evaluator], league: League
) -> pd.Series:
    marks = [mg.display.marks(rows, test, evaluator) for test, evaluator in tests.items()]
    joined = map("".join, zip([""] * len(rows), *marks, strict=True))
    better, count = league.scores[name].better, rows["n"]
    # As in the league, a cell that lacks many dates cannot be the best.
    values = rows[name].where(count >= 0.9 * count.groupby(rows["contest"]).transform("max"))
    best = values.groupby(rows["contest"]).transform("min" if better == "lower" else "max")
    strong = (values == best) & bool(better) & rows["contest"].duplicated(keep=False)
    return pd.Series(list(map(Entry, mg.display.score_texts(rows, name), joined, strong)))
