"""`macrogrid plan`: what a study will cost."""

import argparse

from macrogrid.cli.main import DONE
from macrogrid.cli.study_flags import add_arguments, study_of

__all__ = ["add_arguments", "execute"]


def execute(arguments: argparse.Namespace) -> int:
    from rich import box
    from rich.table import Column, Table

    from macrogrid.cli.summary import plain_console
    from macrogrid.running.estimating import duration, plan
    from macrogrid.running.progress import working

    study, console = study_of(arguments), plain_console()
    with working("Timing a few origins of each learner"):
        cost = plan(study)
    console.print(f"{study.name}: {cost.cells:,} cells, {cost.forecasts:,} forecasts", style="bold")
    console.print(f"{cost.stored:,} are already stored in {study.out}", soft_wrap=True)
    if cost.stored == cost.forecasts:
        console.print("Nothing is left to compute.")
        return DONE
    numbers = [Column(name, justify="right") for name in ("fits", "tunings", "CPU time")]
    table = Table("learner", *numbers, box=box.SIMPLE_HEAD, pad_edge=False)
    for learner, fits, tunings, seconds in cost.learners.itertuples(index=False):
        table.add_row(learner, f"{fits:,}", f"{tunings:,}", duration(seconds))
    transforms = cost.cpu_seconds - cost.learners["cpu_seconds"].sum()
    table.add_row("(transforms)", "", "", duration(transforms))
    table.add_row("total", f"{cost.fits:,}", "", duration(cost.cpu_seconds), style="bold")
    console.print(table)
    workers = f"{cost.workers} worker{'s' if cost.workers > 1 else ''}"
    console.print(f"Estimated time: {duration(cost.seconds)} on {workers}")
    console.print(
        f"Estimated memory: {cost.memory / 1e9:.1f} GB, {cost.worker_memory / 1e9:.1f} GB a worker"
    )
    return DONE
