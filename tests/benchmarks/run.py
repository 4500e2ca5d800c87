"""Print each benchmark beside its peer: `python tests/benchmarks/run.py [TOPIC ...]`.

A topic is a file `bench_TOPIC.py` here, whose `rows()` yields `Row`s.
"""

import importlib
import os
import sys
from pathlib import Path

HERE = Path(__file__).parent


def line(row):
    ours = f"{row.ours:.3g} {row.unit}"
    if row.peer is None:
        peer, ratio, target = "", "", f"under {row.target}"
        met = row.target is not None and row.ours <= row.target
    else:
        peer, ratio = f"{row.peer:.3g} ({row.peer_name})", f"{row.peer / row.ours:.1f}x"
        target, met = f"{row.target}x", row.target is not None and row.peer / row.ours >= row.target
    verdict = "" if row.target is None else f"{target}: {'met' if met else 'missed'}"
    return f"| {row.work} | {ours} | {peer} | {ratio} | {verdict} |"


def main(topics):
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    sys.path.append(str(HERE.parent))
    os.environ["PYTHONPATH"] = str(HERE.parent)  # For the commands that benchmarks start.
    print("| Work | macrogrid | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for topic in topics or sorted(file.stem[6:] for file in HERE.glob("bench_*.py")):
        for row in importlib.import_module(f"bench_{topic}").rows():
            print(line(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
