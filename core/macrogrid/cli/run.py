"""`macrogrid run`: runs or resumes a study, prints how it went, and writes its page."""

import argparse
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from macrogrid.cli.main import CELLS_FAILED, DONE
from macrogrid.cli.study_flags import add_arguments, study_of
from macrogrid.errors import MacrogridError, noting

if TYPE_CHECKING:
    from rich.console import Console

    from macrogrid.result import Result
    from macrogrid.studies.study import Study

__all__ = ["add_arguments", "execute", "resumable"]


def execute(arguments: argparse.Namespace) -> int:
    from macrogrid.cli.league import print_league
    from macrogrid.cli.summary import plain_console, print_heading, print_page, print_summary
    from macrogrid.running.runner import run_study

    study, console = study_of(arguments), plain_console()
    with resumable(study):
        result = run_study(study)
        print_heading(result, console)
        print_league(result, console)
        print_summary(result, console)
        print_page(_with_today(result, console), console)
    return CELLS_FAILED if len(result.failures) else DONE


@contextlib.contextmanager
def resumable(study: "Study") -> Iterator[None]:
    """Keeps one set of workers for a command, and tells whoever stops it that no work is lost."""
    from macrogrid.running.pools import cores, local_pool

    try:
        with local_pool(study.jobs or cores()):
            yield
    except KeyboardInterrupt as stop:
        stop.add_note(f"Finished work is kept in {study.out}. Run the same command to resume.")
        raise


def _with_today(result: "Result", console: "Console") -> "Result":
    """A backtest stands even where the newest data give no forecast."""
    from macrogrid.today.api import with_today

    try:
        with noting([]):
            return with_today(result)
    except MacrogridError as error:
        console.print(f"Note: there is no forecast for today. {error}", soft_wrap=True)
        return result
