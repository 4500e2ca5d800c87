"""A learner on a batch of labels at one origin, whichever contract it follows."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, cast

import attrs
import numpy as np

from macrogrid.contracts.base import Array, Positions
from macrogrid.contracts.block import Inputs
from macrogrid.contracts.learner import Learner, PathFunction, SeriesLearner
from macrogrid.contracts.scheme import Label
from macrogrid.contracts.space import Settings
from macrogrid.contracts.task import MIN_TRAINING_ROWS, Task
from macrogrid.errors import MacrogridError
from macrogrid.origins.scene import Batch, Scene, Stance
from macrogrid.origins.subject import Subject
from macrogrid.origins.tuning import Tuned, Tunings
from macrogrid.planning.cells import Job


def models(
    scene: Scene, job: Job, stance: Stance, labels: Iterable[Label], basis: int, tunings: Tunings
) -> Iterator["Model"]:
    """The models that `labels` need, estimated at the origin `basis`."""
    for batch in scene.batches(job, stance, sorted(labels), basis):
        yield Model(scene, batch, tunings)


@attrs.frozen(eq=False, slots=False)
class Model:
    """It is tuned and estimated on first use, and can then be given other origins' data."""

    scene: Scene
    batch: Batch
    tunings: Tunings

    @property
    def by_path(self) -> bool:
        return isinstance(self.batch.job.learner, SeriesLearner)

    @cached_property
    def tuned(self) -> list[Tuned]:
        """For each label, or for none if the learner has nothing to tune."""
        batch, basis = self.batch, self.batch.subject.view.moment.origin
        if not batch.job.tuned:
            return []
        return self.tunings.of(self.scene, batch.job, batch.stance, batch.labels, basis)

    @cached_property
    def settings(self) -> list[Settings]:
        return [json.loads(one.settings) for one in self.tuned] or [{} for _ in self.batch.labels]

    def subject(self, origin: int, scene: Scene | None = None) -> Subject:
        """The data at `origin`, or another scene's, through transforms and blocks as estimated."""
        batch, scene = self.batch, scene or self.scene
        if scene is self.scene and origin == batch.subject.view.moment.origin:
            return batch.subject
        return scene.subject(batch.job, batch.stance, batch.labels[0], origin, batch.subject)

    def forecasts(self, subject: Subject) -> Array:
        """A forecast for each label, from the subject's origin."""
        if self.by_path:
            return self.from_inputs(self.inputs(subject))
        forecasts: Array = (self.from_task(self.task(subject)) + self.carried(subject.g[-1:]))[0]
        return forecasts

    def task(self, subject: Subject) -> Task:
        """With the subject's origin as its forecast row."""
        batch, at = self.batch, np.array([subject.view.moment.origin])
        row = subject.rows(batch.job.blocks, at, batch.y)
        if not np.isfinite(row).all():
            raise MacrogridError("Some features have no value at the origin.")
        task = self.task_for(row, at)
        return task if subject is batch.subject else attrs.evolve(task, many=True)

    def task_for(self, rows: Array, origins: Positions) -> Task:
        """With these forecast rows, if every label has the rows to learn from."""
        batch = self.batch
        if np.isfinite(batch.task.y).sum(axis=0).min() < MIN_TRAINING_ROWS:
            raise MacrogridError(
                f"There are fewer than {MIN_TRAINING_ROWS} complete training rows."
            )
        many = batch.subject.view.moment.treatment.window == "fixed"
        return attrs.evolve(batch.task, new=rows, new_periods=origins, many=many, facts=[])

    def from_task(self, task: Task) -> Array:
        """The learner's answer, as [forecast row, label]."""
        learner, tuned = cast(Learner, self.batch.job.learner), self.batch.job.tuned
        answer = learner.forecast_tuned(task, self.settings) if tuned else learner.forecast(task)
        return _shaped(answer, (len(task.new), len(task.labels)))

    def carried(self, g: Array) -> Array:
        """What anchored labels add back to that answer, given the change at each row's origin."""
        carries = np.array([label.carry for label in self.batch.labels])
        return np.where(carries == 0, 0.0, carries * g[:, None])

    def inputs(self, subject: Subject) -> Inputs:
        return subject.inputs(subject.seed(self.batch.job.stream))

    def from_inputs(self, inputs: Inputs) -> Array:
        """A time-series model's path, summed into each label."""
        labels = self.batch.labels
        steps = max(label.last for label in labels)
        path = _shaped(self._path(inputs, steps), (steps,))
        return np.array([path[one.first - 1 : one.last].sum() / one.divisor for one in labels])

    @cached_property
    def _path(self) -> PathFunction:
        return cast(SeriesLearner, self.batch.job.learner).fit(self.inputs(self.batch.subject))


def _shaped(answer: Any, shape: tuple[int, ...]) -> Array:
    values = np.asarray(answer, dtype=float)
    if values.squeeze().shape != np.empty(shape).squeeze().shape:
        raise MacrogridError(f"The learner gave forecasts of shape {values.shape}, not {shape}.")
    return values.reshape(shape)
