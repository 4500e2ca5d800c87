"""Makes a model's forecasts at its origins, or says for each label why there are none."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from macrogrid.contracts.base import Array, Positions
from macrogrid.contracts.scheme import Label
from macrogrid.contracts.task import Task
from macrogrid.errors import listing, message_of
from macrogrid.origins.models import Model
from macrogrid.origins.scene import Batch, Scene
from macrogrid.origins.tuning import Tuned, Tunings
from macrogrid.planning.history import RealTime


class Learnt(NamedTuple):
    """One label's forecast at each origin, or why there is none."""

    values: dict[int, float | str]
    tuned: Tuned | None = None
    facts: Sequence[tuple[str, Any]] = ()


def learn(
    scene: Scene, batch: Batch, origins: Sequence[int], tunings: Tunings
) -> dict[Label, Learnt]:
    """Forecasts at `origins`, from one estimation. A label that fails takes no other with it."""
    model = Model(scene, batch, tunings)
    try:
        return _by_path(model, origins) if model.by_path else _by_regression(model, origins)
    except Exception as error:
        message = message_of(error)
    if len(batch.labels) == 1:
        return {batch.labels[0]: Learnt(dict.fromkeys(origins, message))}
    alone = (attrs.evolve(batch, labels=(label,)) for label in batch.labels)
    return {one.labels[0]: learn(scene, one, origins, tunings)[one.labels[0]] for one in alone}


def _by_path(model: Model, origins: Sequence[int]) -> dict[Label, Learnt]:
    learnt = {label: Learnt({}) for label in model.batch.labels}
    for origin in origins:
        subject = model.subject(origin)
        for one, value in zip(learnt.values(), model.forecasts(subject).tolist(), strict=True):
            one.values[origin] = value
        model.scene.forget(subject)
    return learnt


def _by_regression(model: Model, origins: Sequence[int]) -> dict[Label, Learnt]:
    batch, at = model.batch, np.array(origins)
    rows, g = _forecast_rows(model, at)
    usable = np.isfinite(rows).all(axis=1)
    gaps = {int(at[row]): _incomplete(batch.task, rows[row]) for row in np.flatnonzero(~usable)}
    if not usable.any():
        return {label: Learnt(dict(gaps)) for label in batch.labels}
    task = model.task_for(rows[usable], at[usable])
    forecasts = model.from_task(task) + model.carried(g[usable])
    learnt = {}
    for label, values, tuned in itertools.zip_longest(batch.labels, forecasts.T, model.tuned):
        facts = [(name, value) for about, name, value in task.facts if about == label]
        made = dict(zip(at[usable].tolist(), values.tolist(), strict=True))
        learnt[label] = Learnt({**made, **gaps}, tuned, facts)
    return learnt


def _forecast_rows(model: Model, origins: Positions) -> tuple[Array, Array]:
    """The features and the change g at each origin, as that origin knew them."""
    stretches = [origins] if _one_pass_will_do(model, origins) else origins[:, None]
    rows, g = [], []
    for some in stretches:
        subject = model.subject(int(some[-1]))
        rows.append(subject.rows(model.batch.job.blocks, some, model.batch.y))
        g.append(subject.g[some - subject.view.first])
        model.scene.forget(subject)
    return np.concatenate(rows), np.concatenate(g)


def _one_pass_will_do(model: Model, origins: Positions) -> bool:
    """Whether the last origin's features hold, row for row, what each earlier origin saw."""
    history, treatment = model.scene.experiment.history, model.scene.experiment.treatment
    steps: list[Any] = [*treatment.transforms, *model.batch.job.blocks]
    revised = isinstance(history, RealTime) or treatment.prepare or treatment.delays
    if len(origins) == 1 or revised or not all(step.causal for step in steps):
        return False
    return model.subject(int(origins[-1])).published_since(int(origins[0]))


def _incomplete(task: Task, row: Array) -> str:
    lacking = dict.fromkeys(np.array(task.series)[~np.isfinite(row)])
    return f"The features made from {listing(lacking, most=4)} have no value at the origin."
