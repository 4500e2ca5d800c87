"""General-to-specific selection: many paths of deletions, and blocks for many candidates."""

import functools
import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_plugins.numerics.elimination import (
    COLLINEAR,
    EXACT_FIT,
    Keys,
    follow_path,
    invert,
    ljung_box,
    passes,
)

#: A general model has at most this many regressors for each row.
FULLEST = 0.8
#: A search in blocks ends after this many rounds without a better model.
PATIENCE = 5
#: Criteria this close differ by rounding alone.
_TIE = 1e-6
DIAGNOSTICS = ("autocorrelation", "ARCH")

#: A model's columns, in ascending order.
Members = tuple[int, ...]


@attrs.frozen(eq=False)
class Fit:
    """Least squares on `members`, from which collinear columns have been taken."""

    members: mg.Positions
    columns: mg.Array
    inverse: mg.Array
    slopes: mg.Array
    residuals: mg.Array

    @property
    def squares(self) -> float:
        return max(float(self.residuals @ self.residuals), EXACT_FIT)

    @property
    def freedom(self) -> int:
        return len(self.residuals) - 1 - len(self.members)

    @property
    def squared_t(self) -> mg.Array:
        return self.slopes**2 / self.inverse.diagonal() * (self.freedom / self.squares)


@attrs.frozen(eq=False)
class Selection:
    """A model, and the diagnostics that played no part because its general model failed them."""

    members: Members
    failed: tuple[str, ...]


@attrs.frozen(eq=False)
class Selector:
    """Searches among `columns`, as [column, row]. They and the label are centred, of length 1."""

    columns: mg.Array
    label: mg.Array
    level: float
    diagnostic_level: float
    lags: int

    @property
    def room(self) -> int:
        """The most regressors that a general model may have."""
        rows = len(self.label)
        return min(int(FULLEST * rows), rows - 2)

    def fit(self, members: Sequence[int] | mg.Positions) -> Fit:
        """Of collinear columns, it keeps those that come first in `members`."""
        members = np.asarray(members, dtype=np.int64)
        columns = self.columns[members]
        swept = columns @ columns.T
        if not (independent := invert(swept)).all():
            members, columns = members[independent], columns[independent]
            swept = np.ascontiguousarray(swept[independent][:, independent])
        slopes = -(swept @ (columns @ self.label))
        # One refinement gives back the digits that nearly collinear columns cost.
        slopes -= swept @ (columns @ (self.label - slopes @ columns))
        return Fit(members, columns, -swept, slopes, self.label - slopes @ columns)

    def search(self, candidates: Sequence[int], kept: Members = ()) -> Selection:
        """The terminal model of least BIC. No path may drop the columns `kept`."""
        general = self.fit([*kept, *(column for column in candidates if column not in kept)])
        limit = _chi_squared_limit(self.diagnostic_level, self.lags)
        fails = [ljung_box(general.residuals, self.lags, of) > limit for of in (False, True)]
        limits = np.where(fails, np.inf, limit)
        found: dict[Members, float] = {}
        while True:
            terminals = dict(self._terminals(general, kept, limits))
            found |= terminals
            union = set[int]().union(*terminals)
            if not terminals or len(union) == len(general.members):
                break
            general = self.fit([column for column in general.members if column in union])
        best = min(found, key=lambda members: self._bic(found[members], len(members)))
        return Selection(best, tuple(np.compress(fails, DIAGNOSTICS).tolist()))

    def search_blocks(self, blocks: Sequence[Sequence[int]]) -> Selection:
        """Search each block with the last round's survivors kept in, and then the union of all.

        Signals in other blocks can hide a block's own, so there are several rounds. Noise would
        gain something in each, so a later round stands only if it has a better core.
        """
        last = best = Selection((), ())
        least, idle = np.inf, 0
        while idle < PATIENCE:
            kept = self._at_most(last.members, self.room - max(map(len, blocks)))
            union = set[int]().union(*(self.search(block, kept).members for block in blocks))
            before, last = last, self.search(self._at_most(tuple(sorted(union)), self.room))
            idle += 1
            if (criterion := self._core_criterion(last.members)) < least - _TIE:
                best, least, idle = last, criterion, 0
            if last.members == before.members:
                break
        return best

    def _terminals(
        self, general: Fit, kept: Members, limits: mg.Array
    ) -> Iterator[tuple[Members, float]]:
        """The end of each path with its RSS, and the model without any insignificant regressor."""
        size, lags = len(general.members), self.lags
        free = np.array([column not in kept for column in general.members.tolist()], dtype=bool)
        squared_t = _squared_t_limits(self.level, len(self.label))
        weak = free & (general.squared_t < squared_t[size])
        most_squares = general.squares * _wald_limits(self.level, general.freedom, size)
        sound = passes(general.residuals, lags, limits)
        fit = general.columns, general.inverse, general.slopes, general.residuals, free
        tests = squared_t, most_squares, lags, limits
        trail = np.zeros((size, weak.sum()), dtype=np.uint64)
        for path, first in enumerate(np.flatnonzero(weak).tolist()):
            ends, squares = follow_path(first, *fit, *tests, _keys(size), trail, path)
            if squares >= 0 and (sound or len(ends) < size):
                yield _members(general.members[ends]), squares
        cut = self.fit(general.members[~weak]) if weak.any() else general
        if cut.squares <= most_squares[weak.sum()] and passes(cut.residuals, lags, limits):
            yield _members(cut.members), cut.squares

    def _at_most(self, members: Members, count: int) -> Members:
        """The `count` of `members` that lower the RSS most when they are added one by one."""
        if len(members) <= count:
            return members
        columns, chosen = self.columns[list(members)], []
        for _ in range(count):
            sizes = np.einsum("ij,ij->i", columns, columns)
            gains = (columns @ self.label) ** 2 / np.where(sizes > COLLINEAR, sizes, np.inf)
            if not gains.any():
                break
            chosen.append(members[best := int(gains.argmax())])
            columns -= np.outer(columns @ columns[best] / sizes[best], columns[best])
        return tuple(sorted(chosen))

    def _bic(self, squares: float, size: int) -> float:
        rows = len(self.label)
        return rows * math.log(max(squares, EXACT_FIT) / rows) + size * math.log(rows)

    def _core_criterion(self, members: Members) -> float:
        """The least extended BIC on the way from `members` to none, dropping the weakest first."""
        fit, least = self.fit(members), np.inf
        while len(fit.members):
            least = min(least, self._extended_bic(fit))
            fit = self.fit(np.delete(fit.members, fit.squared_t.argmin()))
        return min(least, self._extended_bic(fit))

    def _extended_bic(self, fit: Fit) -> float:
        """Chen and Chen's criterion, which also charges for the number of models of this size.

        The charge grows as the degrees of freedom run out, lest a model that fits every row win.
        """
        size, rows = len(fit.members), len(self.label)
        models = math.comb(len(self.columns), size)
        charge = size * math.log(rows) + 2 * math.log(models)
        return self._bic(fit.squares, 0) + charge * rows / fit.freedom


def _members(columns: mg.Positions) -> Members:
    return tuple(sorted(columns.tolist()))


@functools.lru_cache(maxsize=256)
def _keys(size: int) -> Keys:
    """Random words for locking and for dropping each column, whose XOR names a path's state."""
    return np.random.default_rng(0).integers(2**64, size=(size, 2), dtype=np.uint64)


@functools.lru_cache(maxsize=64)
def _chi_squared_limit(level: float, lags: int) -> float:
    from scipy.special import chdtri

    return float(chdtri(lags, level))


@functools.lru_cache(maxsize=64)
def _squared_t_limits(level: float, rows: int) -> mg.Array:
    """The critical value for 0, 1, ... regressors beside the intercept."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(np.arange(rows - 1, 0, -1), level / 2) ** 2)


@functools.lru_cache(maxsize=1024)
def _wald_limits(level: float, freedom: int, size: int) -> mg.Array:
    """By how many times 0, 1, ... drops may raise the RSS before the F test rejects them."""
    from scipy.special import betaincinv

    return np.append(1.0, 1 / betaincinv(freedom / 2, np.arange(1, size + 1) / 2, level))
