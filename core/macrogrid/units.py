"""A unit of work, as a worker receives it, does it and reports on it."""

import itertools
import math
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from macrogrid.cells import Cell, Experiment, Job
from macrogrid.contracts.base import Positions
from macrogrid.contracts.scheme import Label
from macrogrid.errors import Notice
from macrogrid.fitting import Learnt, learn, message_of
from macrogrid.scene import Scene, Stance
from macrogrid.tuning import Tuned, Tunings, to_json


class Order(NamedTuple):
    """One forecast to make. `row` is its place in the ledger."""

    row: int
    cell: Cell
    replication: int
    origin: int


class Fact(NamedTuple):
    """Something recorded about a label's fit, or its tuned settings, beside one forecast."""

    row: int
    label: str
    name: str
    value: str
    tuned: Tuned | None = None


@attrs.frozen(eq=False)
class Unit:
    """Forecasts of one experiment, in the order in which they share most, and the data for them."""

    experiment: Experiment
    cells: Mapping[int, Cell]
    #: [forecast, (row, cell, replication, origin)]
    table: Positions
    tuned: dict[int, Tuned]

    def orders(self) -> Iterator[Order]:
        for row, cell, replication, origin in self.table.tolist():
            yield Order(row, self.cells[cell], replication, origin)


@attrs.define
class Done:
    """What a worker made of a unit before its time was up. A failure has a NaN forecast."""

    rows: list[int] = attrs.field(factory=list)
    forecasts: list[float] = attrs.field(factory=list)
    late: list[int] = attrs.field(factory=list)
    messages: dict[int, str] = attrs.field(factory=dict)
    facts: list[Fact] = attrs.field(factory=list)
    notes: list[str] = attrs.field(factory=list)

    def add(self, row: int, late: int, answer: float | str) -> None:
        if not isinstance(answer, str) and not math.isfinite(answer):
            answer = "The learner's forecast is not a finite number."
        if isinstance(answer, str):
            self.messages[row], answer = answer, np.nan
        self.rows.append(row)
        self.forecasts.append(answer)
        self.late.append(late)


def work(unit: Unit, seconds: float = math.inf) -> Done:
    """Forecast origin by origin, stopping after the first that ends past `seconds`."""
    deadline, done = time.monotonic() + seconds, Done()
    tunings, reported = Tunings(dict(unit.tuned)), set[object]()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        warnings.simplefilter("ignore", DeprecationWarning)
        for (replication, basis), together in itertools.groupby(unit.orders(), _estimation):
            orders = list(together)
            scene = Scene(unit.experiment, replication, max(order.origin for order in orders))
            for job, some in itertools.groupby(orders, lambda order: order.cell.job):
                _do_job(scene, job, basis, list(some), tunings, done, reported)
            if time.monotonic() > deadline:
                break
    done.notes = notes_of(caught)
    return done


def notes_of(caught: Sequence[warnings.WarningMessage]) -> list[str]:
    """Notices as they are, and other warnings by their kind and first line."""
    notes = (
        str(one.message)
        if issubclass(one.category, Notice)
        else f"{one.category.__name__}: {str(one.message).strip().partition(chr(10))[0][:200]}"
        for one in caught
    )
    return list(dict.fromkeys(notes))


def _estimation(order: Order) -> tuple[int, int]:
    return order.replication, order.cell.basis(order.origin)


def _do_job(
    scene: Scene,
    job: Job,
    basis: int,
    orders: list[Order],
    tunings: Tunings,
    done: Done,
    reported: set[object],
) -> None:
    for stance, some in _by_stance(scene, job, orders, done).items():
        weights = [order.cell.weights(stance.late) for order in some]
        origins = sorted({order.origin for order in some})
        learnt: dict[Label, Learnt] = {}
        for batch in scene.batches(job, stance, sorted(set().union(*weights)), basis):
            learnt |= learn(scene, batch, origins, tunings)
        for order, by_label in zip(some, weights, strict=True):
            done.add(order.row, stance.late, _assembled(order.origin, by_label, learnt))
            for label in by_label:
                done.facts += _news(order, label, learnt[label], reported)


def _by_stance(
    scene: Scene, job: Job, orders: list[Order], done: Done
) -> dict[Stance, list[Order]]:
    grouped: dict[Stance, list[Order]] = {}
    for order in orders:
        try:
            stance = scene.stance(job, order.cell.horizon, order.origin)
            order.cell.weights(stance.late)
        except Exception as error:
            done.add(order.row, 0, message_of(error))
        else:
            grouped.setdefault(stance, []).append(order)
    return grouped


def _assembled(
    origin: int, weights: Mapping[Label, float], learnt: Mapping[Label, Learnt]
) -> float | str:
    total = 0.0
    for label, weight in weights.items():
        value = learnt[label].values[origin]
        if isinstance(value, str):
            return value
        total += weight * value
    return total


def _news(order: Order, label: Label, learnt: Learnt, reported: set[object]) -> list[Fact]:
    """The facts of a fit and its settings, each once for a cell."""
    news = []
    if learnt.facts and (key := (order.cell, label, _estimation(order))) not in reported:
        reported.add(key)
        news += [Fact(order.row, str(label), name, to_json(value)) for name, value in learnt.facts]
    if learnt.tuned and (order.cell, learnt.tuned.key) not in reported:
        reported.add((order.cell, learnt.tuned.key))
        news.append(Fact(order.row, str(label), "", learnt.tuned.settings, learnt.tuned))
    return news
