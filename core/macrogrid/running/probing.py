"""Times sample forecasts in a worker, for a study's estimate."""

import contextlib
import itertools
import time
from collections.abc import Sequence
from typing import NamedTuple

import attrs
import psutil

from macrogrid.discovery import describing
from macrogrid.errors import noting
from macrogrid.origins.scene import Batch, Scene
from macrogrid.planning.cells import Job, reads_predictors
from macrogrid.running.units import Order, Shift, Unit, batches_for

#: A job of one experiment, by the number of one of its cells.
JobId = int


class Cost(NamedTuple):
    """CPU seconds for one job at one origin."""

    fit: float
    tuning: float


@attrs.define
class Probe:
    """What one pass over a unit's jobs measured."""

    costs: dict[JobId, Cost] = attrs.field(factory=dict)
    #: Columns times labels. A job that was not timed is taken to cost in proportion.
    sizes: dict[JobId, float] = attrs.field(factory=dict)
    #: CPU seconds of the transforms, for each origin that was visited.
    transforms: list[float] = attrs.field(factory=list)
    memory: int = 0


def probe(unit: Unit, job_ids: dict[int, JobId], seconds: float, required: bool) -> Probe:
    """Time the unit's jobs for about `seconds`, and one of each learner if that is `required`.

    `job_ids` is by ledger row.
    """
    shift, found = Shift(unit), Probe()
    jobs = {
        key: list(some) for key, some in itertools.groupby(unit.orders(), lambda o: job_ids[o.row])
    }
    scenes = {orders[0].estimation: shift.scene(orders) for orders in jobs.values()}
    with noting([]):
        found.transforms = _transform(scenes, list(jobs.values()))
        found.sizes = _sizes(shift, jobs)
        deadline = time.monotonic() + seconds
        for turn, key in _in_turns(jobs, found.sizes):
            if time.monotonic() > deadline and (turn or not required):
                break
            started, tuning = time.process_time(), shift.tunings.seconds
            shift.do_job(scenes[jobs[key][0].estimation], jobs[key])
            tuning = shift.tunings.seconds - tuning
            found.costs[key] = Cost(time.process_time() - started - tuning, tuning)
            found.memory = max(found.memory, psutil.Process().memory_info().rss)
    return found


def _batches(scene: Scene, orders: Sequence[Order]) -> list[Batch]:
    first = orders[0]
    return batches_for(
        scene,
        scene.stance(first.cell.job, first.cell.horizon, first.origin),
        [o for o in orders if (o.cell.horizon == 0) == (first.cell.horizon == 0)],
    )


def _transform(scenes: dict[tuple[int, int], Scene], jobs: Sequence[list[Order]]) -> list[float]:
    """Run each scene's transforms ahead of its jobs, which share them."""
    seconds = dict.fromkeys(scenes, 0.0)
    for orders in jobs:
        job, started = orders[0].cell.job, time.process_time()
        if reads_predictors(job.learner, job.blocks) and job.blocks:
            with contextlib.suppress(Exception):  # The job will fail in its turn, quickly.
                for batch in _batches(scenes[orders[0].estimation], orders):
                    batch.subject.view.panel()
        seconds[orders[0].estimation] += time.process_time() - started
    return list(seconds.values())


def _sizes(shift: Shift, jobs: dict[JobId, list[Order]]) -> dict[JobId, float]:
    widths: dict[int, int] = {}
    sizes: dict[JobId, float] = {}
    scene = shift.scene(next(iter(jobs.values())))
    for key, orders in jobs.items():
        job = orders[0].cell.job
        labels = {
            label for order in orders for label in order.cell.weights(order.cell.horizon == 0)
        }
        with contextlib.suppress(Exception):
            for block in (block for block in job.blocks if id(block) not in widths):
                batch = _batches(scene, orders)[0]
                widths[id(block)] = batch.subject.built(block, batch.y).columns.values.shape[1]
        sizes[key] = len(labels) * max(sum(widths.get(id(block), 0) for block in job.blocks), 1)
    return sizes


def _in_turns(jobs: dict[JobId, list[Order]], sizes: dict[JobId, float]) -> list[tuple[int, JobId]]:
    """Each learner's middling job, then its smallest and largest, then all the rest in order."""
    by_learner: dict[str, list[JobId]] = {}
    for key in sorted(jobs, key=sizes.__getitem__):
        by_learner.setdefault(learner_of(jobs[key][0].cell.job), []).append(key)
    turns = dict.fromkeys(jobs, 3)
    for keys in by_learner.values():
        turns |= {keys[-1]: 2} | {keys[0]: 1} | {keys[len(keys) // 2]: 0}
    return sorted(((turn, key) for key, turn in turns.items()), key=lambda pair: pair[0])


def learner_of(job: Job) -> str:
    return describing.label(job.learner)
