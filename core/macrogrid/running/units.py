"""A unit of work, as a worker receives it, does it and reports on it."""

import itertools
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from macrogrid.contracts.base import Positions
from macrogrid.contracts.scheme import Label
from macrogrid.errors import message_of, noting
from macrogrid.origins.fitting import Learnt, learn
from macrogrid.origins.scene import Batch, Scene, Stance
from macrogrid.origins.tuning import Tuned, Tunings, to_json
from macrogrid.planning.cells import Cell, Experiment


class Order(NamedTuple):
    """One forecast to make. `row` is its place in the ledger."""

    row: int
    cell: Cell
    replication: int
    origin: int

    @property
    def estimation(self) -> tuple[int, int]:
        """The replication, and the origin at which the forecast is estimated."""
        return self.replication, self.cell.basis(self.origin)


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
    deadline, shift = time.monotonic() + seconds, Shift(unit)
    with noting(shift.done.notes):
        for _, together in itertools.groupby(unit.orders(), lambda order: order.estimation):
            orders = list(together)
            scene = shift.scene(orders)
            for _, some in itertools.groupby(orders, lambda order: order.cell.job):
                shift.do_job(scene, list(some))
            if time.monotonic() > deadline:
                break
    return shift.done


class Shift:
    """One worker's turn at a unit."""

    def __init__(self, unit: Unit) -> None:
        self.experiment = unit.experiment
        self.done = Done()
        self.tunings = Tunings(dict(unit.tuned))
        self._reported: set[object] = set()

    def scene(self, orders: Sequence[Order]) -> Scene:
        return Scene(self.experiment, orders[0].replication, max(one.origin for one in orders))

    def do_job(self, scene: Scene, orders: Sequence[Order]) -> None:
        """Make forecasts that share a job and the origin at which it is estimated."""
        for stance, some in self._by_stance(scene, orders).items():
            origins = sorted({order.origin for order in some})
            learnt: dict[Label, Learnt] = {}
            for batch in batches_for(scene, stance, some):
                learnt |= learn(scene, batch, origins, self.tunings)
            for order in some:
                weights = order.cell.weights(stance.late)
                self.done.add(order.row, stance.late, _assembled(order.origin, weights, learnt))
                for label in weights:
                    self._report(order, label, learnt[label])

    def _by_stance(self, scene: Scene, orders: Sequence[Order]) -> dict[Stance, list[Order]]:
        grouped: dict[Stance, list[Order]] = {}
        for order in orders:
            try:
                stance = scene.stance(order.cell.job, order.cell.horizon, order.origin)
                order.cell.weights(stance.late)
            except Exception as error:
                self.done.add(order.row, 0, message_of(error))
            else:
                grouped.setdefault(stance, []).append(order)
        return grouped

    def _report(self, order: Order, label: Label, learnt: Learnt) -> None:
        """Pass on the facts of a fit and its settings, each once for a cell."""
        row, tuned = order.row, learnt.tuned
        if learnt.facts and self._is_news(order.cell, label, order.estimation):
            facts = (Fact(row, str(label), name, to_json(value)) for name, value in learnt.facts)
            self.done.facts += facts
        if tuned and self._is_news(order.cell, tuned.key):
            self.done.facts.append(Fact(row, str(label), "", tuned.settings, tuned))

    def _is_news(self, *key: object) -> bool:
        news = key not in self._reported
        self._reported.add(key)
        return news


def batches_for(scene: Scene, stance: Stance, orders: Sequence[Order]) -> list[Batch]:
    labels = {label for order in orders for label in order.cell.weights(stance.late)}
    return scene.batches(orders[0].cell.job, stance, sorted(labels), orders[0].estimation[1])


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
