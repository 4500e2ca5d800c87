"""What every report draws on, each part worked out once and only if it is used."""

from collections.abc import Iterator
from functools import cached_property

import attrs
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.evaluators.relative_rmse import RelativeRmse
from macrogrid_plugins.reports.printed import CELL


def has_most_dates(rows: pd.DataFrame) -> pd.Series:
    """Which rows of a league table have enough dates to be set beside the rest of their race."""
    return rows["n"] >= 0.9 * rows.groupby("contest")["n"].transform("max")


@attrs.frozen(eq=False, slots=False)
class League:
    """The standings on some dates. `note` ends a title, to say which dates."""

    race: mg.Race
    evaluators: dict[str, mg.Evaluator]
    note: str = ""

    @cached_property
    def table(self) -> pd.DataFrame:
        return mg.standings(self.race, self.evaluators)

    @cached_property
    def scores(self) -> dict[str, mg.Evaluator]:
        return mg.score_columns(self.evaluators)

    @cached_property
    def distinct(self) -> pd.DataFrame:
        """The table, with one row for cells that score the same under every scheme."""
        return mg.display.without_repeats(self.table, list(self.scores))

    @property
    def replicated(self) -> bool:
        return "replications" in self.table

    @cached_property
    def ratios(self) -> pd.Series:
        """Each row's RMSE over the benchmark's."""
        return self.scored(RelativeRmse())

    def scored(self, evaluator: mg.Evaluator) -> pd.Series:
        """Each row's value, whether or not the study asks for it."""
        for name, own in self.scores.items():
            if own == evaluator:
                return self.table[name]
        cells = evaluator.table(self.race)
        cells = self.race.averaged(cells) if self.replicated else cells
        return self.table[CELL].merge(cells, how="left", on=CELL)["value"]

    def own_tables(self, *, drawn: bool = True) -> Iterator[tuple[str, pd.DataFrame]]:
        """The tables that are no column of the league, with or without those of figures."""
        for name, evaluator in self.evaluators.items():
            if not evaluator.per_cell and (drawn or not evaluator.draws):
                try:
                    yield name + self.note, mg.display.flat(evaluator.table(self.race))
                except mg.MacrogridError as error:
                    mg.notice(f"{name} is left out. {error}")


@attrs.frozen(eq=False, slots=False)
class Findings:
    result: mg.Result

    @cached_property
    def race(self) -> mg.Race:
        result = self.result
        try:
            return result.race
        except mg.MacrogridError as error:  # Such as a combiner, which is made last.
            race = mg.Race.of(result.forecasts, None, result.cells, result.study.seed, result)
            mg.notice(f"{race.benchmark} stands in for the study's benchmark. {error}")
            return race

    @cached_property
    def league(self) -> League:
        return League(self.race, mg.display.evaluators_at_hand(self.result))

    @cached_property
    def leagues(self) -> list[League]:
        """On all dates, and then without the study's `exclude` if that removes any."""
        spans = self.result.study.exclude
        without = self.race.during(exclude=spans)
        if without is self.race:
            return [self.league]
        note = f", without {', '.join(spans)}"
        return [self.league, League(without, self.league.evaluators, note)]

    def league_table(self) -> pd.DataFrame:
        """As `Result.league`, with the evaluators that are installed."""
        keys = self.result.study.keys | {
            "evaluators": self.league.evaluators,
            "benchmark": self.race.benchmark,
        }
        return attrs.evolve(self.result, study=attrs.evolve(self.result.study, keys=keys)).league()
