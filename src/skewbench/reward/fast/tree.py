"""The fast path for `DecisionTreeClassifier`: exact splits from histograms.

A best Gini split always borders a value that a positive row has. So each such value gets a bin,
and each run of other values between them shares one.

The rows in each leaf of a shallow tree are counted 64 at a step, with a set of rows as a string of
bits. Each feature keeps its rows in order, and the sets of the lowest sixteenth, two sixteenths and
so on, from which the rows at or below any threshold are soon made.
"""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy import uint64 as u

from skewbench.metrics import Curve, Metric
from skewbench.reward.fast.jit import kernel
from skewbench.reward.fast.memo import Arrays, remembered
from skewbench.reward.fast.tree_kernel import TOO_CLOSE, encode, grow, spread
from skewbench.reward.fitter import Fitter, Rows

MAX_WEIGHT_RATIO = 1e6
# The stack of histograms, of 20 bytes a bin, may not be able to outgrow this.
HISTOGRAM_BYTES = 2**30
# Sets of bits count the leaves' rows faster if there are few nodes and many rows.
BITS_DEPTH = 5
BITS_ROWS = 20_000

PARTS = 16


def build(estimator: Any, data: Rows) -> Fitter | None:
    weight = data.row_weights(estimator.class_weight)
    if estimator.random_state is None or weight.max() > MAX_WEIGHT_RATIO * weight.min():
        return None
    path = TreeFitter(estimator, data, weight)
    return path if 20 * path.most_bins <= HISTOGRAM_BYTES else None


class TreeFitter(Fitter):
    name = "tree"
    cut = 0.5

    def __init__(self, estimator: Any, data: Rows, weight: np.ndarray) -> None:
        self.data = data
        # Whole numbers below 2**53 add and subtract without rounding.
        weight = np.rint(weight * 2.0 ** np.floor(52 - np.log2(weight.sum())))
        columns, codes, low, high, first_bin, totals = _bin(data.X, data.y, weight)
        same = data.X_eval is data.X
        eval_columns = columns if same else np.array(data.X_eval.T, np.float32, order="C")
        depth = min(estimator.max_depth or len(data.y), len(data.y))
        self.most_bins = min((depth + 1) * len(low), codes.size + len(low))
        self._positives = int(data.y_eval.sum())
        state = int(np.random.RandomState(estimator.random_state).randint(0, 2**31 - 1))
        self._arguments = (
            *(columns, codes, data.y, weight, low, high, first_bin, totals),
            *(int(depth), int(estimator.min_samples_split), state),
        )
        self._eval = eval_columns, data.y_eval
        by_bits = depth <= BITS_DEPTH and len(data.y_eval) >= BITS_ROWS
        self._index = _bit_index(*self._eval) if by_bits else None

    def scores(self, keep: np.ndarray) -> np.ndarray:
        leaves, order, _ = grow(keep, *self._arguments, *self._eval)
        return spread(leaves, order)

    def reward(self, keep: np.ndarray, metric: Metric) -> float:
        positives = self._positives
        negatives = len(self.data.y_eval) - self._positives
        if metric.of_counts is not None:
            leaves = self._leaves(keep)
            tp, fp = (leaves[:, 0] > self.cut) @ leaves[:, 1:]
            return float(metric.of_counts(tp, fp, positives - tp, negatives - fp))
        if metric.of_curve is not None and positives and negatives:
            return float(metric.of_curve(Curve.of_groups(*self._leaves(keep).T)))
        return metric(self.data.y_eval, self.scores(keep))

    def _leaves(self, keep: np.ndarray) -> np.ndarray:
        """Each leaf's probability, and its positive and negative evaluation rows."""
        columns, y = self._eval
        if self._index is None:
            return grow(keep, *self._arguments, columns, y)[0]
        leaves, _, nodes = grow(keep, *self._arguments, columns, y[:0])
        _count_leaves(nodes, columns, *self._index, leaves)
        return leaves


@remembered
def _bin(X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Arrays:
    """Number the bins of all features in one sequence, and give each cell its bin's number."""
    columns = np.array(X.T, np.float32, order="C")
    marked = np.flatnonzero(y == (2 * y.sum() <= len(y)))  # Either class would do.
    lows, highs = [], []
    for column in columns:
        values = np.unique(column)
        # No split falls between values that are too close, so their neighbours need bins too.
        chain = np.r_[0, np.cumsum(values[1:] > values[:-1] + TOO_CLOSE)]
        has_mark = np.zeros(len(values), bool)
        has_mark[chain[np.searchsorted(values, column[marked])]] = True
        alone = has_mark[chain]
        border = alone[1:] | alone[:-1]
        lows.append(values[np.r_[True, border]])
        highs.append(values[np.r_[border, True]])
    first_bin = np.cumsum([0, *map(len, lows)])
    low, high = np.concatenate(lows), np.concatenate(highs)
    codes, totals = encode(columns, y, weight, low, first_bin)
    return columns, codes, low, high, first_bin, totals


@remembered
def _bit_index(columns: Array, y: Array) -> Arrays:
    """Each feature's order of rows, the sets of its lowest parts, and the set of positives."""
    order = np.array([column.argsort() for column in columns], np.uint32)
    lowest = np.zeros((len(columns), PARTS + 1, -(-len(y) // 64)), np.uint64)
    for rows, sets in zip(order, lowest, strict=True):
        for part in range(PARTS):
            _flip(sets[part + 1], rows[len(y) * part // PARTS : len(y) * (part + 1) // PARTS])
    positives = np.zeros(lowest.shape[2], np.uint64)
    _flip(positives, np.flatnonzero(y).astype(np.uint32))
    return order, np.bitwise_or.accumulate(lowest, axis=1), positives


@kernel()
def _flip(bits: Array, rows: Array) -> None:
    for row in rows:
        bits[u(row) >> u(6)] ^= u(1) << (u(row) & u(63))


@kernel(inline="always")
def _ones(word: np.uint64) -> int:
    """The compiler knows this for a count of bits, and uses the processor's own."""
    count = 0
    while word:
        word &= word - u(1)
        count += 1
    return count


@kernel()
def _at_or_below(column: Array, order: Array, lowest: Array, threshold: float) -> Array:
    count, end = 0, len(order)
    while count < end:
        middle = (count + end) // 2
        if column[order[middle]] <= threshold:
            count = middle + 1
        else:
            end = middle
    part = (2 * count * PARTS + len(order)) // (2 * len(order))
    nearest, bits = len(order) * part // PARTS, lowest[part].copy()
    _flip(bits, order[min(count, nearest) : max(count, nearest)])
    return bits


@kernel()
def _count_leaves(
    nodes: Array, columns: Array, order: Array, lowest: Array, positives: Array, leaves: Array
) -> None:
    """Fill in each leaf's positive and negative rows. `nodes` and `leaves` are as from `grow`."""
    stack, leaf = [lowest[0, PARTS].copy()], 0
    for node in nodes:
        rows, feature = stack.pop(), int(node[0])
        if feature < 0:
            size = hits = 0
            for i in range(len(rows)):
                size += _ones(rows[i])
                hits += _ones(rows[i] & positives[i])
            leaves[leaf, 1], leaves[leaf, 2] = hits, size - hits
            leaf += 1
            continue
        left = _at_or_below(columns[feature], order[feature], lowest[feature], node[1])
        for i in range(len(rows)):
            left[i] &= rows[i]
            rows[i] ^= left[i]
        stack.append(rows)
        stack.append(left)
