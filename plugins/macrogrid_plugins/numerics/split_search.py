"""The exact best split of many regression-tree nodes at once, for forests and boosting.

Sixteen nodes share one pass down each column's order, in 16-bit lanes, which gives an upper bound
on the column's gain for each of them. Only the few columns whose bound reaches the best gain so far
are then scanned exactly. So a node's split never depends on which nodes share its pass.

The exact scan sums whole numbers, so two columns that part the rows alike tie exactly. The column
drawn first wins a tie, and within a column the lowest threshold.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

import macrogrid as mg
from macrogrid_plugins.numerics.lanes import LANES, filled, if_less, load, store, widened

#: Weights are summed in 16 bits.
MAX_ROWS = 32_000
#: The bound is taken once for this many rows of a column's order.
STRIDE = 8
#: Rows times columns times nodes in one compiled call, which Ctrl-C cannot interrupt.
WORK_PER_CALL = 2**32

NODE = np.dtype(
    [
        # The node holds `rows[sample, start:stop]`, with `weights[sample]` and `values[label]`.
        ("sample", "i8"),
        ("label", "i8"),
        ("start", "i8"),
        ("stop", "i8"),
        # Seeds its draw of columns. Neighbours with the same key are searched fastest.
        ("key", "u8"),
        # The search fills in the rest. `column` is -1 if no split lowers the squared error.
        ("weight", "i8"),
        ("mean", "f8"),
        ("spread", "f8"),
        ("column", "i8"),
        ("threshold", "f8"),
        ("gain", "f8"),
        # The rows are rearranged so that those before `middle` are at or under the threshold.
        ("middle", "i8"),
    ]
)

Nodes = NDArray[np.void]
Rows = NDArray[np.uint16]
Weights = NDArray[np.uint8]
Integers = NDArray[np.int64]

kernel = njit(cache=True, error_model="numpy")
_part = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Samples(NamedTuple):
    """What nodes refer to: [label, row] values, and [sample, row] weights and lists of rows."""

    values: mg.Array
    weights: Weights
    rows: Rows


class SplitSearch:
    """Splits on a task's columns, trying a `share` of them and leaving `leaf` weight a side."""

    def __init__(self, task: mg.Task, share: float, leaf: int) -> None:
        rows, columns = task.x.shape
        if rows > MAX_ROWS:
            raise mg.MacrogridError(f"Trees take at most {MAX_ROWS:,} rows, and got {rows:,}.")
        blocks = task.cached_by_block(_sort_columns)
        self._order, self._place = (np.concatenate(arrays) for arrays in zip(*blocks, strict=True))
        self._x = np.ascontiguousarray(task.x, dtype=np.float64)
        self._tried = min(columns, max(1, math.floor(share * columns + 1e-9)))
        self._leaf = leaf
        self._nodes_per_call = max(LANES, WORK_PER_CALL // max(1, rows * columns))

    def split(self, nodes: Nodes, samples: Samples) -> None:
        """Fill in each node's mean and best split."""
        for first in range(0, len(nodes), self._nodes_per_call):
            some = nodes[first : first + self._nodes_per_call]
            _split(some, *samples, self._x, self._order, self._place, self._tried, self._leaf)


def _sort_columns(x: mg.Array) -> tuple[Rows, Rows]:
    """The row at each [column, place], padded with a row past the end, and its inverse."""
    rows, columns = x.shape
    order = np.full((columns, rows + -rows % STRIDE), rows, dtype=np.uint16)
    place = np.empty((columns, rows), dtype=np.uint16)
    for first in range(0, columns, 256):
        some = slice(first, first + 256)
        ranked = np.argsort(np.ascontiguousarray(x[:, some].T))
        order[some, :rows] = ranked
        np.put_along_axis(place[some], ranked, np.arange(rows, dtype=np.uint16), axis=1)
    return order, place


# Random draws are functions of a key, so that they do not depend on the order of work.


@_part
def _random_below(limit: int, key: np.uint64, count: int) -> Any:
    """Number `count` of the SplitMix64 sequence that starts at `key`, scaled to `range(limit)`."""
    bits = key + np.uint64(count + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)


@kernel
def draw_columns(key: np.uint64, tried: int, columns: NDArray[np.uint32]) -> None:
    """Number the `columns`, and shuffle a random `tried` of them to the front."""
    for at in range(len(columns)):
        columns[at] = at
    for at in range(tried):
        other = np.uint64(at) + _random_below(len(columns) - at, key, at)
        columns[at], columns[other] = columns[other], columns[at]


@kernel
def bootstrap(
    key: np.uint64, training: Integers, roots: Nodes, weights: Weights, rows: Rows
) -> None:
    """Give each root as many draws from the `training` rows as there are of them."""
    for tree in range(len(roots)):
        root = roots[tree]
        counts, listed = weights[root.sample], rows[root.sample]
        for draw in range(tree * len(training), (tree + 1) * len(training)):
            counts[np.uint64(training[_random_below(len(training), key, draw)])] += 1
        for row in training:
            listed[root.stop] = row
            root.stop += counts[row] > 0


# The bound.


@_part
def _bound_columns(
    order: Rows, wanted: Any, sums: Any, weights: Any, totals: Any, leaf: int, bounds: Any
) -> None:
    """Bound `left sum^2 / (left weight * right weight)` over all cuts of each wanted column.

    Within a stride, take the largest sum over the most lopsided weights.
    """
    zero, one, least = filled(np.int16(0)), filled(np.int16(1)), filled(np.int16(leaf))
    total = load(totals, 0)
    wide_total = widened(total, np.float32)
    for column in range(len(order)):
        if not wanted[column]:
            continue
        left_sum, left, bound = zero, zero, filled(np.float32(0))
        for stride in range(order.shape[1] // STRIDE):
            peak, added = zero, filled(np.uint8(0))
            for step in range(STRIDE):
                row = order[column, stride * STRIDE + step]
                left_sum = left_sum + load(sums, row)
                added = added + load(weights, row)
                size = if_less(left_sum, zero, zero - left_sum, left_sum)
                peak = if_less(peak, size, size, peak)
            first = left + one
            left = left + widened(added, np.int16)
            right = total - left
            lighter = if_less(first, right, first, right)
            side = widened(if_less(lighter, least, least, lighter), np.float32)
            top = widened(peak, np.float32)
            gain = top * top / (side * (wide_total - side))
            bound = if_less(bound, gain, gain, bound)
        store(bounds, column, bound)


@_part
def _describe(node: Any, values: mg.Array, weights: Weights, rows: Rows) -> None:
    """Fill in the node's weight, mean and spread, and mark it as a leaf."""
    first = values[rows[0]]
    weight, total, spread = 0, 0.0, 0.0
    for row in rows:
        weight += weights[row]
        total += weights[row] * (values[row] - first)
        spread = max(spread, abs(values[row] - first))
    node.weight, node.mean, node.spread = weight, first + total / weight, spread
    node.column, node.gain = -1, 0.0


@_part
def _centre(node: Any, values: mg.Array, weights: Weights, rows: Rows, exact: Integers) -> float:
    """Write weighted deviations from the mean as whole numbers that sum to 0; return their unit.

    Values keep all the bits that leave no sum able to overflow: 42 or more for 500 rows.
    """
    weight, first = node.weight, values[rows[0]]
    bits = 61 - math.frexp(float(weight * weight))[1] - math.frexp(node.spread)[1]
    scale = math.ldexp(1.0, min(bits, 1000))
    total = 0
    for row in rows:
        exact[row] = np.int64((values[row] - first) * scale)
        total += weights[row] * exact[row]
    for row in rows:
        exact[row] = weights[row] * (exact[row] * weight - total)
    return 1 / scale / weight


@_part
def _fill_lane(
    lane: int,
    exact: Integers,
    weights: Weights,
    rows: Rows,
    sums: Any,
    lane_weights: Any,
    leaf: int,
) -> tuple[float, float]:
    """Round a node into its lane. Return the scale, and the most that rounding hides of a score.

    A score is the root of what `_bound_columns` bounds. The limit is from Cauchy-Schwarz.
    """
    positive = 1
    for row in rows:
        positive += max(exact[row], 0)
    scale = (32_760 - len(rows) / 2) / positive
    weight, drift, squares = 0, 0, 0.0
    for row in rows:
        scaled = exact[row] * scale
        rounded = np.rint(scaled)
        sums[row, lane], lane_weights[row, lane] = np.int64(rounded), weights[row]
        weight += weights[row]
        drift += np.int64(rounded)
        squares += (scaled - rounded) ** 2
    return scale, (math.sqrt(squares) + abs(drift) / math.sqrt(leaf)) / math.sqrt(weight)


# The exact scan.


@_part
def _scan(
    x: mg.Array,
    order: Rows,
    place: Rows,
    column: int,
    exact: Integers,
    weights: Weights,
    rows: Rows,
    total: int,
    leaf: int,
    floor: float,
    present: Any,
) -> tuple[float, int, int]:
    """A column's best gain and the rows either side of its cut; 0 if it is under `floor`."""
    for row in rows:  # Marking the rows' places sorts them.
        at = np.uint64(place[column, row])
        present[at >> np.uint64(6)] |= np.uint64(1) << (at & np.uint64(63))
    best, below, above = 0.0, 0, 0
    left_sum, left, previous = 0, 0, 0
    floor *= 1 - 1e-12
    for word in range(len(present)):
        bits, present[word] = present[word], 0
        while bits:
            row = order[column, np.uint64(64 * word) + trailing_zeros(bits)]
            bits &= bits - np.uint64(1)
            square, balance = float(left_sum) ** 2, left * (total - left)
            if square >= floor * balance and leaf <= left <= total - leaf:
                gain = square / balance
                if gain > best and x[previous, column] < x[row, column]:
                    best, below, above, floor = gain, previous, row, gain
            left_sum += exact[row]
            left += weights[row]
            previous = row
    return best, below, above


@_part
def _best_cut(
    x: mg.Array,
    order: Rows,
    place: Rows,
    drawn: Any,
    bounds: Any,
    scale: float,
    slack: float,
    exact: Integers,
    weights: Weights,
    rows: Rows,
    total: int,
    leaf: int,
    present: Any,
) -> tuple[float, int, int, int]:
    """The best gain among the `drawn` columns, its column, and the rows either side of its cut."""
    likeliest, highest = 0, np.float32(0)
    for at in range(len(drawn)):
        if bounds[drawn[at]] > highest:
            likeliest, highest = at, bounds[drawn[at]]
    best, winner, below, above, needed = 0.0, 0, 0, 0, np.float32(0)
    for turn in range(-1, len(drawn)):
        at = likeliest if turn < 0 else turn
        if bounds[drawn[at]] < needed or turn == likeliest:
            continue
        gain, low, high = _scan(
            x, order, place, drawn[at], exact, weights, rows, total, leaf, best, present
        )
        if gain > best or (gain == best and at < winner):
            best, winner, below, above = gain, at, low, high
            needed = np.float32(max(0.0, 0.9999 * math.sqrt(best) * scale - slack) ** 2)
    return best, drawn[winner], below, above


@_part
def _partition(rows: Rows, place: Rows, last: int, spare: Rows) -> int:
    """Move the rows placed up to `last` to the front, keeping their order, and count them."""
    left, right = np.uint64(0), np.uint64(0)
    for row in rows:
        rows[left] = spare[right] = row
        left += np.uint64(place[row] <= last)
        right += np.uint64(place[row] > last)
    for at in range(right):
        rows[left + np.uint64(at)] = spare[at]
    return np.int64(left)


# Many nodes.


@_part
def _share_passes(nodes: Nodes, leaf: int) -> tuple[Integers, Integers]:
    """Deal the nodes that can split into passes: [pass, lane] nodes, and each pass's size.

    A pass reads every column that any of its nodes drew, so nodes with one key stay together.
    """
    passes = np.empty((len(nodes) + 1, LANES), np.int64)
    sizes = np.zeros(len(nodes) + 1, np.int64)
    mixed, current = 0, 1
    for at in range(len(nodes)):
        if nodes[at].weight >= 2 * leaf and nodes[at].spread > 0:
            passes[current, sizes[current]] = at
            sizes[current] += 1
        if sizes[current] == LANES:
            current += 1
        elif at + 1 == len(nodes) or nodes[at + 1].key != nodes[at].key:
            if sizes[mixed] + sizes[current] <= LANES:
                for lane in range(sizes[current]):
                    passes[mixed, sizes[mixed] + lane] = passes[current, lane]
                sizes[mixed] += sizes[current]
                sizes[current] = 0
            else:
                mixed = current if sizes[current] < sizes[mixed] else mixed
                current += 1
    return passes, sizes


@kernel
def _split(
    nodes: Nodes,
    values: mg.Array,
    weights: Weights,
    rows: Rows,
    x: mg.Array,
    order: Rows,
    place: Rows,
    tried: int,
    leaf: int,
) -> None:
    for node in nodes:
        held = rows[node.sample, node.start : node.stop]
        _describe(node, values[node.label], weights[node.sample], held)
    height, width = x.shape
    if not width:
        return
    sums = np.empty((height + 1, LANES), np.int16)
    lane_weights = np.empty((height + 1, LANES), np.uint8)
    totals = np.empty((1, LANES), np.int16)
    exact = np.empty((LANES, height), np.int64)
    scales = np.empty((LANES, 3))
    drawn = np.empty((LANES, width), np.uint32)
    draw_of = np.empty(LANES, np.int64)
    wanted = np.empty(width, np.uint8)
    bounds = np.empty((width, LANES), np.float32)
    present = np.zeros(height // 64 + 1, np.uint64)
    spare = np.empty(height, np.uint16)
    passes, sizes = _share_passes(nodes, leaf)
    for number in range(len(passes)):
        if not sizes[number]:
            continue
        sums.fill(0)
        lane_weights.fill(0)
        wanted.fill(0)
        totals.fill(2 * leaf)
        for lane in range(sizes[number]):
            node = nodes[passes[number, lane]]
            held, counts = rows[node.sample, node.start : node.stop], weights[node.sample]
            totals[0, lane] = node.weight
            scales[lane, 2] = _centre(node, values[node.label], counts, held, exact[lane])
            scales[lane, 0], scales[lane, 1] = _fill_lane(
                lane, exact[lane], counts, held, sums, lane_weights, leaf
            )
            if lane and node.key == nodes[passes[number, lane - 1]].key:
                draw_of[lane] = draw_of[lane - 1]
            else:
                draw_of[lane] = lane
                draw_columns(node.key, tried, drawn[lane])
                for column in drawn[lane, :tried]:
                    wanted[column] = 1
        _bound_columns(order, wanted, sums, lane_weights, totals, leaf, bounds)
        for lane in range(sizes[number]):
            node = nodes[passes[number, lane]]
            held, counts = rows[node.sample, node.start : node.stop], weights[node.sample]
            gain, column, below, above = _best_cut(
                x,
                order,
                place,
                drawn[draw_of[lane], :tried],
                bounds[:, lane],
                scales[lane, 0],
                scales[lane, 1],
                exact[lane],
                counts,
                held,
                node.weight,
                leaf,
                present,
            )
            if gain > 0:
                low, high = x[below, column], x[above, column]
                midpoint = low / 2 + high / 2
                node.threshold = midpoint if low <= midpoint < high else low
                node.column, node.gain = column, gain * scales[lane, 2] ** 2 * node.weight
                node.middle = node.start + _partition(
                    held, place[column], place[column, below], spare
                )
