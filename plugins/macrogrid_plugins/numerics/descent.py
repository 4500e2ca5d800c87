"""Coordinate descent for the lasso, elastic net, SCAD and MCP, along paths of penalties.

It works in the units of `Standardised`. The Gram matrix is formed only for a working set of
columns. A stretch of the path is solved on that set, one matrix product checks all the other
columns at all its penalties, and those that should have entered join the set.
"""

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_plugins.numerics.compiling import compiled
from macrogrid_plugins.numerics.standardised import Floats, Standardised

#: Where a path stops moving a slope. It leaves the objective nearer its minimum than glmnet does.
TOLERANCE = 1e-4
#: The same for a fit that forecasts.
EXACT = 1e-11
#: The number of penalties solved between two checks of the columns outside the working set.
STRETCH = 10
#: A column joins the working set once its gradient is this share of what would make it enter.
NEAR = 0.9
#: With no more columns than this, a working set would cost more than it saves.
NARROW = 256
#: After so many sweeps, a slope goes only this share of its way. Full steps circle the minimum on
#: collinear columns such as levels, and the next path's guesses would magnify what is left.
FULL_SWEEPS, DAMPING = 3, 0.75
MOST_SWEEPS = 2000
MOST_ROUNDS = 200

# How each point of a path starts.
RESUME, FOLLOW, EXTRAPOLATE, PARALLEL = range(4)


@attrs.frozen
class Shape:
    """A penalty whose slope at t is `concavity` (`gamma` l1 - t), kept between 0 and l1.

    The default, with no concavity, is the lasso's constant slope l1.
    """

    concavity: float = 0.0
    gamma: float = 0.0

    @classmethod
    def scad(cls, gamma: float) -> "Shape":
        return cls(1 / (gamma - 1), gamma)

    @classmethod
    def mcp(cls, gamma: float) -> "Shape":
        return cls(1 / gamma, gamma)

    def slope(self, size: mg.Array, l1: mg.Array) -> mg.Array:
        return np.clip(self.concavity * (self.gamma * l1 - size), 0, l1) if self.concavity else l1


@compiled(fastmath=True)
def _descend(
    gram: Floats,
    size: int,
    slopes: Floats,
    gradient: Floats,
    weights: Floats,
    l1: float,
    l2: float,
    concavity: float,
    gamma: float,
    tolerance: float,
    most_sweeps: int,
) -> bool:
    """Move each slope that is over `tolerance` from its best value, until none is."""
    shrink, bend = 1 / (1 + l2), 1 / (1 + l2 - concavity)
    for sweep in range(most_sweeps):
        moved = False
        for j in range(size):
            old = slopes[j]
            pull = gradient[j] + old
            limit = l1 * weights[j]
            best = (abs(pull) - limit) * shrink
            if best <= 0:
                if old == 0:
                    continue
                new = 0.0
            else:
                if concavity > 0:
                    bent = (abs(pull) - concavity * gamma * limit) * bend
                    best = max(best, min(bent, abs(pull) * shrink))
                new = best if pull > 0 else -best
                if abs(new - old) <= tolerance * shrink and new * old >= 0:
                    continue
                if sweep >= FULL_SWEEPS and concavity == 0 and new * old > 0:
                    new = old + DAMPING * (new - old)
            slopes[j] = new
            step, row = slopes[j] - old, gram[j]
            for i in range(size):
                gradient[i] -= step * row[i]
            moved = True
        if not moved:
            return True
    return False


@compiled(fastmath=True)
def _follow(
    gram: Floats,
    size: int,
    state: Floats,
    beside: Floats,
    weights: Floats,
    l1: mg.Array,
    l2: mg.Array,
    concavity: float,
    gamma: float,
    first: int,
    stop: int,
    start: int,
    tolerance: float,
    most_sweeps: int,
) -> None:
    """Solve points `first` to `stop`. Gradients are linear in slopes, so one guess moves both."""
    for k in range(first, stop):
        if start != RESUME:
            source, ahead, behind, reach = state, k - 1, k - 1, 0.0
            if start == PARALLEL:
                source, ahead, reach = beside, k, 1.0
            elif start == EXTRAPOLATE and k > 1 and l1[k - 2] > l1[k - 1]:
                behind, reach = k - 2, min(1.0, (l1[k - 1] - l1[k]) / (l1[k - 2] - l1[k - 1]))
            for part in range(2):
                for i in range(size):
                    change = source[part, ahead, i] - source[part, behind, i]
                    state[part, k, i] = state[part, k - 1, i] + reach * change
        _descend(
            gram,
            size,
            state[0, k],
            state[1, k],
            weights,
            l1[k],
            l2[k],
            concavity,
            gamma,
            tolerance,
            most_sweeps,
        )


class Solver:
    """Paths of one problem. They share the working set, which is the first `size` columns."""

    def __init__(self, problem: Standardised, shape: Shape, weights: mg.Array) -> None:
        self.problem, self.shape = problem, shape
        self.columns = problem.columns.copy()
        dtype, width = self.columns.dtype, len(self.columns)
        self.weights = weights.astype(dtype)
        #: The least l1 at which every slope is zero.
        self.largest = float(np.max(np.abs(problem.correlations) / weights))
        self.order = np.arange(width)
        self.size = 0
        self.gram = np.empty((0, 0), dtype)
        #: Slopes and gradients of this path and the last, as [2, point, column]. Point 0 is empty.
        self.state = self.beside = np.empty((2, 0, width), dtype)
        self.l1 = self.l2 = np.empty(0)
        self.mixing = np.inf

    @property
    def members(self) -> mg.Positions:
        """Which of the problem's columns the slopes of `path` belong to."""
        return self.order[: self.size]

    def path(self, l1: mg.Array, ridge: float, stretch: int = STRETCH) -> Floats:
        """Slopes as [penalty, member] for falling `l1`, with l2 = `ridge` l1."""
        parallel = abs(1 / (1 + ridge) - self.mixing) <= 0.05 and np.array_equal(l1, self.l1[1:])
        self._begin(l1, ridge)
        if self.shape.concavity:
            start, again = FOLLOW, FOLLOW
        elif parallel:
            start, again, stretch = PARALLEL, RESUME, len(l1)
        else:
            start, again = EXTRAPOLATE, RESUME
        if len(self.order) <= NARROW:
            self._admit(np.ones(len(self.order) - self.size, bool))
            stretch = len(l1)
        for first in range(1, len(l1) + 1, stretch):
            stop = min(first + stretch, len(l1) + 1)
            if not parallel:
                self._admit(self._pressure(first - 1, first)[0] > NEAR)
            self._solve(first, stop, start)
            while (first := self._check(first, stop)) < stop:
                self._solve(first, stop, again)
        return self.state[0, 1:, : self.size]

    def fit(self, l1: mg.Array, ridge: float) -> mg.Array:
        """The end of a path, solved to rounding error, as slopes on the problem's columns."""
        if self.shape.concavity:
            self.path(l1, ridge)
            # Each wrong sign would cost Newton's method a factorisation.
            self._solve(len(l1), len(l1) + 1, RESUME, TOLERANCE / 100)
        else:
            # A convex problem has one minimum, so a few long strides will do.
            self.path(l1[::-STRETCH][::-1], ridge, stretch=1)
        last = len(self.l1) - 1
        for _ in range(MOST_ROUNDS):
            self._newton(last)
            before = self.state[0, last].copy()
            self._solve(last, last + 1, RESUME, EXACT, most_sweeps=20)
            complete = self._check(last, last + 1, EXACT) > last
            if complete and np.abs(self.state[0, last] - before).max() <= 10 * EXACT:
                break
        else:
            mg.notice("Some penalised fits stopped short of full accuracy. A larger penalty helps.")
        slopes = np.zeros(len(self.order))
        slopes[self.order] = self.state[0, last]
        return slopes

    def _begin(self, l1: mg.Array, ridge: float) -> None:
        self.mixing, self.l1 = 1 / (1 + ridge), np.append(max(self.largest, l1[0]), l1)
        self.l2 = self.l1 * ridge
        self.state, self.beside = self.beside, self.state
        if self.state.shape[1] != len(self.l1):
            self.state = np.zeros((2, len(self.l1), len(self.order)), self.columns.dtype)
        self.state[1, 0] = self.problem.correlations[self.order]

    def _solve(
        self,
        first: int,
        stop: int,
        start: int,
        tolerance: float = TOLERANCE,
        most_sweeps: int = MOST_SWEEPS,
    ) -> None:
        _follow(
            self.gram,
            self.size,
            self.state,
            self.beside,
            self.weights,
            self.l1,
            self.l2,
            self.shape.concavity,
            self.shape.gamma,
            first,
            stop,
            start,
            tolerance,
            most_sweeps,
        )

    def _pressure(self, first: int, stop: int, slack: float = 0.0) -> Floats:
        """Gradients outside the working set over what makes a column enter, as [point, column]."""
        pressure = np.abs(self.state[1, first:stop, self.size :]) - slack
        pressure /= self.l1[first:stop, None].astype(pressure.dtype)
        pressure /= self.weights[self.size :]
        return pressure

    def _check(self, first: int, stop: int, tolerance: float = TOLERANCE) -> int:
        """The first point that needs a column from outside, or `stop`. Admits such columns."""
        size = self.size
        if size == len(self.order):
            return stop
        residuals = self.problem.label - self.state[0, first:stop, :size] @ self.columns[:size]
        self.state[1, first:stop, size:] = residuals @ self.columns[size:].T
        pressure = self._pressure(first, stop, tolerance)
        wrong = np.flatnonzero(pressure.max(axis=1) > 1)
        if not len(wrong):
            return stop
        highest = pressure.max(axis=0)
        # A poor fit makes many columns look useful: take the best, and look again.
        most = min(len(highest), 64 + size // 2)
        self._admit((highest > NEAR) & (highest >= np.partition(highest, -most)[-most]))
        return first + int(wrong[0])

    def _admit(self, wanted: mg.Mask) -> None:
        """Swap the `wanted` outside columns into the working set, and extend its Gram matrix."""
        old, count = self.size, int(wanted.sum())
        if not count:
            return
        size = self.size = old + count
        leaving = old + np.flatnonzero(~wanted[:count])
        coming = size + np.flatnonzero(wanted[count:])
        to, source = np.append(leaving, coming), np.append(coming, leaving)
        for array in (self.columns, self.order, self.weights, self.state[1].T, self.beside[1].T):
            array[to] = array[source]
        if size > len(self.gram):
            grown = np.empty((min(2 * size, len(self.order)),) * 2, self.gram.dtype)
            grown[:old, :old] = self.gram[:old, :old]
            self.gram = grown
        np.matmul(self.columns[old:size], self.columns[:size].T, out=self.gram[old:size, :size])
        self.gram[:old, old:size] = self.gram[old:size, :old].T

    def _newton(self, point: int) -> None:
        """Go to the minimum for the present signs, holding at 0 each slope that reaches it."""
        slopes, gradient = self.state[:, point, : self.size]
        active, l2 = np.flatnonzero(slopes), self.l2[point]
        if not len(active):
            return
        now, l1 = slopes[active], self.l1[point] * self.weights[active]
        rate = self.shape.slope(np.abs(now), l1)
        hessian = self.gram[active][:, active]
        # The small ridge settles directions in which collinear columns leave the objective flat.
        bends = self.shape.concavity * ((rate > 0) & (rate < l1))
        hessian.flat[:: len(active) + 1] += l2 - bends + 1e-10
        pull = gradient[active] - l2 * now - np.sign(now) * rate
        # A concave penalty has corners away from 0 too, so it gets one step.
        new = _within_signs(hessian, pull, now, 1 if self.shape.concavity else MOST_ROUNDS)
        slopes[active] = new
        gradient -= (new - now) @ self.gram[active, : self.size]


def _within_signs(hessian: Floats, pull: mg.Array, now: mg.Array, most_steps: int) -> mg.Array:
    """Steps from `now` down a quadratic, each ending where a slope reaches 0 and is then held.

    One factorisation serves them all: holding a slope takes one direction out of the inverse.
    """
    from scipy.linalg import lapack

    factor, failed = lapack.dpotrf(hessian.T, overwrite_a=True, clean=False)
    if failed:
        return now
    step, removed = lapack.dpotrs(factor, pull)[0], np.empty((0, len(now)))
    for _ in range(most_steps):
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            to_zero = np.where(step * now < 0, -now / step, np.inf)
        held = int(to_zero.argmin())
        length = min(1.0, to_zero[held])
        now = np.where((to_zero <= length) | (now == 0), 0.0, now + length * step)
        if length == 1:
            break
        response = lapack.dpotrs(factor, np.eye(1, len(now), held)[0])[0]
        response -= removed[:, held] @ removed
        if response[held] <= 0:  # Rounding has used up this factorisation.
            break
        step = (1 - length) * (step - response * step[held] / response[held])
        removed = np.vstack([removed, response / np.sqrt(response[held])])
    return now
