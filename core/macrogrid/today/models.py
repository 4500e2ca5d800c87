"""A job's fits at one origin, set up again so that they can be given other data."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import cast

import attrs
import numpy as np

from macrogrid.contracts.base import Array
from macrogrid.contracts.block import Inputs
from macrogrid.contracts.learner import Learner, PathFunction, SeriesLearner
from macrogrid.contracts.scheme import Label
from macrogrid.contracts.space import Settings
from macrogrid.contracts.task import Task
from macrogrid.errors import MacrogridError
from macrogrid.origins.fitting import ready_task
from macrogrid.origins.scene import Batch, Scene, Stance
from macrogrid.origins.subject import Subject
from macrogrid.origins.tuning import Tunings
from macrogrid.planning.cells import Job
from macrogrid.running.ledger import Ledger


def tunings_of(ledger: Ledger) -> Tunings:
    return Tunings({key: one for slot in ledger.tuned.values() for key, one in slot.items()})


def models(
    scene: Scene, job: Job, stance: Stance, labels: Iterable[Label], basis: int, tunings: Tunings
) -> Iterator["Model"]:
    """The fits that `labels` need, estimated at the origin `basis`."""
    for batch in scene.batches(job, stance, sorted(labels), basis):
        tuned = tunings.of(scene, job, stance, batch.labels, basis) if job.tuned else ()
        settings = [json.loads(one.settings) for one in tuned] or [{} for _ in batch.labels]
        yield Model(scene, batch, settings)


@attrs.frozen(eq=False, slots=False)
class Model:
    scene: Scene
    batch: Batch
    settings: list[Settings]

    def subject(self, scene: Scene, origin: int) -> Subject:
        """The data of `scene` at `origin`, through the transforms and blocks as estimated."""
        batch = self.batch
        if scene is self.scene and origin == batch.subject.view.moment.origin:
            return batch.subject
        return scene.subject(batch.job, batch.stance, batch.labels[0], origin, batch.subject)

    def forecasts(self, subject: Subject) -> Array:
        """A forecast for each label."""
        if isinstance(self.batch.job.learner, SeriesLearner):
            return self.from_inputs(self.inputs(subject))
        forecasts: Array = self.from_task(self.task(subject))[0] + self.carried(subject)
        return forecasts

    def task(self, subject: Subject) -> Task:
        batch, at = self.batch, np.array([subject.view.moment.origin])
        row = subject.rows(batch.job.blocks, at, batch.y)
        if not np.isfinite(row).all():
            raise MacrogridError("Some features have no value at the origin.")
        task = ready_task(batch, row, at)
        return task if subject is batch.subject else attrs.evolve(task, many=True)

    def from_task(self, task: Task) -> Array:
        learner = cast(Learner, self.batch.job.learner)
        tuned = self.batch.job.tuned
        answer = learner.forecast_tuned(task, self.settings) if tuned else learner.forecast(task)
        return np.reshape(answer, (len(task.new), len(task.labels)))

    def carried(self, subject: Subject) -> Array:
        """What anchored labels add back to the learner's forecast."""
        return np.array([one.carry and one.carry * subject.g[-1] for one in self.batch.labels])

    def inputs(self, subject: Subject) -> Inputs:
        return subject.inputs(subject.seed(self.batch.job.stream))

    def from_inputs(self, inputs: Inputs) -> Array:
        labels = self.batch.labels
        path = np.ravel(self._path(inputs, max(label.last for label in labels)))
        return np.array([path[one.first - 1 : one.last].sum() / one.divisor for one in labels])

    @cached_property
    def _path(self) -> PathFunction:
        return cast(SeriesLearner, self.batch.job.learner).fit(self.inputs(self.batch.subject))
