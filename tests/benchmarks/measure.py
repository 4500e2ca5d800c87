"""What benchmarks share: clocks, the row that each reports, and the real panel."""

import subprocess
import sys
import time
from dataclasses import dataclass

from helpers import SHARED

FRED_MD = SHARED / "data/fred-md/2018-01.csv"


@dataclass
class Row:
    """One measurement. With a peer, `target` is the least ratio; without, the most for `ours`."""

    work: str
    ours: float
    target: float | None = None
    peer: float | None = None
    peer_name: str = ""
    unit: str = "CPU s"


def cpu_seconds(work, repeats=3):
    """The least CPU time that `work()` took. Call it once beforehand if it compiles."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@dataclass
class Usage:
    wall: float
    cpu: float
    peak_gb: float


# A child starts with its parent's peak memory as its own, so a small process starts the command.
STARTER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)
"""


def command_usage(*command, cwd=None):
    """Run a command to its end. CPU time includes its workers; memory is its largest process."""
    printed = subprocess.check_output([sys.executable, "-c", STARTER, *map(str, command)], cwd=cwd)
    return Usage(*map(float, printed.split()))
