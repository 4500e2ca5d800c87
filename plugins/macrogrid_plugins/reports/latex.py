"""Tables for a paper."""

from collections.abc import Iterator
from pathlib import Path

import attrs

import macrogrid as mg
from macrogrid_plugins.reports import about, league_tables, outlook, printed, tex, verdicts
from macrogrid_plugins.reports.findings import Findings
from macrogrid_plugins.reports.printed import Table

LONGEST_TABLE = 2000


@attrs.frozen
class Latex(mg.Report):
    """Booktabs tables with significance marks, in a document that compiles as it is.

    It has today's headlines, the winners, each target's scores by horizon, the study's own tables
    and the failures. `document=False` gives the tables alone, for a paper that loads `array`,
    `booktabs` and `float`.
    """

    document: bool = True

    suffixes = (".tex",)

    def write(self, result: mg.Result, path: Path) -> None:
        cautions = [about.timing(result), *about.warnings(result)]
        found = Findings(result)
        body = "\n".join(map(tex.table, _tables(found)))
        if self.document:
            opening = [about.scope(result, found.race), *cautions]
            body = tex.document(result.manifest["name"], opening, body)
        else:
            body = tex.fragment(cautions, body)
        path.write_text(body, encoding="utf-8")


def _tables(found: Findings) -> Iterator[Table]:
    for one in outlook.Outlook.all(found.result):
        title = f"{one.target}: the forecast from {one.rows['origin'].max()}"
        yield attrs.evolve(one.table(), title=title)
    for league in found.leagues:
        if len(best := verdicts.winners(league)):
            yield verdicts.table(league, best)
        yield from league_tables.by_horizon(league)
        for title, table in league.own_tables(drawn=False):
            yield printed.of_frame(title, table, LONGEST_TABLE)
    if failures := about.failures(found.result):
        yield failures
