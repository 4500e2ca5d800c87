"""The page."""

from pathlib import Path

import attrs

import macrogrid as mg


@attrs.frozen
class Html(mg.Report):
    """One page that needs no network: today's forecast, who won and how surely, and the evidence.

    It has the league table, a heat map of feature sets by learner, marginal effects, errors over
    time, the study's own tables and figures, failures, and how to run the study again.
    """

    suffixes = (".html", ".htm")

    # The page is imported late, as a run whose page is up to date need not pay for it.
    def write(self, result: mg.Result, path: Path) -> None:
        from macrogrid_plugins.reports import page

        path.write_text(page.whole(result), encoding="utf-8")

    def preview(self, result: mg.Result) -> str:
        from macrogrid_plugins.reports import page

        return page.for_notebook(result)
