"""What benchmarks share: clocks, the row that each reports, and the real panel."""

import os
import subprocess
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


def command_usage(*command, cwd=None):
    """Run a command to its end. CPU time includes its workers; memory is its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], cwd=cwd, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Usage(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6
    )
