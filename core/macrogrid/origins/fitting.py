"""Has one learner forecast a batch of labels, whichever contract it follows."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import attrs
import numpy as np

from macrogrid.contracts.base import Array, Positions
from macrogrid.contracts.learner import Learner, SeriesLearner
from macrogrid.contracts.scheme import Label
from macrogrid.contracts.task import MIN_TRAINING_ROWS, Task
from macrogrid.errors import MacrogridError, listing
from macrogrid.origins.scene import Batch, Scene
from macrogrid.origins.subject import Subject
from macrogrid.origins.tuning import Tuned, Tunings
from macrogrid.planning.history import RealTime


class Learnt(NamedTuple):
    """One label's forecast at each origin, or why there is none."""

    values: dict[int, float | str]
    tuned: Tuned | None = None
    facts: Sequence[tuple[str, Any]] = ()


def message_of(error: BaseException) -> str:
    text = " ".join(str(error).split())[:500]
    return text if isinstance(error, MacrogridError) else f"{type(error).__name__}: {text}"


def learn(
    scene: Scene, batch: Batch, origins: Sequence[int], tunings: Tunings
) -> dict[Label, Learnt]:
    """Forecasts at `origins`, from one estimation. A label that fails takes no other with it."""
    try:
        if isinstance(batch.job.learner, SeriesLearner):
            return _by_path(scene, batch, origins)
        return _by_regression(scene, batch, origins, tunings)
    except Exception as error:
        message = message_of(error)
    if len(batch.labels) == 1:
        return {batch.labels[0]: Learnt(dict.fromkeys(origins, message))}
    alone = (attrs.evolve(batch, labels=(label,)) for label in batch.labels)
    return {one.labels[0]: learn(scene, one, origins, tunings)[one.labels[0]] for one in alone}


def _later(scene: Scene, batch: Batch, origin: int) -> Subject:
    """The subject at `origin`, with everything estimated as it was for the batch."""
    if origin == batch.subject.view.moment.origin:
        return batch.subject
    return scene.subject(batch.job, batch.stance, batch.labels[0], origin, batch.subject)


def _by_path(scene: Scene, batch: Batch, origins: Sequence[int]) -> dict[Label, Learnt]:
    learner, stream = cast(SeriesLearner, batch.job.learner), batch.job.stream
    path_from = learner.fit(batch.subject.inputs(batch.subject.seed(stream)))
    steps = max(label.last for label in batch.labels)
    learnt = {label: Learnt({}) for label in batch.labels}
    for origin in origins:
        subject = _later(scene, batch, origin)
        path = _shaped(path_from(subject.inputs(subject.seed(stream)), steps), (steps,))
        for label in batch.labels:
            learnt[label].values[origin] = path[label.first - 1 : label.last].sum() / label.divisor
        scene.forget(subject)
    return learnt


def _by_regression(
    scene: Scene, batch: Batch, origins: Sequence[int], tunings: Tunings
) -> dict[Label, Learnt]:
    learner, at = cast(Learner, batch.job.learner), np.array(origins)
    rows, g = _forecast_rows(scene, batch, at)
    usable = np.isfinite(rows).all(axis=1)
    gaps = {int(at[row]): _incomplete(batch.task, rows[row]) for row in np.flatnonzero(~usable)}
    if not usable.any():
        return {label: Learnt(dict(gaps)) for label in batch.labels}
    task = ready_task(batch, rows[usable], at[usable])
    tuned: Sequence[Tuned | None] = [None] * len(batch.labels)
    if batch.job.tuned:
        basis = batch.subject.view.moment.origin
        tuned = chosen = tunings.of(scene, batch.job, batch.stance, batch.labels, basis)
        answer = learner.forecast_tuned(task, [json.loads(one.settings) for one in chosen])
    else:
        answer = learner.forecast(task)
    forecasts = _shaped(answer, (len(task.new), len(batch.labels)))
    learnt = {}
    for column, label in enumerate(batch.labels):
        values = forecasts[:, column] + (label.carry * g[usable] if label.anchored else 0.0)
        facts = [(name, value) for about, name, value in task.facts if about == label]
        made = dict(zip(at[usable].tolist(), values.tolist(), strict=True))
        learnt[label] = Learnt({**made, **gaps}, tuned[column], facts)
    return learnt


def ready_task(batch: Batch, rows: Array, origins: Positions) -> Task:
    """The batch's task with its forecast rows, if every label has the rows to learn from."""
    if np.isfinite(batch.task.y).sum(axis=0).min() < MIN_TRAINING_ROWS:
        raise MacrogridError(f"There are fewer than {MIN_TRAINING_ROWS} complete training rows.")
    many = batch.subject.view.moment.treatment.window == "fixed"
    return attrs.evolve(batch.task, new=rows, new_periods=origins, many=many, facts=[])


def _forecast_rows(scene: Scene, batch: Batch, origins: Positions) -> tuple[Array, Array]:
    """The features and the change g at each origin, as that origin knew them."""
    stretches = [origins] if _one_pass_will_do(scene, batch, origins) else origins[:, None]
    rows, g = [], []
    for some in stretches:
        subject = _later(scene, batch, int(some[-1]))
        rows.append(subject.rows(batch.job.blocks, some, batch.y))
        g.append(subject.g[some - subject.view.first])
        scene.forget(subject)
    return np.concatenate(rows), np.concatenate(g)


def _one_pass_will_do(scene: Scene, batch: Batch, origins: Positions) -> bool:
    """Whether the last origin's features hold, row for row, what each earlier origin saw."""
    treatment = scene.experiment.treatment
    steps: list[Any] = [*treatment.transforms, *batch.job.blocks]
    revised = (
        isinstance(scene.experiment.history, RealTime) or treatment.prepare or treatment.delays
    )
    if len(origins) == 1 or revised or not all(step.causal for step in steps):
        return False
    return _later(scene, batch, int(origins[-1])).published_since(int(origins[0]))


def _shaped(answer: Any, shape: tuple[int, ...]) -> Array:
    values = np.asarray(answer, dtype=float)
    if values.squeeze().shape != np.empty(shape).squeeze().shape:
        raise MacrogridError(f"The learner gave forecasts of shape {values.shape}, not {shape}.")
    return values.reshape(shape)


def _incomplete(task: Task, row: Array) -> str:
    lacking = dict.fromkeys(np.array(task.series)[~np.isfinite(row)])
    return f"The features made from {listing(lacking, most=4)} have no value at the origin."
