"""`macrogrid run`: runs or resumes a study, and prints how it went."""

import argparse
from typing import TYPE_CHECKING

from macrogrid.cli.main import CELLS_FAILED, DONE
from macrogrid.cli.study_flags import add_arguments, study_of

if TYPE_CHECKING:
    from macrogrid.result import Result
    from macrogrid.study import Study

__all__ = ["add_arguments", "execute", "run_resumably"]


def execute(arguments: argparse.Namespace) -> int:
    from macrogrid.cli.league import print_league
    from macrogrid.cli.summary import plain_console, print_heading, print_summary

    result = run_resumably(study_of(arguments))
    console = plain_console()
    print_heading(result, console)
    print_league(result, console)
    print_summary(result, console)
    return CELLS_FAILED if len(result.failures) else DONE


def run_resumably(study: "Study") -> "Result":
    from macrogrid.runner import run_study

    try:
        return run_study(study)
    except KeyboardInterrupt as stop:
        stop.add_note(f"Finished work is kept in {study.out}. Run the same command to resume.")
        raise
