"""`macrogrid forecast`: forecasts from the newest data, with the reasons and why they moved."""

import argparse

from macrogrid.cli import study_flags
from macrogrid.cli.main import CELLS_FAILED, DONE
from macrogrid.errors import MacrogridError

PREVIOUS = "previous"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    own = parser.add_argument_group("what to show")
    own.add_argument(
        "--why",
        nargs="?",
        const="series",
        choices=("series", "group", "block"),
        help="split each headline by series (the default), group or block",
    )
    own.add_argument(
        "--since",
        nargs="?",
        const=PREVIOUS,
        metavar="OLD",
        help="say why the forecast moved since this vintage (default: a folder's last but one)",
    )
    own.add_argument("--date", help="with --since, the date whose forecast is compared")
    study_flags.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from macrogrid.cli import today as show
    from macrogrid.cli.run import resumable
    from macrogrid.cli.summary import plain_console, print_page, print_summary
    from macrogrid.today.api import outlook
    from macrogrid.today.moved import vintages_compared, why_moved

    if arguments.date and not arguments.since:
        raise MacrogridError("--date goes with --since. For other dates, give --horizons.")
    study = study_flags.study_of(arguments)
    old = None if arguments.since == PREVIOUS else arguments.since
    if arguments.since:
        vintages_compared(study, old, arguments.date)  # Bad input is refused before any work.
    with resumable(study):
        result = outlook(study)
    today, console = result.today, plain_console()
    assert today is not None
    show.print_today(result, today, console)
    if arguments.why:
        show.print_reasons(today, arguments.why, console)
    if arguments.since:
        show.print_moves(why_moved(study, old=old, date=arguments.date), console)
    print_summary(result, console)
    print_page(result, console)
    return CELLS_FAILED if len(result.failures) else DONE
